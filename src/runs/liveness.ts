import type { RunSummary } from './result-types.ts';
import type { RunState } from './types.ts';

export const PAUSED_ON_REQUEST: RunState = { status: 'paused', cause: 'requested', reason: 'Paused on request.' };

export const INTERRUPTED =
  'The run was interrupted, and nothing is sent until it is resumed or `agent0 up` is started.';

/** A run that nobody serves is not running, whatever was last written about it. */
export function asSeenWithNoWorker(summary: RunSummary): RunSummary {
  return summary.status === 'running'
    ? { ...summary, status: 'paused', reason: INTERRUPTED, waitingFor: null }
    : summary;
}
