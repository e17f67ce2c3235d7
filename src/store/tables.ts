import type { Generated, Kysely } from 'kysely';
import type { Outcome, Reply } from '../core/types/model.ts';
import type { ModelRole, PauseCause, RunStatus, Shard } from '../core/types/run.ts';
import type { SandboxHost } from '../core/types/sandbox-host.ts';
import type { Task } from '../core/types/task.ts';

/** An episode is one try at one task. Its key says nothing of shards or workers. */
export interface EpisodeKey {
  runId: string;
  benchmark: string;
  /** The task's rank in its data set. */
  task: number;
  repeat: number;
}

type Flag = 0 | 1;
type Json = string;

export interface Tables {
  format: { version: number };
  datasets: { hash: string; name: string; fileSha256: string; taskCount: number };
  tasks: Pick<Task, 'id' | 'question' | 'answer'> & { dataset: string; rank: number; position: number; metadata: Json };
  /** A batch of tasks, without their texts. `labels` pairs each set of labels with the ranks that have it. */
  taskOutlines: {
    dataset: string;
    batch: string;
    mostTurns: number;
    hasImages: Flag;
    expectsCalls: Flag;
    labels: Json;
    ranks: Json;
    ids: Json;
  };
  sandboxHosts: SandboxHost & { seenAt: number };
  sourceRows: { dataset: string; file: string; position: number; json: Json };
  folders: { hash: string; files: Json };
  /** `data` is in base64. */
  images: { hash: string; data: string };
  runs: {
    id: string;
    status: RunStatus;
    reason: string | null;
    pauseCause: PauseCause | null;
    settings: Json;
    limits: Json;
    provenance: Json;
    preflight: Json | null;
    judgePreflight: Json | null;
    userPreflight: Json | null;
    schedule: string | null;
    /** The type of its workflow. */
    job: Generated<string>;
    /** What only that job understands, such as its recipe. */
    jobData: Generated<Json>;
    parent: string | null;
    /** What a child run does for its parent, in that job's words, such as `validation`. */
    stage: string | null;
    gate: Json | null;
    createdAt: number;
    askedAt: number;
    endedAt: number | null;
    /** The store's format when the run was begun. */
    format: Generated<number>;
    abandoned: Generated<Flag>;
    /** Which scores count. `rescore` writes the next revision and keeps the earlier ones. */
    revision: Generated<number>;
    saved: Generated<number>;
    turns: Generated<number>;
    /** Counts the writes of scores, judgements and failures, so that a reader can tell that there was one. */
    changes: Generated<number>;
    requests: Generated<number>;
    promptTokens: Generated<number>;
    completionTokens: Generated<number>;
    costUsd: Generated<number>;
  };
  /** Stage results. */
  milestones: { runId: string; kind: string; iteration: number; step: number; value: Json };
  shards: Shard & {
    runId: string;
    ordinal: number;
    state: Generated<'pending' | 'done' | 'failed'>;
    error: Generated<string | null>;
    lease: Generated<number>;
  };
  /** One row for each finished episode. With turns, it has their totals and the text that is graded. */
  replies: EpisodeKey & {
    outcome: Outcome;
    content: string;
    reasoning: string | null;
    reasoningField: Reply['reasoningField'];
    finishReason: string | null;
    detail: string | null;
    promptTokens: number;
    completionTokens: number;
    costUsd: number | null;
    latencyMs: number;
    servedModel: string | null;
    provider: string | null;
    fingerprint: string | null;
    savedAt: number;
    toolCalls: number;
    toolErrors: number;
    outOfCalls: Flag;
    /** The verdict of a verifier that needed the episode's state. */
    verification: Json | null;
    /** The harness does the same when the model's replies are blank. */
    repliesIgnored: Generated<Flag>;
    /** Set where the task is to call tools. `content` then ends with the same calls, as text. */
    functionCalls: Json | null;
  };
  turns: EpisodeKey & {
    turn: number;
    said: Json;
    /** Null while its programs have yet to run. */
    results: Json | null;
    promptTokens: number;
    completionTokens: number;
    costUsd: number | null;
    latencyMs: number;
    savedAt: number;
  };
  drafts: EpisodeKey & { request: string; received: Json };
  /**
   * The final workspace of an episode that has a test. `unverified` holds the episode until the test gives a result.
   */
  workspaces: EpisodeKey & { hash: string; unverified: Json | null };
  snapshots: { runId: string; hash: string; snapshot: string };
  failures: EpisodeKey & { message: string };
  scores: EpisodeKey & {
    revision: number;
    /** `rule` is the benchmark's own scorer. Then come a `Scorer`'s second opinions, and the run's other scorers. */
    scorer: 'rule' | 'standard' | 'official' | `other:${string}`;
    /** The scorer's version. */
    grader: string;
    /** These two are the reply's. They are copied so that no total has to read the replies. */
    outcome: Outcome;
    completionTokens: number;
    /** One of `KINDS` in scores.ts. */
    kind: number;
    /** 0 unless the kind is `scored`. */
    value: number;
    extracted: string | null;
    reason: string;
  };
  /** One row for each episode that the judge was asked about. The value is null if the judge failed. */
  judgements: EpisodeKey & { value: number | null; explanation: string };
  reservations: { id: string; runId: string; holder: string; usd: number; lost: Generated<Flag> };
  /** `id` is our own, and goes into the batch's metadata. A batch is deleted once its results are collected. */
  providerBatches: {
    runId: string;
    id: string;
    shard: string;
    requests: number;
    reservedUsd: number;
    createdAt: number;
    /** These two are set just before the provider is asked to create it. */
    fileId: string | null;
    sentAt: number | null;
    /** Null until the provider is known to have it. */
    providerId: string | null;
    /** The provider's status and count, when it was last asked. */
    status: string | null;
    finished: Generated<number>;
    cancelAskedAt: number | null;
    /** The last poll that found it at work, and the first that found it ended. A provider's own times may be missing. */
    seenOpenAt: number | null;
    seenEndedAt: number | null;
  };
  /** `usd` is the most that the request can cost. */
  providerBatchRows: EpisodeKey & {
    attempt: number;
    batch: string;
    maxTokens: number;
    usd: number;
    result: Json | null;
  };
  notes: {
    runId: string;
    kind:
      | 'warning'
      | `served-${ModelRole}`
      | 'wait'
      | 'shown-wait'
      | 'adaptation'
      | 'deaths'
      | 'stop'
      | 'namespace'
      | 'first-samples'
      | 'batch-queue';
    key: string;
    text: string;
  };
  workers: { id: string; servesSince: number; callsModels: Flag; seenAt: number };
  /** What each worker is doing on an endpoint. It is `hungry` while it has calls waiting to start. */
  shares: {
    endpoint: string;
    worker: string;
    lane: string;
    hungry: Flag;
    inFlight: number;
    holdUntil: number;
    seenAt: number;
  };
  schedules: {
    name: string;
    definition: Json;
    baseline: string | null;
    paused: Generated<Flag>;
    triggeredAt: Generated<number>;
    createdAt: number;
  };
}

export type Database = Kysely<Tables>;
