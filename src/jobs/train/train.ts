import { join } from 'node:path';
import type { BatchRow } from '../../core/types/training.ts';
import { saveTrainedTasks } from '../../engine/settings/trained-tasks.ts';
import { pointOf } from '../../reports/curves.ts';
import { seedOf } from '../../stats/seeds.ts';
import type { Store } from '../../store/store.ts';
import { tasksOfStep } from './batches.ts';
import { groupsIn } from './groups.ts';
import { chosenStep } from './measure.ts';
import type { StageValues, Update } from './result-types.ts';
import { policyRows } from './rows.ts';
import { scoreRollouts } from './score-rollouts.ts';
import { childRunIdOf } from './stages.ts';
import { recordStep } from './start.ts';
import { applyStep, deleteCheckpoints, samplingOf, type StepPlan } from './step.ts';
import { baseOf, keyOf, policyAfter, stageResults, type TrainingRun } from './stored.ts';
import { supervisedRows } from './supervised.ts';
import { checkpointFolder, type TrainerContext } from './trainer-context.ts';

type Batch = Omit<StageValues['step'], keyof Update> & { rows: BatchRow[] };

async function rewardedBatch(store: Store, run: TrainingRun, step: number): Promise<Batch> {
  const child = await store.runs.get(childRunIdOf({ runId: run.id, batch: 'rollouts', step }));
  const sampled = await Array.fromAsync(groupsIn(store, child, { withTurns: true }));
  const { groups, statistics } = await scoreRollouts(sampled, run.jobData, step);
  const rows = await policyRows(sampled, groups);
  // With no KL term, a sample with no advantage has no gradient either.
  const useful = run.jobData.recipe.klWeight > 0 ? rows : rows.filter(({ advantage }) => advantage !== 0);
  return { statistics, sampling: samplingOf(child), rows: useful };
}

async function newStep(context: TrainerContext, run: TrainingRun, step: number): Promise<StageValues['step']> {
  const { store } = context;
  const { recipe, reward } = run.jobData;
  const { rows, ...record }: Batch = reward
    ? await rewardedBatch(store, run, step)
    : { statistics: null, rows: await supervisedRows(context, run, step) };
  const plan: StepPlan = {
    name: `step ${step} of ${recipe.steps}`,
    step,
    output: join(checkpointFolder(context, run), `step-${step}`),
    objective: reward ? 'policy' : 'supervised',
    parent: await policyAfter(store, run.id, step - 1),
    reference: await policyAfter(store, run.id, 0),
    seed: seedOf(recipe.seed, 'step', step),
    settings: recipe,
    // A run may be given more steps, which go on from the optimizer's state.
    trainer: step === recipe.steps ? { ...recipe.trainer, saveEvery: 1 } : recipe.trainer,
  };
  const { update, policy } = await applyStep(context, plan, rows);
  if (update?.outcome === 'applied') {
    const tasks = await tasksOfStep(store, run, step, recipe.groups * (reward ? 1 : recipe.groupSize));
    await saveTrainedTasks(update.checkpoint, plan.parent.checkpoint ?? plan.parent.base, tasks);
  }
  return { ...record, update, policy };
}

/** Keeps the newest checkpoint, the best so far, and any whose held-out score has been reported. */
async function pruneCheckpoints(store: Store, runId: string): Promise<void> {
  const steps = await stageResults(store).all('step', runId);
  const reported = (await stageResults(store).all('heldOut', runId)).map(({ value }) => value.final.step);
  const kept = new Set([steps.at(-1)?.step, await chosenStep(store, runId), ...reported]);
  await deleteCheckpoints(
    steps,
    steps.filter(({ step }) => kept.has(step)).map(({ value }) => value.policy),
  );
}

/** Turns a batch into one step of the trainer, unless that has been done. */
export async function takeStep(context: TrainerContext, run: TrainingRun, step: number): Promise<Update['update']> {
  const { store } = context;
  const key = keyOf(run.id, step);
  const record = (await stageResults(store).find('step', key)) ?? (await newStep(context, run, step));
  await recordStep(context, run, await baseOf(store, run.id), pointOf('policy', step, record), record);
  await stageResults(store).save('step', key, record);
  await pruneCheckpoints(store, run.id);
  return record.update;
}
