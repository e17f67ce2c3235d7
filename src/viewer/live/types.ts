// What the server tells the live parts. Figures are already in words, so that the browser needs no more code.
import type { RunStatus } from '../../core/types/run.ts';

export interface ScoreLine {
  name: string;
  figure: string;
  /** What a reader must know of the figure, such as that it is partial. */
  notes: string[];
}

export interface RunRow {
  id: string;
  /** The command that starts its job. */
  job: string;
  status: RunStatus;
  /** The store says that it is running, but no worker is there. */
  hasNoWorker: boolean;
  /** What its gate found, unless it passed. */
  gate: 'regressed' | 'not checked' | null;
  model: string;
  scores: ScoreLine[];
  saved: number;
  total: number;
  cost: string;
  waitingFor: string | null;
  reason: string | null;
  schedule: string | null;
  started: string;
}

export const FILTERS = ['status', 'job', 'model', 'benchmark', 'schedule'] as const;

export type ListQuery = Partial<Record<(typeof FILTERS)[number] | 'search' | 'parent' | 'page', string>>;

export interface RunListing {
  rows: RunRow[];
  /** How many runs there are, and how many of them pass the filters. */
  all: number;
  matching: number;
  page: number;
  pages: number;
  /** The values that each filter can take. */
  choices: Record<(typeof FILTERS)[number], string[]>;
  /** Runs that would go on if a worker were there. */
  withNoWorker: number;
}

export type ActionName = 'pause' | 'resume' | 'retry' | 'cancel';

/** The last action on a run, while it is under way or if it failed. */
export interface ActionState {
  name: ActionName;
  waitingFor?: string;
  error?: string;
}

export interface RunProgress extends RunRow {
  parent: string | null;
  /** The stored run that its gate compared it with. */
  baseline: string | null;
  /** It changes whenever the run's results may have. */
  version: string;
  facts: Record<string, string>;
  shards: { id: string; state: 'pending' | 'done' | 'failed' }[];
  failedShards: { shard: string; error: string; temporalUrl?: string }[];
  /** The newest child runs, and how many there are in all. */
  children: { count: number; newest: Pick<RunRow, 'id' | 'status' | 'saved' | 'total'>[] };
  actions: ActionName[];
  retriesShards: boolean;
  /** What must change before the run can go on. */
  needs: 'budget' | 'model-change' | null;
  action: ActionState | null;
  temporalUrl?: string;
}
