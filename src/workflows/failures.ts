import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  ChildWorkflowFailure,
  TerminatedFailure,
} from '@temporalio/workflow';

/** The type of failure with which a shard or a child run closes after a reset. */
export const WAS_RESET = 'Reset';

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

/** What a person did to a child workflow, if that is why it ended. To its parent a deletion is a termination. */
export function howStoppedFromOutside(error: unknown): string | undefined {
  if (!(error instanceof ChildWorkflowFailure) || CancellationScope.current().consideredCancelled) return undefined;
  if (error.cause instanceof TerminatedFailure) return 'terminated or deleted';
  if (error.cause instanceof CancelledFailure) return 'cancelled';
  return rootCause(error).type === WAS_RESET ? 'reset' : undefined;
}
