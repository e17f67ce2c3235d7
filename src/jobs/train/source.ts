// Reads a recipe's tasks as an evaluation would.
import { BadInput } from '../../core/errors.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import { givesAny } from '../../core/setting.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import { tasksToScore } from '../../engine/rollout/sandbox-scorers.ts';
import { type EvaluateInput, parseEvaluateInput } from '../../engine/settings/input.ts';
import { resolveSettings } from '../../engine/settings/settings.ts';
import { noScorer } from '../../scorers/registry.ts';
import { nameOfScorer, SCORER_SETTINGS } from '../../scorers/request.ts';
import type { Store } from '../../store/store.ts';

export interface Source {
  settings: RunSettings;
  benchmark: BenchmarkSettings;
  tasks: Task[];
}

export function isScored({ scorer }: BenchmarkSettings): boolean {
  return scorer !== noScorer.id;
}

export async function readSource(store: Store, input: EvaluateInput, env: ProcessEnv): Promise<Source> {
  const parsed = parseEvaluateInput(input, (key) => `"${key}"`);
  const settings = await resolveSettings(store, parsed, env, [], { inTokens: true });
  const benchmark = settings.benchmarks[0]!;
  const { name, rubric, otherScorers, caveats } = benchmark;
  if (rubric !== null && !settings.judge)
    throw new BadInput(`${name} is scored by a rubric, which only a judge can apply. Give --judge MODEL.`);
  if (otherScorers) {
    const others = otherScorers.map(nameOfScorer).join(' and ');
    caveats.push(
      `Only ${nameOfScorer(benchmark)} gives rewards and picks the checkpoint. Each child run's report shows ${others}.`,
    );
  }
  const tasks = await tasksToScore(store, benchmark, 0, benchmark.tasks);
  return { settings: { ...settings, api: 'chat', chosen: [] }, benchmark, tasks };
}

/** A file in which no row has a gold is read with nothing to score. One in which only some lack it is refused. */
export async function readEvenWithoutGolds(store: Store, input: EvaluateInput, env: ProcessEnv): Promise<Source> {
  try {
    return await readSource(store, input, env);
  } catch (error) {
    if (!(error instanceof BadInput) || !input.dataset || givesAny(SCORER_SETTINGS, input)) throw error;
    const unscored = await readSource(store, { ...input, scorer: [noScorer.id] }, env).catch(() => undefined);
    if (!unscored || unscored.tasks.some(({ answer }) => answer !== '')) throw error;
    return unscored;
  }
}
