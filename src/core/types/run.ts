import type { TokenField } from '../endpoints.ts';
import type { Price, Served } from './model.ts';

export type RunStatus = 'running' | 'paused' | 'completed' | 'incomplete' | 'cancelled' | 'failed';

/**
 * Why a run has stopped. `errors` means that the endpoint works, but some samples keep failing. `outside` means that
 * somebody ended one of its workflows in Temporal.
 */
export type PauseCause =
  | 'requested'
  | 'interrupted'
  | 'budget'
  | 'billing'
  | 'key'
  | 'settings'
  | 'model-changed'
  | 'measures-nothing'
  | 'worker-dies'
  | 'outage'
  | 'errors'
  | 'outside';

export interface RunState {
  status: RunStatus;
  reason?: string;
  cause?: PauseCause;
}

/** What may change from one start of a run to the next. */
export interface Limits {
  concurrency: number;
  budgetUsd: number | null;
  /** What the parent run's earlier child runs have spent of the budget. */
  spentBeforeUsd?: number;
  price: Price | null;
  judgePrice: Price | null;
  /** Unset without a simulated user. */
  userPrice?: Price | null;
  /** The run or the file that this one is gated against. */
  baseline: string | null;
  /** If that is a file, the hash of its copy in the store. */
  baselineFile?: string;
  /** The least score of each benchmark that passes the gate, in percent. */
  minScore?: number;
  deadlineAt: number | null;
  retryForMs: number;
  /** Replies are streamed unless this is false. */
  stream?: boolean;
  /** Whether tasks go in provider batches. False means that they did earlier, and unset that they never have. */
  batch?: boolean;
}

export interface Provenance {
  version: string;
  commit: string | null;
  uncommittedChanges: boolean | null;
  grader: string;
  node: string;
  dependencies: Record<string, string>;
}

/** Departures from the default settings that the endpoint forced. */
export interface Adaptations {
  tokenField?: TokenField;
  omitTemperature?: true;
  /** The tool loop's stop string is refused, or could cut the model's reasoning short. */
  omitStop?: true;
  /** The default cap is more than the model allows, so it is lowered to this. */
  maxTokens?: number;
  /** The largest cap with which a reply was asked for, after replies ran out of the default one. */
  raisedMaxTokens?: number;
  /** Replies have gone past the cap, so it does not bound a call's cost. */
  capIgnored?: true;
  /** The endpoint never says how a reply ended, so a missing finish reason is no fault. */
  noFinishReason?: true;
  /** The endpoint refuses its own reasoning fields in an earlier message. */
  omitSendBack?: true;
  /** The endpoint refuses streams, or its streams lack the token counts or finish reasons of its plain replies. */
  noStream?: true;
  /** The endpoint refuses `stream_options`. */
  omitStreamOptions?: true;
}

export type ModelRole = 'model' | 'judge' | 'user';

/** Where a run's limits hold the price of each of its models. */
export const PRICE_KEYS = { model: 'price', judge: 'judgePrice', user: 'userPrice' } as const;

export interface PreflightRecord {
  baseUrl: string | null;
  /** The API that passed. Unset in format 1, where it was the settings' API, or chat for a judge. */
  api?: string;
  served: Served;
  /** The back ends that answered the parent run's earlier child runs. */
  earlier?: Served[];
  root: string | null;
  /** The day on which the endpoint means to stop serving the model. */
  shutdownDate?: string;
  /** The service tier that the account gets, if not the standard one. Calls reserve its price. */
  serviceTier?: string;
  adaptations: Adaptations;
}

/** A range of one benchmark's tasks, with all their repeats. */
export interface Shard {
  id: string;
  benchmark: string;
  firstTask: number;
  taskCount: number;
}

/** A run's latest stop. An automatic retry that saves nothing does not count as a new stop. */
export interface Stop extends Pick<RunState, 'status' | 'cause'> {
  since: number;
  /** When a person last asked for the run. Automatic tries leave it as it is. */
  askedAt: number;
  /** Samples, turns and verdicts saved by then. */
  saved: number;
  wastedTries: number;
  /** Alerts that the run has raised in all. */
  alerts: number;
}

/** The wait that a run's workflow was last told of. */
export interface ShownWait {
  text: string | null;
  since: number;
  /** When each recent kind of wait was last seen. */
  lastSeen: Record<string, number>;
}
