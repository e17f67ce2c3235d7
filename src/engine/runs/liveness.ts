import type { RunSummary } from '../../core/types/results.ts';
import type { RunState } from '../../core/types/run.ts';

export const PAUSED_ON_REQUEST: RunState = { status: 'paused', cause: 'requested', reason: 'Paused on request.' };

export const INTERRUPTED =
  'The run was interrupted, and nothing is sent until it is resumed or `agent0 up` is started.';

export const GOES_ON_AFTER_OUTAGE = 'Under `agent0 up` the run goes on by itself when the outage ends.';

const FROM_OUTSIDE = 'Its workflow ended from outside';

export function endedFromOutside(how: string): RunState & { reason: string } {
  return { status: 'incomplete', cause: 'outside', reason: `${FROM_OUTSIDE} (${how}). What was saved is kept.` };
}

/** Whether a failed shard was stopped by a person, and not by its samples. */
export function wasEndedFromOutside({ error }: { error: string | null }): boolean {
  return error?.startsWith(FROM_OUTSIDE) ?? false;
}

/** A run with no worker is shown as paused, even if the store says that it is running. */
export function asSeenWithNoWorker(summary: RunSummary): RunSummary {
  return summary.status === 'running'
    ? { ...summary, status: 'paused', reason: INTERRUPTED, waitingFor: null }
    : summary;
}
