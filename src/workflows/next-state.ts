// What a run does after a stretch of work. Pure functions only.
import type { Pass } from '../activities/runs.ts';
import type { RunSummary } from '../core/types/results.ts';
import type { Limits, RunState } from '../core/types/run.ts';
import { GOES_ON_AFTER_OUTAGE, wasEndedFromOutside } from '../engine/runs/liveness.ts';
import { sumOf } from '../stats/sums.ts';
import type { DesiredState, Request } from './desired-state.ts';
import type { Ending } from './keep-trying.ts';

/** How a stretch of work went. */
export interface Outcome<Result> {
  /** Undefined if the work was cancelled. */
  ending: Result | undefined;
  /** The latest request that the work served. */
  request: Request;
  /** A resume came during the work, and may have removed the reason to stop. */
  wasResumed: boolean;
  /** A command, the deadline or a long history cut the work short. */
  stoppedEarly: boolean;
}

/** Follows a pass of `evaluate`. The counts are the store's, which also knows of shards that a scorer failed. */
export function nextState(
  { ending, request, wasResumed, stoppedEarly }: Outcome<Ending>,
  { shards: { done, failed, total }, failedShards, results }: Pick<RunSummary, 'shards' | 'failedShards' | 'results'>,
  now: number,
): DesiredState {
  const paused = (state: RunState, called?: boolean): DesiredState => ({ kind: 'paused', state, since: now, called });
  const missing = sumOf(results, (result) => result.missing);
  if (done === total && missing === 0) return { kind: 'closed', state: { status: 'completed' } };
  if (ending?.kind === 'pause') {
    if (wasResumed) return { kind: 'running', request };
    return paused({ status: 'paused', cause: ending.cause, reason: ending.reason });
  }
  if (ending?.kind === 'gave-up') {
    if (!ending.outage) return paused({ status: 'incomplete', reason: ending.reason });
    const reason = `${ending.reason}. ${GOES_ON_AFTER_OUTAGE}`;
    return paused({ status: 'incomplete', cause: 'outage', reason }, ending.called);
  }
  if (!stoppedEarly && done + failed === total) {
    const reason = `${failed} of ${total} shards failed.${missing > 0 ? ` Samples missing: ${missing}.` : ''}`;
    // A parent run may go on without samples that errored, but not without those that a person stopped.
    return paused({
      status: 'incomplete',
      cause: failedShards.some(wasEndedFromOutside) ? 'outside' : 'errors',
      reason,
    });
  }
  return { kind: 'running', request: { askedAt: request.askedAt, retry: false, acceptModelChange: false } };
}

/** Follows the stages of a job such as `coevolve`, which end with the state that the run should take. */
export function nextStateAfterStages({ ending, request, wasResumed }: Outcome<RunState>, now: number): DesiredState {
  if (ending?.status === 'completed' || ending?.status === 'failed') return { kind: 'closed', state: ending };
  // An earlier resume does not undo a termination.
  const stops = ending && (!wasResumed || ending.cause === 'outside');
  return stops ? { kind: 'paused', state: ending, since: now } : { kind: 'running', request };
}

/** Whether a resume needs a new pass. That means waiting for the slowest call in flight, so it is avoided. */
export function needsNewPass(
  pass: Pick<Pass, 'limits' | 'outageSince'>,
  { acceptModelChange }: Request,
  now: { limits: Limits; hasFailedOrWaitingShards: boolean },
): boolean {
  const onlyProbes = pass.outageSince !== undefined; // a person who asks gets the whole --retry-for
  const limitsChanged = JSON.stringify(now.limits) !== JSON.stringify(pass.limits);
  return onlyProbes || limitsChanged || acceptModelChange || now.hasFailedOrWaitingShards;
}
