import { ApplicationFailure } from '@temporalio/workflow';

/** A failure that shows as its message alone. A plain Error would make Temporal retry the workflow task for ever. */
export function failure(message: string, type: string): ApplicationFailure {
  return Object.assign(ApplicationFailure.nonRetryable(message, type), { stack: '' });
}

/** What lies under Temporal's "Activity task failed" and "Child Workflow execution failed". */
export function rootCause(error: unknown): { message: string; type: string } {
  let root = error;
  while (root instanceof Error && !(root instanceof ApplicationFailure) && root.cause) root = root.cause;
  const type = (root instanceof ApplicationFailure && root.type) || 'Error';
  return { message: root instanceof Error ? root.message : String(root), type };
}
