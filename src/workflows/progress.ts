import {
  defineQuery,
  defineSignal,
  patched,
  setCurrentDetails,
  setHandler,
  upsertMemo,
  upsertSearchAttributes,
} from '@temporalio/workflow';
import type { Report } from '../activities/runs.ts';
import { SEARCH_ATTRIBUTES, type ShardUpdate, STAGE } from '../core/temporal-names.ts';
import type { RunDisplay } from '../core/types/display.ts';
import type { RunSummary } from '../core/types/results.ts';
import { objectionToRetry } from '../engine/runs/sharding.ts';
import { detailsOf, memoOf } from './details.ts';

const FAILED_SHARDS_SHOWN = 20;

/** What Temporal's SQL visibility stores can hold. A model's name may be a long path. */
const LONGEST_KEYWORD = 255;

/** The answer to the `progress` query. Scores are those of the last pause or start; the store has newer ones. */
export type ProgressAnswer = RunSummary | { status: 'running'; waitingFor: string };

/** What a run shows of itself: the `progress` query, its details and memo in the web UI, and its search attributes. */
export class RunProgress {
  workers = 1;
  display: RunDisplay | undefined;
  private summary: RunSummary | undefined;
  private indexedStatus: string | undefined;
  private retryable: string[] | undefined;
  private ignored: string | undefined;
  private storedWait: string | null = null;
  private readonly memo = new Map<string, string>();
  private readonly waits = new Map<string, string>();
  private readonly startedAll = new Set<string>();

  constructor() {
    setHandler(
      defineQuery<ProgressAnswer>('progress'),
      () => this.summary ?? { status: 'running', waitingFor: 'its tasks to be loaded' },
      { description: 'Status, counts, failed shards and what the run is waiting for' },
    );
    setHandler(defineSignal<[ShardUpdate?]>('shardUpdate'), (update) => update && this.update(update), {
      description: 'Sent by shards, not by people',
    });
    const showWait = (wait: unknown): void => {
      this.storedWait = typeof wait === 'string' ? wait : null;
      this.render();
    };
    setHandler(defineSignal<[unknown]>('waitingFor'), showWait, { description: 'Sent by workers, not by people' });
  }

  show({ summary, searchable, display, retryable }: Report): void {
    this.summary = summary;
    this.display = display;
    this.retryable = retryable;
    this.ignored = undefined;
    this.waits.clear();
    this.render();
    if (display && patched('has-a-memo')) this.updateMemo(memoOf(summary, display));
    if (!searchable || this.indexedStatus === summary.status) return;
    this.indexedStatus = summary.status;
    upsertSearchAttributes([
      { key: SEARCH_ATTRIBUTES.model, value: summary.model.slice(-LONGEST_KEYWORD) },
      { key: SEARCH_ATTRIBUTES.benchmark, value: summary.results.map(({ benchmark }) => benchmark) },
      { key: SEARCH_ATTRIBUTES.status, value: summary.status },
    ]);
  }

  update({ shard, runSaved = 0, workers, waitingFor, allStarted }: ShardUpdate): void {
    if (!this.summary) return;
    this.summary.progress.saved = Math.max(this.summary.progress.saved, Number(runSaved) || 0);
    this.workers = Number(workers) || this.workers;
    if (allStarted) this.startedAll.add(shard);
    if (typeof waitingFor === 'string') this.waits.set(shard, waitingFor);
    else this.waits.delete(shard);
    this.render();
  }

  get hasFailedOrWaitingShards(): boolean {
    return this.waits.size > 0 || this.summary?.shards.failed !== 0;
  }

  hasStartedAll(shard: string): boolean {
    return this.startedAll.has(shard);
  }

  shardDone(): void {
    this.summary!.shards.done++;
  }

  shardFailed(shard: string, error: string): void {
    const { shards, failedShards } = this.summary!;
    shards.failed++;
    if (failedShards.length < FAILED_SHARDS_SHOWN) failedShards.push({ shard, error });
  }

  shardClosed(shard: string): void {
    this.startedAll.delete(shard);
    this.update({ shard });
  }

  /** Whatever the store said was waited for is void once a pass begins. */
  forgetWait(): void {
    this.storedWait = null;
  }

  objectionTo(shard: string): string | undefined {
    return this.retryable && objectionToRetry(shard, this.summary!.runId, this.retryable);
  }

  showIgnored(objection: string): void {
    this.ignored = objection;
    this.render();
  }

  /** The memo is part of history, so only the fields that have changed are sent. */
  private updateMemo(memo: Record<string, unknown>): void {
    const changed = Object.entries(memo).filter(([key, value]) => JSON.stringify(value) !== this.memo.get(key));
    for (const [key, value] of changed) this.memo.set(key, JSON.stringify(value));
    if (changed.length > 0) upsertMemo(Object.fromEntries(changed));
  }

  private render(): void {
    const { summary } = this;
    if (!summary) return;
    summary.waitingFor = summary.status === 'running' ? (this.storedWait ?? this.waits.get(STAGE) ?? null) : null;
    setCurrentDetails(detailsOf(summary, this.display, this.ignored));
  }
}
