import { compareRuns } from '../../engine/compare/compare.ts';
import { summarize } from '../../engine/results/summary.ts';
import type { RunState } from '../../core/types/run.ts';
import type { Store } from '../../store/store.ts';
import { endingsOf, gainWhenAnswered } from './answered.ts';
import type { Measurement, Opening } from './result-types.ts';
import { childRunIdOf, type Stage, type Step } from './stages.ts';
import { keyOf, policyAfter, stageResults, type Training, type TrainingRun } from './stored.ts';

export async function measure(store: Store, stage: Stage): Promise<Measurement> {
  const child = await store.runs.get(childRunIdOf(stage));
  const { score, ci95, missing, tasks } = (await summarize(store, child)).results[0]!;
  const endings = await endingsOf(store, child);
  return { step: stage.step, score, ci95, evaluationRunId: child.id, ...endings, errored: (100 * missing) / tasks };
}

/** A checkpoint must not win because the scorer fails on its wrong answers, so it ranks as if errored samples were wrong. */
function rankOf({ score, errored }: Measurement): number {
  return (score ?? 0) * (100 - errored);
}

/** The trained model with the best validation score, and the latest of equals. 0 while the weights have not changed. */
export async function chosenStep(store: Store, runId: string): Promise<number> {
  const steps = await stageResults(store).all('step', runId);
  const first = steps.find(({ value }) => value.update?.outcome === 'applied')?.step;
  if (first === undefined) return 0;
  const validated = (await stageResults(store).all('validation', runId)).filter(({ step }) => step >= first);
  const best = validated.toSorted((left, right) => rankOf(left.value) - rankOf(right.value)).at(-1);
  return (best ?? steps.at(-1)!).step;
}

export async function chosenCheckpoint(
  store: Store,
  runId: string,
): Promise<{ step: number; checkpoint: string | null }> {
  const step = await chosenStep(store, runId);
  return { step, checkpoint: step > 0 ? (await policyAfter(store, runId, step)).checkpoint : null };
}

/** How the base model and the model of this step did on the held-out tasks. */
async function openingOf(store: Store, { runId, step }: Step): Promise<Opening> {
  const baseline = await measure(store, { runId, batch: 'held-out', step: 0 });
  const final = await measure(store, { runId, batch: 'held-out', step });
  if (step === 0) return { baseline, final, gain: null, gainWhenAnswered: null };
  const [before, after] = [await store.runs.get(baseline.evaluationRunId), await store.runs.get(final.evaluationRunId)];
  const row = (await compareRuns(store, before, after)).rows.at(-1);
  return {
    baseline,
    final,
    gain: row ? { difference: row.difference, ci95: row.ci95, pValue: row.uncorrectedPValue } : null,
    gainWhenAnswered: await gainWhenAnswered(store, before, after),
  };
}

/** Records the result. As in an evaluation, a held-out sample with no score leaves the run incomplete. */
export async function closeTraining(store: Store, chosen: Step): Promise<RunState> {
  const { steps } = (await store.runs.get<Training>(chosen.runId)).jobData.recipe;
  const opening = await openingOf(store, chosen);
  const partial = [opening.final, opening.baseline].find(({ errored }) => errored > 0);
  if (partial) {
    const reason = `Training is done, but some held-out samples errored, so the scores are partial. \`agent0 export ${partial.evaluationRunId} --only errored\` says why.`;
    return { status: 'incomplete', cause: 'errors', reason };
  }
  await stageResults(store).save('heldOut', keyOf(chosen.runId, steps), opening);
  return { status: 'completed' };
}

/** The recorded result, or the partial one of a run that errors keep from completing. */
export async function heldOutResult(store: Store, run: TrainingRun): Promise<Opening | undefined> {
  const { id: runId, jobData, pauseCause } = run;
  const { steps } = jobData.recipe;
  const recorded = await stageResults(store).find('heldOut', keyOf(runId, steps));
  if (recorded ?? pauseCause !== 'errors') return recorded;
  const step = await chosenStep(store, runId);
  const isOpened = await store.runs.find(childRunIdOf({ runId, batch: 'held-out', step }));
  const isValidated = await stageResults(store).find('validation', keyOf(runId, steps));
  return isOpened && isValidated ? openingOf(store, { runId, step }) : undefined;
}
