import {
  CancellationScope,
  CancelledFailure,
  condition,
  ContinueAsNew,
  continueAsNew,
  defineSignal,
  isCancellation,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Report } from '../activities/runs.ts';
import type { ResumeOptions } from '../core/temporal-names.ts';
import type { RunSummary } from '../core/types/results.ts';
import type { Limits, RunState } from '../core/types/run.ts';
import { abandonCalls, acknowledge, endChildren, noteIgnored, report } from './activities.ts';
import { alertFor, raise } from './alert.ts';
import { Control } from './control.ts';
import { type DesiredState, expiryOf, type Paused, type Request } from './desired-state.ts';
import { failure, rootCause } from './failures.ts';
import { upgradeCarried } from './first-release.ts';
import type { Outcome } from './next-state.ts';
import { RunProgress } from './progress.ts';

const LONGEST_HISTORY = 6000;

/** What one execution hands to the next when its history has grown long, or after the reset of a child. */
export interface Carried {
  desired: DesiredState;
  deadlineAt: number | null;
  /** The execution that handed over in mid-work, and whose children may still be running. */
  interrupted?: string;
}

export interface Steps {
  /** Checks the input, and creates the run in the store unless it is there. */
  prepare: (runId: string) => Promise<void>;
  /** Does what is missing, under `run.supervise`, and returns what the run should do next. */
  work: (run: DurableRun, request: Request) => Promise<DesiredState>;
  /** Ends whatever would go on outside Temporal, before the run closes unfinished. */
  windUp?: (runId: string) => Promise<void>;
}

interface Supervised<Result> {
  /** From the activity that stored the run as running. */
  begun: Report;
  request: Request;
  deadlineAt: number | null;
  task: () => Promise<Result>;
  /** Whether the task must start over to serve a resume that comes while it runs. */
  restartsFor: (request: Request, limits: Limits) => boolean;
}

/** The workflow of every job: it works, waits while paused or incomplete, takes commands and keeps a deadline. */
export function runDurably(carried: Carried | undefined, steps: Steps): Promise<RunSummary> {
  const run = new DurableRun(
    carried && workflowInfo().continuedFromExecutionRunId ? upgradeCarried(carried) : undefined,
  );
  // Cancellation only changes the desired state, so that the run can stop its children and record why.
  return CancellationScope.nonCancellable(() => Promise.race([run.untilClosed(steps), run.restartWhenTold()]));
}

export class DurableRun {
  readonly id = workflowInfo().workflowId;
  readonly progress = new RunProgress();
  private readonly control: Control;
  private deadlineAt: number | null;
  private isPrepared: boolean;
  private readonly interrupted: string | undefined;
  /** The version of the desired state that the run is acting on. */
  private followedVersion = 0;

  constructor(carried: Carried | undefined) {
    this.control = new Control(carried?.desired, {
      objectionTo: (shard) => this.progress.objectionTo(shard),
      onIgnored: (objection) => {
        this.progress.showIgnored(objection);
        noteIgnored({ runId: this.id, objection }).catch(() => {});
      },
    });
    this.isPrepared = carried !== undefined;
    this.deadlineAt = carried?.deadlineAt ?? null;
    this.interrupted = carried?.interrupted;
  }

  /** A child that was reset may never answer its parent, so the run starts again without waiting for its children. */
  async restartWhenTold(): Promise<never> {
    const retry = await new Promise<string | false>((resolve) => {
      const restart = (options?: ResumeOptions): void => {
        if (this.isPrepared) resolve(typeof options?.shard === 'string' && options.shard);
      };
      const description = 'Sent after the reset of a shard or a child run, not by people';
      setHandler(defineSignal<[ResumeOptions?]>('restart'), restart, { description });
    });
    const { desired } = this.control;
    return this.handOver({
      desired: desired.kind === 'running' ? { kind: 'running', request: { ...desired.request, retry } } : desired,
      interrupted: workflowInfo().runId,
    });
  }

  async untilClosed(steps: Steps): Promise<RunSummary> {
    const state = await this.followDesiredState(steps).catch(async (error: unknown) => {
      if (error instanceof ContinueAsNew) throw error;
      const { message, type } = rootCause(error);
      // Input that was refused must not touch the stored run of the same id.
      if (this.isPrepared) await steps.windUp?.(this.id);
      if (this.isPrepared) await this.record({ status: 'failed', reason: message });
      await this.control.answerUpdates(failure(message, type));
      throw failure(message, type);
    });
    if (state.status !== 'completed') await steps.windUp?.(this.id);
    const { summary } = await this.record(state);
    await this.control.answerUpdates();
    if (summary.status === 'cancelled') throw new CancelledFailure('Cancelled. What was saved is kept.');
    return summary;
  }

  /** Runs the task until it ends, a command needs it stopped, the deadline passes or the history is long. */
  async supervise<Result>({ begun, task, restartsFor, ...given }: Supervised<Result>): Promise<Outcome<Result>> {
    const { control } = this;
    control.storedVersion = this.followedVersion;
    this.progress.show(begun);
    this.deadlineAt = given.deadlineAt;

    const scope = new CancellationScope();
    let isOver = false;
    const working = scope.run(task).finally(() => (isOver = true));
    working.catch(() => {}); // awaited below
    let resume: Request | undefined;
    for (;;) {
      await this.untilOrDeadline(() => isOver || this.hasNewCommand || historyIsLong());
      const { desired, version } = control;
      if (!this.hasNewCommand || desired.kind !== 'running') break;
      const limits = await acknowledge({ runId: this.id, askedAt: desired.request.askedAt });
      control.storedVersion = version;
      this.deadlineAt = limits.deadlineAt;
      if (restartsFor(desired.request, limits)) break;
      this.followedVersion = version;
      resume = desired.request;
    }

    const stoppedEarly = !isOver;
    scope.cancel();
    const hasWaitedEnough = (): boolean => isOver || control.desired.kind === 'closed';
    while (!hasWaitedEnough()) await this.untilOrDeadline(hasWaitedEnough);
    // A parent pauses by cancelling its child run, so a child run keeps its calls in flight.
    if (!isOver && !begun.isChildRun) await abandonCalls(this.id);
    const ending = await working.catch((error: unknown) => (isCancellation(error) ? undefined : Promise.reject(error)));
    return { ending, request: resume ?? given.request, wasResumed: resume !== undefined, stoppedEarly };
  }

  private get hasNewCommand(): boolean {
    return this.control.version > this.followedVersion;
  }

  /** Returns the state to close in. */
  private async followDesiredState({ prepare, work }: Steps): Promise<RunState> {
    const { control } = this;
    if (!this.isPrepared) await prepare(this.id);
    this.isPrepared = true;
    if (this.interrupted) await endChildren({ workflowId: this.id, execution: this.interrupted });
    for (;;) {
      const { desired, version } = control;
      this.followedVersion = version;
      if (desired.kind === 'closed') return desired.state;
      if (historyIsLong()) {
        await this.handOver({ desired });
      } else if (desired.kind === 'paused') {
        await this.stayPaused(desired);
      } else {
        this.progress.forgetWait();
        // A command that came meanwhile outranks the work's own decision, unless the work is finished.
        const next = await work(this, desired.request);
        if (next.kind === 'closed' || !this.hasNewCommand) control.set(next);
      }
    }
  }

  private async handOver(carried: Omit<Carried, 'deadlineAt'>): Promise<never> {
    await this.control.answerUpdates();
    return continueAsNew({ forDisplay: this.progress.display }, { ...carried, deadlineAt: this.deadlineAt });
  }

  private async stayPaused(paused: Paused): Promise<void> {
    const { isChildRun, state = paused.state } = await this.record(paused.state, paused.called);
    // A child run closes. Its parent waits for `resume`.
    if (isChildRun) return this.control.set({ kind: 'closed', state });
    // The stored state differs when the run has stopped trying again by itself.
    if (!this.hasNewCommand) this.control.desired = { ...paused, state };
    await this.untilOrDeadline(() => this.hasNewCommand, { ...paused, state });
  }

  private async record(state: RunState, called?: boolean): Promise<Report> {
    const { version, askedAt } = this.control;
    const recorded = await report({ runId: this.id, state, askedAt, called });
    this.control.storedVersion = version;
    this.progress.show(recorded);
    const alert = recorded.alerts && alertFor(recorded.summary, state.cause);
    if (alert) await raise(alert);
    return recorded;
  }

  /** Waits for the condition, or closes the run at its deadline. A command that arrives with the deadline wins. */
  private async untilOrDeadline(isMet: () => boolean, paused?: Paused): Promise<void> {
    const { version } = this.control;
    const expiry = expiryOf(this.deadlineAt, paused);
    if (!expiry) return condition(isMet);
    const summary = paused ? `The run is ${paused.state.status}, and takes commands: see User Metadata` : 'Deadline';
    const inTime = await condition(isMet, Math.max(1, expiry.at - Date.now()), { summary });
    if (!inTime && this.control.version === version) this.control.set({ kind: 'closed', state: expiry.state });
  }
}

function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONGEST_HISTORY;
}
