import { executeChild, isCancellation } from '@temporalio/workflow';
import type { RunSummary } from '../runs/result-types.ts';
import { awaitPermission, createFiring } from './activities.ts';
import { raise } from './alert.ts';
import { evaluate } from './evaluate.ts';
import { failure, rootCause } from './failures.ts';

/**
 * One firing of a schedule. Temporal names a firing after the time when it was due, which for a machine that was
 * off is long ago, so the run is a child that is named after the time when it really starts.
 */
export async function scheduledEvaluation(name: string): Promise<RunSummary> {
  await awaitPermission(name);
  const runId = `${name}-${new Date().toISOString().replace(/[-:.]/g, '')}`;
  try {
    await createFiring({ name, runId });
    return await executeChild(evaluate, { workflowId: runId, args: [{}] });
  } catch (error) {
    if (isCancellation(error)) throw error;
    const { message, type } = rootCause(error);
    await raise({ event: 'failed', runId, detail: message });
    throw failure(message, type);
  }
}
