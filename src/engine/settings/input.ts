// The settings of an evaluation. Each changes results, and so is fixed when a run is created, unless it is in LIMITS.
import { z } from 'zod';
import { BENCHMARK_NAMES } from '../../benchmarks/registry.ts';
import { BadInput } from '../../core/errors.ts';
import { imageMirror } from '../../core/image-name.ts';
import { SAMPLING } from '../../core/sampling.ts';
import {
  answerForm,
  baseUrl,
  duration,
  fields,
  firstProblem,
  longText,
  name,
  nameOrPath,
  oneOf,
  oneOrMore,
  positiveNumber,
  toMilliseconds,
  wholeNumber,
  yesOrNo,
} from '../../core/schema.ts';
import { setting, type SettingTable, type ValuesOf } from '../../core/setting.ts';
import { MOST_SHOTS } from '../../core/types/settings.ts';
import { TRACE_TASKS } from '../../datasets/columns/trace-steps.ts';
import { API_IDS, modelApi } from '../../models/apis/list.ts';
import { SCORER_SETTINGS } from '../../scorers/request.ts';
import { GATE } from '../gate/settings.ts';
import { DEPLOYED_AGENT } from './deployed-settings.ts';

const someText = (error: string): z.ZodString => z.string({ error }).min(1, { error });

const TASKS = {
  benchmark: setting(
    nameOrPath,
    `${BENCHMARK_NAMES.join(', ')}, one from configs/benchmarks, or an environment's folder`,
  ),
  environment: setting(nameOrPath, 'another name for --benchmark'),
  suite: setting(
    name,
    'math-lite, agent0-math, agent0-general, agent0-full, agent0-harness, or one from configs/suites.yaml',
  ),
  dataset: setting(
    someText('must be a path or a hash'),
    'tasks, traces or NeMo Gym rows: a JSONL, JSON, CSV, TSV, Parquet or xlsx file, or hf:ORG/NAME',
    'file',
  ),
};

export const DATASET_LAYOUT = {
  questionColumn: setting(name, "the dataset's column of questions, if it has an unusual name"),
  answerColumn: setting(name, 'its column of right answers'),
  idColumn: setting(name, 'its column of ids, or none'),
  optionsColumn: setting(name, 'its column of multiple-choice options, or none'),
  contextColumn: setting(name, 'its column of text that goes before the question, or none'),
  systemColumn: setting(name, 'its column of system prompts, or none'),
  imageColumn: setting(name, 'its column of images, or none'),
  turnsColumn: setting(name, "its column with the user's turns of a conversation, or none"),
  subjectColumn: setting(name, 'its column of subjects, for breakdowns'),
  levelColumn: setting(name, 'its column of levels, for breakdowns'),
  answerForm: setting(answerForm, 'how an answer names its option: letter, text, index0 or index1'),
  traceTasks: setting(
    oneOf(TRACE_TASKS),
    'which replies of a chat trace are tasks: last (default), calls for every tool call, or all',
  ),
  tools: setting(someText('must be a path'), 'a JSON file of functions, for rows that list none', 'file'),
};

export const PROMPT_SETTINGS = {
  prompt: setting(
    longText.min(1, { error: 'must not be empty' }),
    'the whole prompt, with {question} or any {column} in it; or a file that holds it',
    'template',
  ),
  examples: setting(someText('must be a path'), 'a file of solved rows, shown before each task', 'file'),
  shots: setting(wholeNumber(0, MOST_SHOTS), 'show a fixed random sample of this many examples (default: all)'),
};

const MODEL = {
  model: setting(
    nameOrPath,
    'a model of the endpoint, local:NAME for a Hugging Face model or a folder, or mock for a scripted one',
  ),
  endpoint: setting(name, 'an endpoint from configs/endpoints.yaml (default: the one in .env)'),
  baseUrl: setting(baseUrl, 'an OpenAI-compatible endpoint, such as http://127.0.0.1:8000/v1', 'url'),
};

/** Each of these is stored as it is given, under its own key of the run's settings. */
export const STORED_AS_GIVEN = {
  api: setting(
    oneOf(API_IDS),
    'chat, responses, messages, or completions for a base model (default: the one that suits the endpoint)',
  ),
  protocol: setting(
    oneOf(['standard', 'opencompass']),
    "standard (default), or opencompass for OpenCompass's prompts, caps and scoring",
  ),
  systemPrompt: setting(longText, 'a system message, which may hold any {column}'),
};

export const EPISODE_BUDGET = {
  maxSteps: setting(
    wholeNumber(1, 10_000),
    "model calls in a harness's episode (default: 300, or the benchmark's own)",
  ),
  episodeTokens: setting(wholeNumber(1, 1e9), 'prompt and reply tokens in such an episode (default: 5000000)'),
  episodeTimeout: setting(duration, "its tools' own time; model calls and queues do not count (default: 1h)"),
};

export const PYTHON_TOOL = {
  toolFormat: setting(
    oneOf(['fenced', 'native']),
    "fenced (default) for code in Markdown fences, or native for the endpoint's function calling",
  ),
  maxToolCalls: setting(wholeNumber(1, 50), 'programs for each sample (default: 4)'),
  toolTimeout: setting(
    duration.refine((text) => !(toMilliseconds(text) > 600_000), { error: 'must be at most 10m' }),
    "a program's own time; waiting for a core does not count (default: 10s)",
  ),
  toolMemoryMb: setting(wholeNumber(128, 65_536), 'memory for a program (default: 1024)'),
};

export const JUDGE = {
  judge: setting(nameOrPath, "a model that scores what the scorer cannot; the judged score is then the run's", 'model'),
  judgeEndpoint: setting(name, "the judge's endpoint (default: the evaluated model's)"),
  judgeBaseUrl: setting(baseUrl, "the judge's URL", 'url'),
  judgeApi: setting(
    oneOf(API_IDS.filter((id) => modelApi(id).takes === 'messages')),
    "the judge's API (default: the one that suits its endpoint)",
  ),
  judgeScope: setting(
    oneOf(['undecided', 'wrong']),
    'undecided (default): answers that the scorer cannot decide; wrong: all that it rejects',
  ),
};

export const USER = {
  userModel: setting(nameOrPath, 'the model that plays the simulated user, in a benchmark that has one', 'model'),
  userEndpoint: setting(name, "the user's endpoint (default: the evaluated model's)"),
  userBaseUrl: setting(baseUrl, "the user's URL", 'url'),
  userApi: setting(JUDGE.judgeApi, "the user's API (default: the one that suits its endpoint)"),
};

/** Every job has these. They change no result, and may differ from one start of a run to the next. */
export const LIMITS = {
  concurrency: setting(wholeNumber(1, 4096), "most calls in flight (default: 32, or the recipe's)"),
  budgetUsd: setting(positiveNumber(1e9), 'pause before the whole run could cost more than this'),
  deadline: setting(duration, 'close the run as incomplete after this long (default: after a day at a standstill)'),
  retryFor: setting(duration, 'how long to wait for an endpoint that is down (default: 10m)'),
  stream: setting(yesOrNo.meta({ negated: 'ask for plain replies' }), 'ask for streams (default)'),
};

export const BATCH = {
  batch: setting(
    yesOrNo.meta({ negated: 'send what is left live, once no batch is open' }),
    "send the tasks through OpenAI's Batch API, at half the price and within a day",
  ),
};

export const EVALUATE_LIMITS = {
  ...BATCH,
  ...GATE,
  maxWorkers: setting(LIMITS.concurrency, 'another name for --concurrency'),
  ...LIMITS,
};

export const EVALUATE_SETTINGS = {
  ...TASKS,
  ...DATASET_LAYOUT,
  ...PROMPT_SETTINGS,
  ...SCORER_SETTINGS,
  taskIds: setting(
    oneOrMore(someText('must be task ids').max(100_000), 10_000),
    'only the tasks with these ids, separated by commas; * ends a prefix',
    'ids',
  ),
  imageMirror: setting(imageMirror, 'pull images from this registry, under the same paths', 'host'),
  limit: setting(wholeNumber(1, 1e9), 'a fixed random sample of this many tasks from each benchmark'),
  repeats: setting(wholeNumber(1, 1000), 'samples for each task (default: 1, or 32 for AMC and AIME)'),
  ...MODEL,
  ...STORED_AS_GIVEN,
  ...SAMPLING,
  agent: setting(
    someText('must be direct, python, or the name, folder or URL of an agent'),
    'direct (default): one call; python: the model may run programs; seed (default in an environment), tool-calling (default with a simulated user) or reference: a harness; mini-swe-agent, smolagents or codex; a folder; or the URL of a deployed agent',
    'agent',
  ),
  ...DEPLOYED_AGENT,
  ...EPISODE_BUDGET,
  ...PYTHON_TOOL,
  ...JUDGE,
  ...USER,
  ...EVALUATE_LIMITS,
};

export const runId = setting(
  name.regex(/^[^-]/, { error: 'must not start with a dash' }),
  'name the run; starting an id again does only what is missing',
  'id',
);

/** The input of the `evaluate` workflow: the flags of `agent0 eval`, in camel case. */
export type EvaluateInput = ValuesOf<typeof EVALUATE_SETTINGS> & { runId?: string };

export const EXCLUSIVE: (keyof EvaluateInput)[][] = [
  ['suite', 'benchmark', 'environment', 'dataset'],
  ['endpoint', 'baseUrl'],
  ['judgeEndpoint', 'judgeBaseUrl'],
  ['userEndpoint', 'userBaseUrl'],
  ['concurrency', 'maxWorkers'],
];

/** Flags that act in the command's own terminal or folder, which a workflow does not have. */
export const COMMAND_ONLY = new Set([
  'json',
  'detach',
  'dryRun',
  'monitor',
  'promote',
  'workDir',
  'junit',
  'summary',
  'saveBaseline',
  'acceptModelChange',
]);

/** Spells a key as the user wrote it: a flag on the command line, a JSON key for a workflow. */
export type Label = (key: string) => string;

const asJsonKey: Label = (key) => `"${key}"`;

/** Makes the function that checks an input. Only one setting of each `exclusive` group may be given. */
export function inputParser<Table extends SettingTable>(
  table: Table,
  exclusive: (keyof Table & string)[][],
): (given: unknown, label?: Label) => ValuesOf<Table> {
  const schema = fields(table).partial();
  return (given, label = asJsonKey) => {
    const misplaced = Object.keys(given ?? {}).find((key) => COMMAND_ONLY.has(key));
    if (misplaced) throw new BadInput(`${label(misplaced)} works on the command line only. Leave it out.`);
    const parsed = schema.safeParse(given ?? {});
    if (!parsed.success) {
      const { path, describe } = firstProblem(parsed.error);
      throw new BadInput(describe(path[0] ? label(String(path[0])) : 'The input'));
    }
    const input = parsed.data as ValuesOf<Table>;
    for (const group of exclusive) {
      const present = group.filter((key) => input[key] !== undefined);
      if (present.length > 1) throw new BadInput(`Give only one of ${present.map(label).join(' and ')}.`);
    }
    return input;
  };
}

const parse = inputParser({ ...EVALUATE_SETTINGS, runId }, EXCLUSIVE);

export function parseEvaluateInput(given: unknown, label = asJsonKey): EvaluateInput {
  const input = parse(given, label);
  const layoutKey = Object.keys(input).find((key) => key in DATASET_LAYOUT);
  if (layoutKey && !input.dataset) throw new BadInput(`${label(layoutKey)} needs ${label('dataset')}.`);
  const { environment, ...rest } = input;
  return environment === undefined ? input : { ...rest, benchmark: environment };
}
