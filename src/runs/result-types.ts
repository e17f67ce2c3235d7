import type { Served } from '../models/types.ts';
import type { RunStatus } from './types.ts';

export interface BenchmarkResult {
  benchmark: string;
  tasks: number;
  totalTasks: number;
  subset: boolean;
  repeats: number;
  /** Scored samples: the denominator of `score`. */
  samples: number;
  /** Planned samples with no score, the errored ones among them. */
  missing: number;
  correct: number;
  errored: number;
  truncated: number;
  overflowed: number;
  refused: number;
  noAnswer: number;
  score: number | null;
  ci95: [number, number] | null;
}

export interface Progress {
  saved: number;
  total: number;
}

/** The JSON of `eval` and `status`, and the result of the `evaluate` workflow. It holds no prompt or reply. */
export interface RunSummary {
  runId: string;
  status: RunStatus;
  reason: string | null;
  waitingFor: string | null;
  model: string;
  served: Served[];
  createdAt: string;
  endedAt: string | null;
  progress: Progress;
  shards: { total: number; done: number; failed: number };
  failedShards: { shard: string; error: string }[];
  results: BenchmarkResult[];
  usage: {
    requests: number;
    promptTokens: number;
    completionTokens: number;
    costUsd: number | null;
    /** The most that calls lost in flight may have cost. Tracked under a budget only. */
    unconfirmedUsd: number;
  };
  warnings: string[];
}
