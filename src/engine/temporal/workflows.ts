import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { SEARCH_ATTRIBUTES, TASK_QUEUES } from '../../core/temporal-names.ts';
import type { RunDisplay, StoredRunInput } from '../../core/types/display.ts';
import type { Run } from '../../store/runs.ts';

/** PARENT_CLOSE_POLICY_ABANDON in Temporal's API. Alerts have it. */
const OUTLIVES_ITS_PARENT = 2;

/** Starts a stored run again. The deadline is repeated, because a workflow drops a stored one that has just passed. */
export function startOptionsOf(
  { id, limits }: Run,
  forDisplay: RunDisplay,
): { workflowId: string; taskQueue: string; args: [StoredRunInput] } {
  const deadline = limits.deadlineAt === null ? undefined : `${Math.max(1, limits.deadlineAt - Date.now())}ms`;
  return { workflowId: id, taskQueue: TASK_QUEUES.control, args: [{ forDisplay, deadline }] };
}

async function unlessGone<Result>(request: () => Promise<Result>): Promise<Result | undefined> {
  const { WorkflowNotFoundError } = await import('@temporalio/client');
  return request().catch((error: unknown) =>
    error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error),
  );
}

export function describeWorkflow(
  client: Client,
  id: string,
  execution?: string,
): Promise<WorkflowExecutionDescription | undefined> {
  return unlessGone(() => client.workflow.getHandle(id, execution).describe());
}

/** Temporal's name for the status, or DELETED if it has no such workflow. */
export async function workflowStatusOf(client: Client, runId: string): Promise<string> {
  return (await describeWorkflow(client, runId))?.status.name ?? 'DELETED';
}

/**
 * For a run whose status changed while it had no open workflow. Temporal cannot change the search attributes of a
 * closed execution, so a short one of the same id shows the new status.
 */
export async function showStoredStatus(
  client: Client,
  { id: runId, status }: Run,
  forDisplay: RunDisplay,
): Promise<void> {
  const last = await describeWorkflow(client, runId);
  if (!last || last.status.name === 'RUNNING') return;
  if (last.typedSearchAttributes.get(SEARCH_ATTRIBUTES.status) === status) return;
  await client.workflow.start('storedStatus', {
    workflowId: runId,
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue: TASK_QUEUES.control,
    args: [{ forDisplay }],
  });
}

/** Terminates what a closed execution has left running. After a reset, Temporal leaves its children alone. */
export async function endChildren(client: Client, id: string, execution: string): Promise<void> {
  const children = (await describeWorkflow(client, id, execution))?.raw.pendingChildren ?? [];
  for (const { workflowId, runId: firstExecution, parentClosePolicy } of children) {
    const child = Number(parentClosePolicy) !== OUTLIVES_ITS_PARENT && (await describeWorkflow(client, workflowId!));
    if (!child || (firstExecution && child.raw.workflowExecutionInfo?.firstRunId !== firstExecution)) continue;
    await unlessGone(() => client.workflow.getHandle(child.workflowId, child.runId).terminate(`${id} starts again`));
    await endChildren(client, child.workflowId, child.runId);
  }
}
