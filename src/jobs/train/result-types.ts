import type { ComparisonRow } from '../../core/types/comparison.ts';
import type { RunSummary, Scored } from '../../core/types/results.ts';
import type { ChatFormat } from '../../core/types/settings.ts';
import type { Policy, PreflightReport, StepResult } from '../../core/types/training.ts';
import type { PolicyStatistics } from './method/policy-batch.ts';
import type { VoteTally } from './method/vote.ts';

/** What training starts from. */
export interface Base {
  policy: Policy;
  preflight: PreflightReport;
  /** Unset in a run of format 1. */
  format?: ChatFormat;
}

export interface Update {
  /** Null where every group had equal rewards, so that there was nothing to learn. */
  update: StepResult | null;
  /** The model after this step. */
  policy: Policy;
}

export interface Sampled {
  /** Written in one episode. */
  meanTokens: number;
  /** From the batch's start to its last score, with any pause. */
  seconds: number;
}

export interface StepRecord<Statistics> extends Update {
  statistics: Statistics;
  /** Unset for a supervised step, and in a run of format 1. */
  sampling?: Sampled;
}

/** In points, by the paired test on the held-out tasks. */
export type Gain = Pick<ComparisonRow, 'difference' | 'ci95' | 'pValue'>;

export interface TrainingStatistics extends PolicyStatistics {
  /** Samples whose call, environment, scorer or judge failed. They are among `leftOut`. */
  errored: number;
  /** The scorer's mean value, whatever the reward was. Null if there is nothing to score. */
  meanValue: number | null;
  votes?: VoteTally[];
}

/** On the tasks that both models answered. Null if there are fewer than two. */
export type GainWhenAnswered = (Gain & { tasks: number }) | null;

/** In percent of the samples that have a score. */
export type Endings = Record<'cutOff' | 'noAnswer', number>;

/** One model on the validation or the held-out tasks. */
export interface Measurement extends Scored, Endings {
  /** 0 is the model that training began with. */
  step: number;
  /** The child run that holds its episodes. */
  evaluationRunId: string;
  /** The percentage of the tasks that have no score. */
  errored: number;
}

/** One use of the held-out tasks. */
export interface Opening {
  baseline: Measurement;
  final: Measurement;
  gain: Gain | null;
  gainWhenAnswered: GainWhenAnswered;
}

/** The kinds of stage result. All have iteration 0. */
export interface StageValues {
  base: Base;
  /** The statistics are null for a supervised step. */
  step: StepRecord<TrainingStatistics | null>;
  /** The errored samples that a step goes on without. They are not scored again, as that would change its batch. */
  errored: number;
  validation: Measurement;
  /** Under the number of steps that the run then had. */
  heldOut: Opening;
}

export interface StepSummary {
  step: number;
  /** Null for a supervised step, and where no sample had a reward. */
  reward: number | null;
  /** Null if the step was skipped. */
  loss: number | null;
  /** Samples with no reward. */
  leftOut: number;
  errored: number;
}

export type Reward = 'scorer' | 'votes' | 'random';

/** What has yet to be measured, or has nothing to score it, has a null score. */
export type Measured = Scored & Partial<Measurement>;

/** The JSON of `train`, and the result of its workflow. `results` are the chosen checkpoint's, on the held-out tasks. */
export interface TrainingSummary extends RunSummary, Pick<Opening, 'gain' | 'gainWhenAnswered'> {
  config: string;
  seed: number;
  /** Null for supervised training. */
  reward: Reward | null;
  /** Set for the generated task, which says nothing of reasoning. */
  toy?: true;
  tasks: { training: number; validation: number; heldOut: number; duplicates: number };
  baseline: Measured;
  /** The checkpoint that validation chose, on the trainer's machine. Null while no step has changed the weights. */
  final: Measured & { checkpoint: string | null };
  /** The trained checkpoints that have seen the held-out tasks. More than one, if steps were added to a finished run. */
  heldOutOpened: number;
  validation: Measurement[];
  steps: StepSummary[];
  /** Only for rewards from votes, on tasks that have true answers. */
  votes: VoteTally[];
}
