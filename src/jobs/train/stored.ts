import type { Run } from '../../store/runs.ts';
import type { StageKey, StageResults } from '../../store/stage-results.ts';
import type { Store } from '../../store/store.ts';
import type { Policy } from '../../core/types/training.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { Recipe } from './recipe.ts';
import type { Base, Reward, StageValues } from './result-types.ts';

/** Three sets that share no task. */
export interface TaskSets {
  /** For supervised training, its tasks are the trajectories. */
  training: BenchmarkSettings;
  /** Both are null if there is nothing to score. */
  validation: BenchmarkSettings | null;
  heldOut: BenchmarkSettings | null;
  /** Left out as copies of another task. */
  duplicates: number;
  /** An estimate for a usual task, with any examples. */
  promptTokens: number;
}

export interface Training {
  recipe: Recipe;
  /** Null for supervised training. */
  reward: Reward | null;
  sets: TaskSets;
}

/** Its settings are those of the held-out evaluation. */
export type TrainingRun = Run<Training>;

export function stageResults(store: Store): StageResults<StageValues> {
  return store.stageResults.typed();
}

export function keyOf(runId: string, step = 0): StageKey {
  return { runId, iteration: 0, step };
}

export async function baseOf(store: Store, runId: string): Promise<Base> {
  return (await stageResults(store).find('base', keyOf(runId)))!;
}

/** The model as this step left it. Step 0 is the model that training began with. */
export async function policyAfter(store: Store, runId: string, step: number): Promise<Policy> {
  return (await (step > 0 ? stageResults(store).find('step', keyOf(runId, step)) : baseOf(store, runId)))!.policy;
}
