// Asks a checkpoint as its training did.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { requireAllowedModel } from '../../core/allowed-paths.ts';
import { BadInput } from '../../core/errors.ts';
import { localName } from '../../core/local-name.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import { givenIn, givesAny } from '../../core/setting.ts';
import { hasShell } from '../../core/types/environment-settings.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import { placeholdersIn } from '../../datasets/placeholders.ts';
import { policyIn } from '../../models/training/policy.ts';
import { SCORER_SETTINGS } from '../../scorers/request.ts';
import type { Store } from '../../store/store.ts';
import { chooseAgent } from './agent-settings.ts';
import { EPISODE_BUDGET, EVALUATE_SETTINGS, type EvaluateInput, PROMPT_SETTINGS } from './input.ts';
import { withScorers } from './other-scorers.ts';
import { overlay } from './overlay.ts';
import { chooseModel, resolveSettings } from './settings.ts';
import { type Protocol, PROTOCOL_FILE, readProtocol } from './trained-protocol.ts';
import { warnOfTrainedTasks } from './trained-tasks.ts';

type Request = [store: Store, input: EvaluateInput, env: ProcessEnv, earlier?: BenchmarkSettings[]];

const IN_TOKENS = { inTokens: true };

const NEEDS_CHAT = 'These tasks or this agent need the chat API, so the checkpoint is not asked as in training.';

function namesHarness(input: EvaluateInput): boolean {
  return !['direct', 'python', undefined].includes(input.agent) || givesAny(EPISODE_BUDGET, input);
}

/** Environments and function calls have ways of their own, which suit a checkpoint that was trained on neither. */
function suitsTokenIds({ tasks }: Protocol, { agent }: EvaluateInput, { benchmarks }: RunSettings): boolean {
  return benchmarks.every(({ environment, expectsCalls }) =>
    environment ? agent !== undefined || tasks?.kind === 'environment' : !expectsCalls || tasks?.kind === 'calls',
  );
}

/**
 * A prompt, a scorer, a cap and stop strings suit each other and their tasks. So they are taken together: for the same
 * tasks, and for a user's own that are scored alike. Undefined for other tasks.
 */
function ofSameTasks(trained: Protocol, input: EvaluateInput, { benchmarks }: RunSettings): EvaluateInput | undefined {
  const { tasks, maxTokens, stop } = trained;
  if (!tasks) return { maxTokens, stop };
  const { name: tasksName, scorer, template } = benchmarks[0]!;
  const isSame = tasks.name === tasksName;
  const scoring = isSame && tasks.scorer !== scorer && !givesAny(SCORER_SETTINGS, input) ? tasks.scoring : undefined;
  const isScoredAlike = tasks.scorer === scorer || scoring !== undefined;
  if (benchmarks.length > 1 || !isScoredAlike || !(isSame || input.dataset)) return undefined;
  const isOwnPrompt =
    (tasks.isGivenPrompt ?? (!scoring && tasks.prompt !== template)) && placeholdersIn(tasks.prompt).length > 0;
  return { maxTokens, stop, temperature: tasks.temperature, ...scoring, ...(isOwnPrompt && { prompt: tasks.prompt }) };
}

function defaultsOf(trained: Protocol, input: EvaluateInput, plain: RunSettings): EvaluateInput {
  const { benchmarks } = plain;
  const barsTool = benchmarks.some(
    ({ scorer, mostTurns, expectsCalls }) => mostTurns ?? expectsCalls ?? scorer === 'code',
  );
  const takesTool = input.agent ? input.agent === 'python' : !barsTool;
  const { instruction: _, ...limits } = trained.tool ?? {};
  const ownLimits = benchmarks.every(hasShell) ? { maxToolCalls: trained.tool?.maxToolCalls } : limits;
  const longest = Math.max(trained.maxTokens, ...benchmarks.map(({ sampling }) => sampling.maxTokens));
  return {
    ...(trained.tool && takesTool ? { agent: 'python', ...ownLimits } : { agent: 'direct' }),
    systemPrompt: trained.systemPrompt ?? undefined,
    ...(ofSameTasks(trained, input, plain) ?? { maxTokens: longest }),
  };
}

/** The run's own held-out evaluation, with its environment, scorer and examples, if the input names those very tasks. */
async function asHeldOut(trained: Protocol, ...[store, input, env]: Request): Promise<RunSettings | undefined> {
  if (!input.dataset || (input.examples ?? input.shots ?? input.taskIds) !== undefined) return undefined;
  const run = await store.runs.find(trained.runId);
  const [benchmark, ...others] = run?.settings.benchmarks ?? [];
  if (!run || benchmark?.dataset !== input.dataset || others.length > 0) return undefined;
  const { judge, user } = run.settings;
  // Their calls cost money, so they are not taken over.
  if (judge && !input.judge)
    throw new BadInput(`Run "${run.id}" was scored with a judge. Give --judge ${judge.model}, with its endpoint.`);
  if (user && !input.userModel)
    throw new BadInput(`Run "${run.id}" had a simulated user. Give --user-model ${user.model}, with its endpoint.`);
  const { taskCount } = (await store.datasets.find(benchmark.dataset))!;
  const own = {
    ...run.settings,
    model: chooseModel(input, env).model!,
    benchmarks: [{ ...benchmark, totalTasks: taskCount, caveats: [] }],
  };
  return {
    ...overlay(await withScorers(store, own, input), input),
    ...(await chooseAgent(store, input, env, { ...own, ...IN_TOKENS })),
  };
}

/** With a phrase for what was not taken over. Undefined if the tasks are better asked in another way. */
async function byProtocol(
  trained: Protocol,
  ...[store, input, env, earlier]: Request
): Promise<{ settings: RunSettings; except?: string } | undefined> {
  const heldOut = await asHeldOut(trained, store, input, env);
  if (heldOut) return { settings: heldOut };
  const { maxToolCalls: _calls, toolTimeout: _time, toolMemoryMb: _memory, ...withoutTool } = input;
  const plain = await resolveSettings(store, { ...withoutTool, toolFormat: undefined }, env, earlier, IN_TOKENS);
  if (!suitsTokenIds(trained, input, plain)) return undefined;

  const asked = { ...defaultsOf(trained, input, plain), ...givenIn(EVALUATE_SETTINGS, input) };
  const settings = await resolveSettings(store, asked, env, earlier, IN_TOKENS);
  const { tool, benchmarks } = settings;
  const isPlain = trained.tasks?.kind !== 'environment' && !benchmarks.some(({ environment }) => environment);
  if (tool && isPlain && tool.maxCalls === trained.tool?.maxToolCalls) tool.instruction = trained.tool.instruction;
  if (!ofSameTasks(trained, input, plain)) return { settings, except: ', but with the prompt and cap of these tasks' };
  const { fewShot } = trained.tasks ?? {};
  if (fewShot && !givesAny(PROMPT_SETTINGS, input)) {
    const [first] = benchmarks as [BenchmarkSettings];
    Object.assign(first, { fewShot, examples: first.examples && {} });
  }
  return { settings };
}

function withCaveat(settings: RunSettings, caveat: string): RunSettings {
  settings.benchmarks[0]!.caveats.push(caveat);
  return settings;
}

async function forCheckpoint(folder: string, ...request: Request): Promise<RunSettings> {
  const [, input] = request;
  if (input.api ?? input.protocol) return resolveSettings(...request);
  const trained = readProtocol(folder);
  if (!trained) {
    const plain = await resolveSettings(...request);
    const isOlder = existsSync(join(folder, 'batch.jsonl'));
    return isOlder
      ? withCaveat(plain, 'This checkpoint records no protocol, so it may be asked otherwise than in training.')
      : plain;
  }
  const found = !namesHarness(input) && input.toolFormat !== 'native' && (await byProtocol(trained, ...request));
  if (!found) return withCaveat(await resolveSettings(...request), NEEDS_CHAT);
  const training = {
    policy: policyIn(folder),
    sampler: { kind: 'builtin' as const },
    chatTemplate: true,
    ...trained.format,
  };
  return withCaveat(
    { ...found.settings, api: 'completions', training },
    `The checkpoint is asked as run "${trained.runId}" trained it, by its ${PROTOCOL_FILE}${found.except ?? ''}. --protocol standard asks it as any other model.`,
  );
}

/** `resolveSettings`, with a checkpoint's own protocol in place of the defaults. Naming an API or a protocol turns it off. */
export async function resolveAsTrained(...request: Request): Promise<RunSettings> {
  const [store, input, env] = request;
  requireAllowedModel(input.model);
  const folder = localName(chooseModel(input, env).model ?? '');
  if (!folder) return resolveSettings(...request);
  const settings = await forCheckpoint(folder, ...request);
  await warnOfTrainedTasks(store, folder, settings.benchmarks);
  return settings;
}
