import {
  CancellationScope,
  CancelledFailure,
  condition,
  ContinueAsNew,
  continueAsNew,
  isCancellation,
  workflowInfo,
} from '@temporalio/workflow';
import type { Pass } from '../activities/runs.ts';
import type { RunSummary } from '../runs/result-types.ts';
import type { RunState } from '../runs/types.ts';
import { abandonCalls, beginPass, preflight, prepareRun, report } from './activities.ts';
import { alertFor, raise } from './alert.ts';
import { Board } from './board.ts';
import { Control, type Request, type Wish } from './control.ts';
import { failure, rootCause } from './failures.ts';
import { type Ending, keepTrying } from './keep-trying.ts';
import { rollOut } from './rollout.ts';

const LONGEST_HISTORY = 6000;

/** With no deadline of its own, a run may work for as long as it takes, and stand still for a day. */
const LONGEST_REST_MS = 24 * 3_600_000;

/** What one execution hands to the next when its history has grown long. */
interface Carried {
  wish: Wish;
  deadlineAt: number | null;
}

/** Evaluates a model. The workflow id is the run id, and starting it again does only the work that is missing. */
export async function evaluate(input: unknown, carried?: Carried): Promise<RunSummary> {
  const run = new Evaluation(workflowInfo().continuedFromExecutionRunId ? carried : undefined);
  // Cancellation arrives as a wish like any signal, so that the run can stop its shards and record why.
  return CancellationScope.nonCancellable(() => run.untilClosed(input));
}

class Evaluation {
  private readonly runId = workflowInfo().workflowId;
  private readonly board = new Board();
  private readonly control: Control;
  private prepared: boolean;
  private deadlineAt: number | null;

  constructor(carried: Carried | undefined) {
    this.control = new Control(carried?.wish);
    this.prepared = carried !== undefined;
    this.deadlineAt = carried?.deadlineAt ?? null;
  }

  async untilClosed(input: unknown): Promise<RunSummary> {
    const { runId, control } = this;
    try {
      if (!this.prepared) await prepareRun({ runId, input });
      this.prepared = true;
      for (let { wish } = control; wish.kind !== 'close'; { wish } = control) {
        if (historyIsLong()) await continueAsNew<typeof evaluate>({}, { wish, deadlineAt: this.deadlineAt });
        await (wish.kind === 'work' ? this.work(wish, wish.request) : this.rest(wish));
      }
    } catch (error) {
      if (error instanceof ContinueAsNew) throw error;
      const { message, type } = rootCause(error);
      // Input that was refused must not touch the stored run of the same id.
      if (this.prepared) await this.record({ status: 'failed', reason: message });
      throw failure(message, type);
    }
    const summary = await this.record((control.wish as Extract<Wish, { kind: 'close' }>).state);
    if (summary.status === 'cancelled') throw new CancelledFailure('Cancelled. What was saved is kept.');
    return summary;
  }

  /** One pass over the pending shards, until they end, a signal arrives, the deadline passes or history is long. */
  private async work(wish: Wish, request: Request): Promise<void> {
    const { runId, control } = this;
    const pass = await beginPass({ runId, askedAt: request.askedAt, retry: request.retry });
    this.board.show(pass);
    this.deadlineAt = pass.deadlineAt;

    const scope = new CancellationScope();
    let over = false;
    const working = scope.run(() => this.preflightAndRollOut(pass, request)).finally(() => (over = true));
    working.catch(() => {}); // awaited below
    if (!(await this.until(() => over || control.wish !== wish || historyIsLong()))) {
      control.close({ status: 'incomplete', reason: 'The deadline passed.' });
    }
    const stoppedEarly = !over;
    scope.cancel();
    await condition(() => over || control.wish.kind === 'close');
    if (!over) await abandonCalls(runId);
    const ending = await working.catch((error: unknown) => (isCancellation(error) ? undefined : Promise.reject(error)));

    const { summary } = await report({ runId });
    const { done, failed, total } = summary.shards;
    const missing = summary.results.reduce((sum, result) => sum + result.missing, 0);
    if (done === total && missing === 0) return control.close({ status: 'completed' });
    if (control.wish !== wish) return;
    if (ending?.kind === 'pause') return control.rest({ status: 'paused', cause: ending.cause, reason: ending.reason });
    if (ending?.kind === 'gave-up') return control.rest({ status: 'incomplete', reason: ending.reason });
    if (!stoppedEarly && done + failed === total) {
      return control.rest({
        status: 'incomplete',
        reason: `${failed} of ${total} shards failed.${missing > 0 ? ` Samples missing: ${missing}.` : ''}`,
      });
    }
    control.wish = { kind: 'work', request: { askedAt: request.askedAt, retry: false, acceptModelChange: false } };
  }

  private async preflightAndRollOut(pass: Pass, { acceptModelChange }: Request): Promise<Ending> {
    const { runId, board } = this;
    if (pass.shards.length === 0) return { kind: 'done' };
    for (const role of pass.judged ? (['model', 'judge'] as const) : (['model'] as const)) {
      const checked = await keepTrying({
        round: () => preflight({ runId, role, acceptModelChange }),
        retryForMs: pass.retryForMs,
        onWait: (waitingFor) => board.update({ shard: 'preflight', waitingFor }),
      });
      board.shardClosed('preflight');
      if (checked.kind !== 'done') return checked;
    }
    return rollOut(runId, pass, board);
  }

  private async rest(wish: Extract<Wish, { kind: 'rest' }>): Promise<void> {
    await this.record(wish.state);
    if (await this.until(() => this.control.wish !== wish, wish.since + LONGEST_REST_MS)) return;
    this.control.close({ status: 'incomplete', reason: `${wish.state.reason} Then its deadline passed.` });
  }

  private async record(state: RunState): Promise<RunSummary> {
    const recorded = await report({ runId: this.runId, state });
    this.board.show(recorded);
    const alert =
      recorded.alerts && alertFor(recorded.summary, state.cause === 'requested' || state.cause === 'interrupted');
    if (alert) await raise(alert);
    return recorded.summary;
  }

  /** Waits for the condition. False if the deadline came first. */
  private async until(met: () => boolean, fallbackDeadline?: number): Promise<boolean> {
    const deadline = this.deadlineAt ?? fallbackDeadline;
    if (deadline === undefined) return condition(met).then(() => true);
    return condition(met, Math.max(1, deadline - Date.now()), { summary: 'Deadline' });
  }
}

function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONGEST_HISTORY;
}
