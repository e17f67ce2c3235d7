import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Benchmark } from '../../benchmarks/common/benchmark.ts';
import { allBenchmarkNames, findBenchmark } from '../../benchmarks/common/find.ts';
import { readSuites } from '../../benchmarks/common/suites.ts';
import { OPENCOMPASS_CONFIGS } from '../../benchmarks/opencompass/configs.ts';
import { datasetBenchmark } from '../../benchmarks/own/definition.ts';
import { BENCHMARK_NAMES } from '../../benchmarks/registry.ts';
import { requireAllowedModel } from '../../core/allowed-paths.ts';
import { DEPLOYED_API, DEPLOYED_PREFIX } from '../../core/deployed-agent.ts';
import { DEFAULT_ENDPOINT, defaultBaseUrl, type EndpointReference, OPENAI_URL } from '../../core/endpoints.ts';
import { BadInput, unknownName } from '../../core/errors.ts';
import { FIRST_RUN_MODEL, LOCAL_PREFIX, localName } from '../../core/local-name.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import { givenIn, givesAny } from '../../core/setting.ts';
import type { UserSettings } from '../../core/types/conversation.ts';
import { PRICE_KEYS } from '../../core/types/run.ts';
import type { BenchmarkSettings, JudgeSettings, RunSettings } from '../../core/types/settings.ts';
import { modelApi } from '../../models/apis/list.ts';
import { isMockName, type ModelChoice } from '../../models/mock/label.ts';
import { readMockOptions } from '../../models/mock/options.ts';
import { SCORER_SETTINGS } from '../../scorers/request.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { rolesOf } from '../rollout/target.ts';
import { counterpartOf } from '../compare/task-pairs.ts';
import { chooseAgent } from './agent-settings.ts';
import { apiOfEndpoint, requireApiFits } from './api-settings.ts';
import { resolveBenchmark } from './benchmark-settings.ts';
import { requireUserFits } from './conversation-settings.ts';
import { NOT_COUNTED } from './deployed-settings.ts';
import { type EvaluateInput, STORED_AS_GIVEN } from './input.ts';
import { NO_SCORER_UNDER_OPENCOMPASS } from './other-scorers.ts';

const DEFAULT_OPENAI_MODEL = 'gpt-6-luna';

/** What the input says of the model and where it runs, with this process's defaults for the rest. */
export function chooseModel(
  input: EvaluateInput,
  env: ProcessEnv,
): { model?: string; endpoint: EndpointReference | null } {
  const given = input.baseUrl ? { baseUrl: input.baseUrl } : input.endpoint ? { name: input.endpoint } : undefined;
  const defaultUrl = defaultBaseUrl(env);
  const endpoint = given ?? (defaultUrl ? { baseUrl: defaultUrl } : undefined);
  let model = input.model ?? env.AGENT0_EVAL_MODEL;
  // An endpoint from .env does not count here, so that the mock can never turn into a paid call.
  if (model && isMockName(model) && !given) {
    readMockOptions(model);
    return { model, endpoint: null };
  }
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

/** Unless told otherwise, a judge or an evolver is asked at the endpoint of the model that is evaluated. */
export function chooseCompanion(
  given: Pick<EvaluateInput, 'endpoint' | 'baseUrl'> & { model: string },
  evaluated: ModelChoice,
  env: ProcessEnv,
): ModelChoice {
  requireAllowedModel(given.model);
  const { model, endpoint } = chooseModel(given, env);
  const servesModels = !evaluated.model.startsWith(DEPLOYED_PREFIX);
  const shares = servesModels && (endpoint || model === evaluated.model) && !given.endpoint && !given.baseUrl;
  return { model: model!, endpoint: (shares && evaluated.endpoint) || endpoint };
}

export function chooseJudge(input: EvaluateInput, evaluated: ModelChoice, env: ProcessEnv): JudgeSettings | null {
  const { judge, judgeEndpoint, judgeBaseUrl, judgeApi, judgeScope } = input;
  if (!judge) {
    if (judgeEndpoint ?? judgeBaseUrl ?? judgeApi ?? judgeScope)
      throw new BadInput("Name the judge's model with --judge.");
    return null;
  }
  const given = { model: judge, endpoint: judgeEndpoint, baseUrl: judgeBaseUrl };
  const choice = chooseCompanion(given, evaluated, env);
  requireApiFits({ ...choice, api: judgeApi }, []);
  return { ...choice, ...(judgeApi && { api: judgeApi }), scope: judgeScope ?? 'undecided' };
}

export function chooseUser(input: EvaluateInput, evaluated: ModelChoice, env: ProcessEnv): UserSettings | undefined {
  const { userModel: model, userEndpoint: endpoint, userBaseUrl: baseUrl, userApi: api } = input;
  if (!model) {
    if (endpoint ?? baseUrl ?? api) throw new BadInput("Name the simulated user's model with --user-model.");
    return undefined;
  }
  const choice = chooseCompanion({ model, endpoint, baseUrl }, evaluated, env);
  requireApiFits({ ...choice, api }, []);
  return { ...choice, ...(api && { api }) };
}

function datasetOf(data: string, input: EvaluateInput): Benchmark {
  const columns = {
    question: input.questionColumn,
    answer: input.answerColumn,
    id: input.idColumn,
    options: input.optionsColumn,
    context: input.contextColumn,
    system: input.systemColumn,
    image: input.imageColumn,
    turns: input.turnsColumn,
    subject: input.subjectColumn,
    level: input.levelColumn,
  };
  return datasetBenchmark(data, { columns, answerForm: input.answerForm });
}

interface Selection extends Pick<RunSettings, 'averages'> {
  definitions: Benchmark[];
}

function select(input: EvaluateInput, env: ProcessEnv): Selection {
  const { suite, benchmark, dataset } = input;
  if (dataset) return { definitions: [datasetOf(dataset, input)], averages: {} };
  if (benchmark) return { definitions: [findBenchmark(benchmark, env)], averages: {} };
  if (!suite) {
    throw new BadInput(`Say what to evaluate: a benchmark (${BENCHMARK_NAMES.join(', ')}), a suite or a dataset file.`);
  }
  const suites = readSuites(env, allBenchmarkNames(env));
  const found = suites.get(suite) ?? suites.get(suite.toLowerCase());
  if (!found) throw new BadInput(unknownName('suite', suite, [...suites.keys()]));
  const { benchmarks, averages, overall } = found;
  return {
    definitions: benchmarks.map((name) => findBenchmark(name, env)),
    averages: { ...averages, ...(overall && { overall }) },
  };
}

function checkOpenCompass(input: EvaluateInput, { definitions }: Selection): void {
  const { api, agent, dataset } = input;
  if (givesAny(SCORER_SETTINGS, input)) throw new BadInput(NO_SCORER_UNDER_OPENCOMPASS);
  if (agent && agent !== 'direct')
    throw new BadInput('The opencompass protocol has no tool. Leave out --agent or --protocol.');
  if (modelApi(api).takes === 'text')
    throw new BadInput('The opencompass protocol uses the chat API. Leave out --api.');
  const other = definitions.find(({ name, isUsersOwn }) => isUsersOwn ?? !OPENCOMPASS_CONFIGS[name]);
  if (other) {
    throw new BadInput(
      `The opencompass protocol covers gsm8k and math (the suite math-lite), not ${dataset ? 'a dataset' : other.name}.`,
    );
  }
}

/**
 * Turns an input into complete settings, and copies its tasks into the store. Where it names no scorer, those of
 * `earlier` stay.
 */
export async function resolveSettings(
  store: Store,
  given: EvaluateInput,
  env: ProcessEnv,
  earlier: BenchmarkSettings[] = [],
  { inTokens = false } = {},
): Promise<RunSettings> {
  requireAllowedModel(given.model);
  const selection = select(given, env);
  const { model, endpoint } = chooseModel(given, env);
  const { protocol = 'standard' } = given;
  // OpenCompass asks on the chat API.
  const api = given.api ?? apiOfEndpoint(endpoint, env) ?? (protocol === 'opencompass' ? 'chat' : undefined);
  const input = { ...given, api };
  if (protocol === 'opencompass') checkOpenCompass(input, selection);
  if (!model)
    throw new BadInput('Name the model to evaluate, with --model ("model" in a workflow input) or AGENT0_EVAL_MODEL.');

  requireApiFits({ model, endpoint, api }, [input]);
  const judge = chooseJudge(input, { model, endpoint }, env);
  const user = chooseUser(input, { model, endpoint }, env);
  requireUserFits(input, selection.definitions);
  const benchmarks: BenchmarkSettings[] = [];
  const isLocal = localName(model) !== undefined;
  for (const definition of selection.definitions) {
    const request = { store, input, env, isLocal, begun: counterpartOf(definition, earlier) };
    benchmarks.push(await resolveBenchmark(definition, request));
  }
  if (api === DEPLOYED_API) benchmarks[0]!.caveats.push(NOT_COUNTED);
  const usersOwn = [input, ...selection.definitions.filter(({ isUsersOwn }) => isUsersOwn)];
  return {
    suite: input.suite ?? null,
    averages: selection.averages,
    ...(await chooseAgent(store, input, env, { benchmarks, inTokens })),
    protocol,
    judge,
    ...(user && { user }),
    model,
    endpoint,
    api: null,
    systemPrompt: null,
    ...givenIn(STORED_AS_GIVEN, input),
    chosen: (['maxTokens', 'temperature'] as const).filter(
      (key) => protocol === 'opencompass' || usersOwn.some((given) => given[key] !== undefined),
    ),
    benchmarks,
  };
}

export function episodeCount({ benchmarks }: RunSettings): number {
  return benchmarks.reduce((sum, { tasks, repeats }) => sum + tasks * repeats, 0);
}

/** Whether it holds anything that was paid for. */
export function hasResults(run: Run | undefined): boolean {
  return run !== undefined && run.saved + run.turns > 0;
}

/** Counts requests in provider batches too, which are paid for before any result is saved. */
export async function holdsPaidWork(store: Store, run: Run): Promise<boolean> {
  return hasResults(run) || store.providerBatches.hasRows(run.id);
}

export function settingsOf({ benchmarks }: RunSettings, name: string): BenchmarkSettings {
  return benchmarks.find((benchmark) => benchmark.name === name)!;
}

/** Null unless every model that the run calls has a known price. */
export function costSoFar({ settings, limits, costUsd }: Run): number | null {
  return rolesOf(settings).every((role) => limits[PRICE_KEYS[role]]) ? Number(costUsd.toFixed(10)) : null;
}
