import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { importBenchmark, importUserDataset } from '../benchmarks/import.ts';
import { BENCHMARK_NAMES, findBenchmark } from '../benchmarks/registry.ts';
import { type Benchmark, BOXED_INSTRUCTION } from '../benchmarks/types.ts';
import { DEFAULT_ENDPOINT, defaultBaseUrl, type EndpointReference, OPENAI_URL } from '../config/endpoints.ts';
import type { Environment } from '../config/environment.ts';
import type { EvaluateInput } from '../config/evaluate-input.ts';
import { readSuites } from '../config/suites.ts';
import { BadInput, unknownName } from '../errors.ts';
import { LOCAL_PREFIX, localName } from '../models/local-name.ts';
import type { Dataset } from '../store/datasets.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { BenchmarkSettings, JudgeSettings, RunSettings } from './settings-types.ts';

export const FIRST_RUN_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const DEFAULT_OPENAI_MODEL = 'gpt-4o-mini';

/** There is always a cap, because a budget can only be kept if each call's cost is bounded. */
const DEFAULT_MAX_TOKENS = { endpoint: 4096, local: 512 };

/** What the input says of the model and where it runs, with this process's defaults for the rest. */
export function chooseModel(
  input: EvaluateInput,
  environment: Environment,
): { model?: string; endpoint: EndpointReference | null } {
  const given = input.baseUrl ? { baseUrl: input.baseUrl } : input.endpoint ? { name: input.endpoint } : undefined;
  const defaultUrl = defaultBaseUrl(environment);
  const endpoint = given ?? (defaultUrl ? { baseUrl: defaultUrl } : undefined);
  let model = input.model ?? environment.AGENT0_EVAL_MODEL;
  if (!input.model && !endpoint && localName(model ?? '') === undefined)
    model = LOCAL_PREFIX + (model ?? FIRST_RUN_MODEL);

  const local = localName(model ?? '');
  if (local === undefined) {
    if (endpoint && 'baseUrl' in endpoint && endpoint.baseUrl === OPENAI_URL) model ??= DEFAULT_OPENAI_MODEL;
    return { model, endpoint: endpoint ?? { name: DEFAULT_ENDPOINT } };
  }
  if (local === '') throw new BadInput(`Name the model after "local:", such as local:${FIRST_RUN_MODEL}.`);
  if (given) throw new BadInput(`${model} runs on the worker's own computer, so it takes no endpoint or base URL.`);
  return { model: LOCAL_PREFIX + (existsSync(local) ? resolve(local) : local), endpoint: null };
}

/** Unless told otherwise, the judge is asked at the endpoint of the model that it judges. */
export function chooseJudge(
  input: EvaluateInput,
  evaluated: EndpointReference | null,
  environment: Environment,
): JudgeSettings | null {
  const { judge, judgeEndpoint, judgeBaseUrl, judgeScope } = input;
  if (!judge) {
    if (judgeEndpoint ?? judgeBaseUrl ?? judgeScope) throw new BadInput("Name the judge's model with --judge.");
    return null;
  }
  const { model, endpoint } = chooseModel(
    { model: judge, endpoint: judgeEndpoint, baseUrl: judgeBaseUrl },
    environment,
  );
  const shares = endpoint && !judgeEndpoint && !judgeBaseUrl;
  return { model: model!, endpoint: (shares && evaluated) || endpoint, scope: judgeScope ?? 'undecided' };
}

function benchmarksOf({ suite, benchmark }: EvaluateInput, environment: Environment): Benchmark[] {
  if (benchmark) return [findBenchmark(benchmark)];
  if (!suite) {
    throw new BadInput(`Say what to evaluate: a benchmark (${BENCHMARK_NAMES.join(', ')}), a suite or a dataset file.`);
  }
  const suites = readSuites(environment, BENCHMARK_NAMES);
  const found = suites.get(suite);
  if (!found) throw new BadInput(unknownName('suite', suite, [...suites.keys()]));
  return [...new Set(found.benchmarks)].map(findBenchmark);
}

function benchmarkSettings(
  input: EvaluateInput,
  isLocal: boolean,
  dataset: Dataset,
  benchmark?: Benchmark,
): BenchmarkSettings {
  const instruction = benchmark?.instruction ?? BOXED_INSTRUCTION;
  const completions = input.api === 'completions';
  return {
    name: benchmark?.name ?? dataset.name,
    dataset: dataset.hash,
    fileSha256: dataset.fileSha256,
    source: benchmark?.source.sha256 === dataset.fileSha256 ? benchmark.source.url : null,
    tasks: Math.min(input.limit ?? Infinity, dataset.taskCount),
    totalTasks: dataset.taskCount,
    repeats: input.repeats ?? 1,
    template: completions ? `Question: {question}\n${instruction}\nAnswer:` : `{question}\n\n${instruction}`,
    stop: completions ? ['\nQuestion:'] : [], // a base model would go on to invent the next question
    metric: 'accuracy',
    rubric: null,
    sampling: {
      maxTokens: input.maxTokens ?? DEFAULT_MAX_TOKENS[isLocal ? 'local' : 'endpoint'],
      temperature: input.temperature ?? benchmark?.temperature,
      topP: input.topP,
      seed: input.seed,
      extraBody: input.extraBody,
    },
  };
}

/** Turns an input into complete settings, and copies its tasks into the store. */
export async function resolveSettings(
  store: Store,
  input: EvaluateInput,
  environment: Environment,
): Promise<RunSettings> {
  const definitions = input.dataset ? [] : benchmarksOf(input, environment);
  const { model, endpoint } = chooseModel(input, environment);
  if (!model)
    throw new BadInput('Name the model to evaluate, with --model ("model" in a workflow input) or AGENT0_EVAL_MODEL.');

  const isLocal = endpoint === null;
  const benchmarks = input.dataset
    ? [benchmarkSettings(input, isLocal, await importUserDataset(store, input.dataset))]
    : [];
  for (const definition of definitions) {
    benchmarks.push(
      benchmarkSettings(input, isLocal, await importBenchmark(store, definition, environment), definition),
    );
  }
  return {
    suite: input.suite ?? null,
    averages: {},
    agent: 'direct',
    protocol: 'standard',
    judge: chooseJudge(input, endpoint, environment),
    model,
    endpoint,
    api: input.api ?? 'chat',
    systemPrompt: input.systemPrompt ?? null,
    chosen: (['maxTokens', 'temperature'] as const).filter((key) => input[key] !== undefined),
    benchmarks,
  };
}

export function episodeCount({ benchmarks }: RunSettings): number {
  return benchmarks.reduce((sum, { tasks, repeats }) => sum + tasks * repeats, 0);
}

export function settingsOf({ benchmarks }: RunSettings, name: string): BenchmarkSettings {
  return benchmarks.find((benchmark) => benchmark.name === name)!;
}

/** Null unless every model that the run calls has a known price. */
export function costSoFar({ settings, limits, costUsd }: Run): number | null {
  return limits.price && (!settings.judge || limits.judgePrice) ? Number(costUsd.toFixed(10)) : null;
}
