import type { AverageResult, BenchmarkResult, GroupResult, RunSummary, Scored } from '../../core/types/results.ts';
import type { Base, Endings, Gain, GainWhenAnswered, StepRecord } from '../train/result-types.ts';
import type { VoteTally } from '../train/method/vote.ts';
import type { Ablation } from './method/ablations.ts';
import type { CurriculumStatistics } from './method/curriculum-batch.ts';
import type { ExecutorStatistics } from './method/executor-batch.ts';

export type { Base, Gain };

export interface FrontierTask {
  /** Its place among the tasks that were voted on. */
  task: number;
  question: string;
  label: string;
  p: number;
}

export interface Frontier {
  proposed: number;
  wellFormed: number;
  /** The well-formed tasks, without repeats and held-out questions. These are voted on. */
  distinct: number;
  tooEasy: number;
  tooHard: number;
  frontierTasks: number;
  /** Over the votes on the frontier's tasks. */
  meanToolCalls: number;
  poolToolCalls: number;
  /** Indexed by the number of votes for the label. */
  voteHistogram: number[];
  examples: FrontierTask[];
  /** How often its labels are right, by level. Only the toy's tasks have true answers. */
  votes?: VoteTally[];
}

/** One executor on the held-out tasks, with the tool. Several benchmarks are averaged. A run of format 1 has no `Endings`. */
export interface Measurement extends Scored, Partial<Endings> {
  /** The child run that holds its episodes. */
  evaluationRunId: string;
  results: BenchmarkResult[];
  averages: AverageResult[];
  toolCallsPerSample: number;
  /** Of a single benchmark whose tasks have levels. A run of format 1 did not record it. */
  byLevel?: GroupResult[];
  greedy: Scored | null;
}

export interface Baseline extends Measurement {
  withoutTool: Scored;
}

export interface IterationResult extends Measurement, Pick<Frontier, 'frontierTasks' | 'meanToolCalls' | 'votes'> {
  iteration: number;
  /** Over the baseline with the tool. Null while the executor's weights are still the first ones. */
  gain: Gain | null;
  gainWhenAnswered?: GainWhenAnswered;
  /** The executor's folder, on the trainer's machine. Null while it is the base model. */
  checkpoint: string | null;
  curriculumCheckpoint: string | null;
  /** How often the first executor gives the label of a task of this iteration's pool, in percent. */
  firstExecutorPassRate: Scored | null;
}

/** The kinds of stage result. */
export interface StageValues {
  base: Base;
  baseline: Baseline;
  curriculum: StepRecord<CurriculumStatistics>;
  frontier: Frontier;
  frontierTasks: FrontierTask[];
  executor: StepRecord<ExecutorStatistics>;
  iteration: IterationResult;
}

export interface Outcome {
  name: 'empty-frontier' | 'no-variance' | 'collapsed-diversity' | 'non-finite-loss' | 'sampler-mismatch';
  iteration: number;
  /** What happened, and what to try. */
  advice: string;
}

/** The JSON of `coevolve`, and the result of its workflow. `results` are those of the latest executor. */
export interface CoevolutionSummary extends RunSummary {
  config: string;
  seed: number;
  ablation: Ablation | null;
  /** The generated arithmetic task, which says nothing of real models. */
  toy: boolean;
  weightsChanged: boolean;
  baseline: Baseline | null;
  iterations: IterationResult[];
  /** Chosen by the held-out score, which is therefore biased upwards. Iteration 0 is the base model. */
  best: { iteration: number; checkpoint: string | null } | null;
  outcomes: Outcome[];
}
