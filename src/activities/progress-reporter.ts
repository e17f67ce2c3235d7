import type { RoundEnd } from '../core/round-end.ts';
import type { ShardUpdate } from '../core/temporal-names.ts';
import { waitReason } from '../engine/rollout/retry-state.ts';
import type { Presence } from '../engine/workers/presence.ts';
import type { Store } from '../store/store.ts';
import type { Attempt } from './attempt.ts';

const TICK_MS = 1000;

/** Every signal adds to the run's history, so progress is signalled rarely. */
const SIGNAL_GAP_MS = { least: 5000, forSmallSteps: 120_000 };

interface Subject {
  store: Store;
  presence: Presence;
  runId: string;
  holder: string;
  attempt: Attempt;
  /** Aborted when the run drops its calls in flight. */
  drop: AbortController;
}

interface Reading {
  saved?: number;
  total?: number;
  inFlight?: number;
  waitingFor: string | null;
}

/** Shows what a model activity is doing. Its run's workflow hears of progress from here, and of waits by `announceWaits`. */
export class ProgressReporter {
  private read = (): Reading => ({ waitingFor: null });
  private stored: string | null | undefined;
  private signalled = { at: Date.now() - SIGNAL_GAP_MS.least / 2, saved: 0 };
  private closed = false;
  private readonly timer = setInterval(() => void this.tick().catch(this.ignore), TICK_MS);
  private readonly subject: Subject;

  constructor(subject: Subject) {
    this.subject = subject;
  }

  watch(read: () => Reading): void {
    this.read = read;
  }

  readonly setWait = (waitingFor: string | null): void => this.watch(() => ({ waitingFor }));

  allStarted(): void {
    if (!this.closed) this.signal({ allStarted: true });
  }

  /** Stores what the workflow will wait for next, if anything. */
  async close(end: RoundEnd | undefined): Promise<void> {
    this.closed = true;
    clearInterval(this.timer);
    const { store, runId, holder } = this.subject;
    await store.notes.setWait(runId, holder, end ? waitReason(end, Date.now()) : null).catch(this.ignore);
  }

  private async tick(): Promise<void> {
    const { store, runId, holder, attempt, drop } = this.subject;
    const reading = this.read();
    const { saved = 0, total = 0, waitingFor } = reading;
    attempt.details = reading;

    const last = this.signalled;
    const gap = Date.now() - last.at;
    const bigStep = saved - last.saved >= Math.max(1, total / 10);
    if (saved !== last.saved && gap >= (bigStep ? SIGNAL_GAP_MS.least : SIGNAL_GAP_MS.forSmallSteps)) {
      this.signalled = { at: Date.now(), saved };
      this.signal({});
    }

    if (waitingFor !== this.stored) await store.notes.setWait(runId, holder, waitingFor);
    this.stored = waitingFor;
    if ((await store.runs.get(runId)).abandoned) drop.abort();
  }

  private signal(update: Omit<ShardUpdate, 'shard'>): void {
    const { store, presence, runId, holder, attempt } = this.subject;
    const send = async (): Promise<void> => {
      const { saved } = await store.runs.get(runId);
      const message: ShardUpdate = {
        shard: holder,
        runSaved: saved,
        workers: await presence.modelWorkers(),
        ...update,
      };
      await attempt.context.client.workflow.getHandle(runId).signal('shardUpdate', message);
    };
    send().catch(this.ignore);
  }

  /** A failure to report progress must not stop the calls. */
  private readonly ignore = (error: unknown): void =>
    this.subject.attempt.context.log.debug('Progress was not reported', { error });
}
