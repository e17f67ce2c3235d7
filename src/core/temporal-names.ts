// The names that workflows, workers and clients agree on. No imports, so that each of them can load this.

export const TASK_QUEUES = {
  control: 'agent0',
  models: 'agent0-models',
  sandbox: 'agent0-sandbox',
  trainer: 'agent0-trainer',
} as const;
export type Role = keyof typeof TASK_QUEUES;
export const ROLES = Object.keys(TASK_QUEUES) as Role[];

/** The name under which a run waits for its sandbox before any shard starts. */
export const SANDBOX_CHECK = 'sandbox';

/** The name under which a co-evolution waits for its trainer. */
export const TRAINER_WAIT = 'trainer';

/** The name under which a parent run announces the stage that it is at. */
export const STAGE = 'stage';

export const SEARCH_ATTRIBUTES = {
  model: { name: 'Agent0Model', type: 'KEYWORD' },
  benchmark: { name: 'Agent0Benchmark', type: 'KEYWORD_LIST' },
  status: { name: 'Agent0Status', type: 'KEYWORD' },
} as const;

/** The type of failure with which a workflow refuses an Update that its next execution can take. */
export const SEND_AGAIN = 'SendAgain';

/** The optional argument of `resume` and `retry`. */
export interface ResumeOptions {
  shard?: string;
  acceptModelChange?: boolean;
  /** The sender's time. An on-demand worker spends only on runs that were asked for after it started. */
  askedAt?: number;
  /** A worker's automatic resume after an interruption or an outage. It never overrides what a person asked for. */
  unasked?: boolean;
}

/** A shard's news for its run. */
export interface ShardUpdate {
  shard: string;
  /** Episodes saved in the whole run. */
  runSaved?: number;
  /** How many workers can call models. */
  workers?: number;
  waitingFor?: string | null;
  /** Its last calls are in flight, so the next shard may start. */
  allStarted?: true;
}
