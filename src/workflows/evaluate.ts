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
import { abandonCalls, acknowledge, beginPass, preflight, preflightSandbox, prepareRun, report } from './activities.ts';
import { alertFor, raise } from './alert.ts';
import { Board } from './board.ts';
import { Control, type Request, type Wish } from './control.ts';
import { failure, rootCause } from './failures.ts';
import { type Ending, keepTrying } from './keep-trying.ts';
import { rollOut } from './rollout.ts';

const LONGEST_HISTORY = 6000;

/** With no deadline of its own, a run may work for as long as it takes, and stand still for a day. */
const LONGEST_REST_MS = 24 * 3_600_000;

type Work = Extract<Wish, { kind: 'work' }>;
type Rest = Extract<Wish, { kind: 'rest' }>;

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
        await (wish.kind === 'work' ? this.work(wish) : this.rest(wish));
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
  private async work(first: Work): Promise<void> {
    const { runId, control } = this;
    const pass = await beginPass({ runId, askedAt: first.request.askedAt, retry: first.request.retry });
    this.board.show(pass);
    this.deadlineAt = pass.limits.deadlineAt;

    const scope = new CancellationScope();
    let over = false;
    const working = scope.run(() => this.preflightAndRollOut(pass, first.request)).finally(() => (over = true));
    working.catch(() => {}); // awaited below
    let wish = first;
    for (;;) {
      await this.untilOrDeadline(() => over || control.wish !== wish || historyIsLong());
      const newer = control.wish;
      if (newer === wish || newer.kind !== 'work' || !(await this.passAlreadyDoes(pass, newer.request))) break;
      wish = newer;
    }
    const stoppedEarly = !over;
    scope.cancel();
    while (!over && control.wish.kind !== 'close')
      await this.untilOrDeadline(() => over || control.wish.kind === 'close');
    if (!over) await abandonCalls(runId);
    const ending = await working.catch((error: unknown) => (isCancellation(error) ? undefined : Promise.reject(error)));

    const { summary } = await report({ runId });
    const { done, failed, total } = summary.shards;
    const missing = summary.results.reduce((sum, result) => sum + result.missing, 0);
    if (done === total && missing === 0) return control.close({ status: 'completed' });
    if (control.wish !== wish) return;
    if (ending?.kind === 'pause') {
      // A resume that came during the pass may have answered what paused it.
      if (wish === first) control.rest({ status: 'paused', cause: ending.cause, reason: ending.reason });
    } else if (ending?.kind === 'gave-up') {
      control.rest({ status: 'incomplete', reason: ending.reason });
    } else if (!stoppedEarly && done + failed === total) {
      control.rest({
        status: 'incomplete',
        reason: `${failed} of ${total} shards failed.${missing > 0 ? ` Samples missing: ${missing}.` : ''}`,
      });
    } else {
      control.wish = {
        kind: 'work',
        request: { askedAt: wish.request.askedAt, retry: false, acceptModelChange: false },
      };
    }
  }

  /** Starting a new pass means waiting for the slowest call in flight, so it is done only for a reason. */
  private async passAlreadyDoes({ limits }: Pass, { askedAt, acceptModelChange }: Request): Promise<boolean> {
    const now = await acknowledge({ runId: this.runId, askedAt });
    this.deadlineAt = now.deadlineAt;
    return JSON.stringify(now) === JSON.stringify(limits) && !acceptModelChange && this.board.isUntroubled;
  }

  private async preflightAndRollOut(pass: Pass, { acceptModelChange }: Request): Promise<Ending> {
    const { runId, board } = this;
    if (pass.shards.length === 0) return { kind: 'done' };
    const checks = [
      pass.usesTool && (() => preflightSandbox(runId)),
      () => preflight({ runId, role: 'model', acceptModelChange }),
      pass.judged && (() => preflight({ runId, role: 'judge', acceptModelChange })),
    ];
    for (const round of checks.filter((check) => check !== false)) {
      const checked = await keepTrying({
        round,
        retryForMs: pass.limits.retryForMs,
        onWait: (waitingFor) => board.update({ shard: 'preflight', waitingFor }),
      });
      board.shardClosed('preflight');
      if (checked.kind !== 'done') return checked;
    }
    return rollOut(runId, pass, board);
  }

  private async rest(wish: Rest): Promise<void> {
    await this.record(wish.state);
    await this.untilOrDeadline(() => this.control.wish !== wish, wish);
  }

  private async record(state: RunState): Promise<RunSummary> {
    const recorded = await report({ runId: this.runId, state, askedAt: this.control.askedAt });
    this.board.show(recorded);
    const alert =
      recorded.alerts && alertFor(recorded.summary, state.cause === 'requested' || state.cause === 'interrupted');
    if (alert) await raise(alert);
    return recorded.summary;
  }

  /** Waits for the condition, or closes the run at its deadline. A signal that arrives with the deadline wins. */
  private async untilOrDeadline(met: () => boolean, rest?: Rest): Promise<void> {
    const { wish } = this.control;
    const deadline = this.deadlineAt ?? (rest && rest.since + LONGEST_REST_MS);
    if (deadline === undefined) return condition(met);
    const inTime = await condition(met, Math.max(1, deadline - Date.now()), { summary: 'Deadline' });
    if (inTime || this.control.wish !== wish) return;
    this.control.close({
      status: 'incomplete',
      reason: rest ? `${rest.state.reason} Then its deadline passed.` : 'The deadline passed.',
    });
  }
}

function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONGEST_HISTORY;
}
