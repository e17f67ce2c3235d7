import { summarize } from '../../engine/results/summary.ts';
import { summarizeParent } from '../../engine/runs/child-runs.ts';
import { episodeCount } from '../../engine/settings/settings.ts';
import { sumOf } from '../../stats/sums.ts';
import type { StageResult } from '../../store/stage-results.ts';
import type { Store } from '../../store/store.ts';
import { chosenCheckpoint, heldOutResult } from './measure.ts';
import { sumByLevel } from './method/vote.ts';
import type { StageValues, StepSummary, TrainingSummary } from './result-types.ts';
import { stageResults, type Training, type TrainingRun } from './stored.ts';

const NOTABLE_SHARE = 0.1;

export type History = StageResult<StageValues['step']>[];

export function historyOf(store: Store, runId: string): Promise<History> {
  return stageResults(store).all('step', runId);
}

/** The episodes of the whole run. */
export function workloadOf({ recipe, reward, sets }: Training): Record<'rollouts' | 'validation' | 'heldOut', number> {
  return {
    rollouts: reward ? recipe.steps * recipe.groups * recipe.groupSize : 0,
    validation: (1 + Math.ceil(recipe.steps / recipe.validateEvery)) * (sets.validation?.tasks ?? 0),
    heldOut: 2 * (sets.heldOut?.tasks ?? 0),
  };
}

export function taskCounts({ sets }: Training): TrainingSummary['tasks'] {
  const { training, validation, heldOut, duplicates } = sets;
  return { training: training.tasks, validation: validation?.tasks ?? 0, heldOut: heldOut?.tasks ?? 0, duplicates };
}

function summarizeStep({ step, value: { statistics, update } }: History[number]): StepSummary {
  const { meanReward = null, attempts = 0, leftOut = 0, errored = 0 } = statistics ?? {};
  const loss = update?.outcome === 'applied' ? update.loss : null;
  return { step, reward: leftOut < attempts ? meanReward : null, loss, leftOut, errored };
}

function warningsOf(summary: Omit<TrainingSummary, 'warnings'>, history: History): string[] {
  const { steps, validation, final, tasks, status, reward } = summary;
  const errored = sumOf(steps, (step) => step.errored);
  const undecided = sumOf(steps, ({ leftOut }) => leftOut) - errored;
  const attempts = sumOf(history, ({ value }) => value.statistics?.attempts ?? 0);
  const skipped = steps.filter(({ loss }) => loss === null).length;
  const [before, chosen] = [0, final.step].map((wanted) => validation.find(({ step }) => step === wanted)?.score);
  const mismatch = history.find(({ value: { update } }) => update?.outcome === 'applied' && update.mismatch?.alarm);
  const remedy =
    reward === 'votes'
      ? 'Raise groupSize, or widen method.band'
      : 'Raise groupSize, or use tasks that the model gets right only sometimes';
  return [
    errored > 0 &&
      `${errored} samples errored, and had no reward. Export a step's rollouts with --only errored to see why.`,
    reward === 'scorer' &&
      undecided > attempts * NOTABLE_SHARE &&
      `${undecided} of ${attempts} samples had no reward, as the scorer could not decide them or they did not fit the context. A --judge decides the former.`,
    validation.some((each) => each.errored > 0) &&
      'Some validation samples errored. They are left out of the scores, and count as wrong in the choice of the checkpoint.',
    skipped > 0 &&
      reward !== null &&
      `${skipped} of ${steps.length} steps were skipped, as no group had unequal rewards. ${remedy}.`,
    status === 'completed' && !final.checkpoint && 'No weights changed, so the score is that of the base model.',
    before! > chosen! && 'No checkpoint did as well on validation as the base model.',
    mismatch &&
      `In step ${mismatch.step}, the sampler's and the trainer's probabilities differ. Check that the sampler serves the same base model, tokenizer and precision.`,
    tasks.heldOut === 0 && 'The tasks have no golds, so no gain is measured. Name tasks that do under "evaluation".',
  ].filter((warning) => typeof warning === 'string');
}

const UNMEASURED = { score: null, ci95: null };

export async function summarizeTraining(store: Store, run: TrainingRun): Promise<TrainingSummary> {
  const { recipe, reward } = run.jobData;
  const children = await store.runs.childrenOf(run.id);
  // A run that was made longer has measured more often than its recipe says.
  const planned = Math.max(
    sumOf(Object.values(workloadOf(run.jobData)), (episodes) => episodes),
    sumOf(children, ({ settings }) => episodeCount(settings)),
  );
  const parent = await summarizeParent(store, run, children, planned);
  const history = await historyOf(store, run.id);
  const opening = await heldOutResult(store, run);
  const heldOut = opening && (await summarize(store, await store.runs.get(opening.final.evaluationRunId)));
  const summary = {
    ...parent,
    ...(run.status === 'completed' && { failedShards: [] }),
    // With nothing to score, no sample is missing from the score.
    results:
      heldOut?.results ?? parent.results.map((each) => (run.jobData.sets.heldOut ? each : { ...each, missing: 0 })),
    config: recipe.config,
    seed: recipe.seed,
    reward,
    ...(recipe.tasks.generated && { toy: true as const }),
    tasks: taskCounts(run.jobData),
    baseline: opening?.baseline ?? UNMEASURED,
    final: { ...(opening?.final ?? UNMEASURED), ...(await chosenCheckpoint(store, run.id)) },
    gain: opening?.gain ?? null,
    gainWhenAnswered: opening?.gainWhenAnswered ?? null,
    heldOutOpened: children.filter(({ id, stage }) => stage === 'held-out' && !id.endsWith('-0')).length,
    validation: (await stageResults(store).all('validation', run.id)).map(({ value }) => value),
    steps: history.map(summarizeStep),
    votes: sumByLevel(history.flatMap(({ value }) => value.statistics?.votes ?? [])),
  };
  const warnings = [...parent.warnings, ...(heldOut?.warnings ?? []), ...warningsOf(summary, history)];
  return { ...summary, warnings: [...new Set(warnings)] };
}
