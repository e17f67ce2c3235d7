import type { EndpointReference, TokenField } from '../config/endpoints.ts';
import type { Price } from '../models/prices.ts';
import type { Sampling, Served } from '../models/types.ts';

export type RunStatus = 'running' | 'paused' | 'completed' | 'incomplete' | 'cancelled' | 'failed';

export type PauseCause = 'requested' | 'interrupted' | 'budget' | 'billing' | 'key' | 'settings' | 'model-changed';

export interface RunState {
  status: RunStatus;
  reason?: string;
  cause?: PauseCause;
}

export interface BenchmarkSettings {
  name: string;
  /** The hash of the tasks, under which the store holds them. */
  dataset: string;
  fileSha256: string;
  /** The pinned URL, if the file is the pinned one. */
  source: string | null;
  tasks: number;
  totalTasks: number;
  repeats: number;
  /** `{question}` stands for the task. */
  template: string;
  stop: string[];
  sampling: Sampling;
}

/** Everything that can change a result. It is fixed when the run is created. */
export interface RunSettings {
  suite: string | null;
  model: string;
  /** Null for a local model. */
  endpoint: EndpointReference | null;
  api: 'chat' | 'completions';
  systemPrompt: string | null;
  /** Sampling settings that the user gave. The preflight may adapt only the others. */
  chosen: (keyof Sampling)[];
  benchmarks: BenchmarkSettings[];
}

/** What may change from one start of a run to the next. */
export interface Limits {
  concurrency: number;
  budgetUsd: number | null;
  price: Price | null;
  deadlineAt: number | null;
  retryForMs: number;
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
  maxTokens?: number;
}

export interface PreflightRecord {
  baseUrl: string | null;
  served: Served;
  root: string | null;
  adaptations: Adaptations;
}

/** A range of one benchmark's tasks, with all their repeats. */
export interface Shard {
  id: string;
  benchmark: string;
  firstTask: number;
  taskCount: number;
}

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
