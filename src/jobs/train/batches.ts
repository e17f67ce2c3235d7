import { LOCAL_PREFIX } from '../../core/local-name.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import { openChildRun, type PendingChildRun } from '../../engine/runs/child-runs.ts';
import { seedOf } from '../../stats/seeds.ts';
import type { Store } from '../../store/store.ts';
import { placesOfStep } from './method/order.ts';
import { samplerOf } from './settings.ts';
import { childRunIdOf, type Stage } from './stages.ts';
import { formatOf } from './start.ts';
import { TRAINING_SAMPLING } from './step.ts';
import { baseOf, keyOf, policyAfter, stageResults, type Training, type TrainingRun } from './stored.ts';
import { storedAs } from './tasks.ts';

/** How the model is served and asked after this step. */
export async function trainingOf(
  store: Store,
  { id, jobData: { recipe } }: TrainingRun,
  step: number,
): Promise<NonNullable<RunSettings['training']>> {
  const format = formatOf(await baseOf(store, id));
  return { policy: await policyAfter(store, id, step), sampler: samplerOf(recipe), ...format };
}

/** A set that is smaller than a step gives some tasks twice. Those get new ids, and so samples of their own. */
export async function tasksOfStep(store: Store, { jobData }: TrainingRun, step: number, size: number): Promise<Task[]> {
  const { dataset, tasks } = jobData.sets.training;
  const seen = new Set<number>();
  return Array.fromAsync(placesOfStep(step, size, tasks, jobData.recipe.seed), async (rank, index) => {
    const task = (await store.datasets.tasks(dataset, rank, 1))[0]!;
    return seen.size < seen.add(rank).size ? task : { ...task, id: `${task.id}#${index}` };
  });
}

async function rolloutsOf(store: Store, run: TrainingRun, step: number): Promise<BenchmarkSettings> {
  const { recipe, sets } = run.jobData;
  const stored = await storedAs(store, sets.training, await tasksOfStep(store, run, step, recipe.groups));
  const sampling = { ...stored.sampling, ...TRAINING_SAMPLING, seed: seedOf(recipe.seed, 'rollouts', step) };
  return { ...stored, repeats: recipe.groupSize, sampling };
}

async function settingsOf(store: Store, run: TrainingRun, { batch, step }: Stage): Promise<RunSettings> {
  const { validation, heldOut } = run.jobData.sets;
  const benchmark =
    batch === 'rollouts' ? await rolloutsOf(store, run, step) : batch === 'validation' ? validation : heldOut;
  const training = await trainingOf(store, run, batch === 'rollouts' ? step - 1 : step);
  const model = LOCAL_PREFIX + (training.policy.checkpoint ?? training.policy.base);
  return { ...run.settings, model, training, benchmarks: [benchmark!] };
}

export async function planBatch(store: Store, stage: Stage): Promise<PendingChildRun | null> {
  const run = await store.runs.get<Training>(stage.runId);
  // A batch that the run has gone on from is not tried again, even if some of its samples errored.
  const closedBy = stage.batch === 'rollouts' ? 'errored' : 'validation';
  if (stage.batch !== 'held-out' && (await stageResults(store).find(closedBy, keyOf(run.id, stage.step)))) return null;
  return openChildRun(store, run, { id: childRunIdOf(stage), stage: stage.batch }, () => settingsOf(store, run, stage));
}
