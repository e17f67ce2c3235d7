import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import type { Store } from '../store/store.ts';
import { TASK_QUEUES } from '../workflows/messages.ts';

/** What a worker that serves every run does for those that an on-demand one would not touch. */
export async function resumeInterruptedRuns(store: Store, client: Client): Promise<void> {
  for (const run of await store.runs.list(['paused'])) {
    if (run.pauseCause !== 'interrupted') continue;
    const start = { workflowId: run.id, taskQueue: TASK_QUEUES.control, args: [{}] };
    await client.workflow.signalWithStart('evaluate', { ...start, signal: 'resume', signalArgs: [] });
  }
}

/** A workflow that is terminated from outside has no chance to record it. */
export async function recordVanishedRuns(store: Store, client: Client): Promise<void> {
  for (const { id, askedAt } of await store.runs.list(['running'])) {
    if (askedAt === 0) continue; // registered by a command that is about to start its workflow
    const status = await client.workflow
      .getHandle(id)
      .describe()
      .then(
        (described) => described.status.name,
        (error: unknown) => (error instanceof WorkflowNotFoundError ? 'DELETED' : Promise.reject(error)),
      );
    const now = await store.runs.get(id);
    if (status === 'RUNNING' || now.status !== 'running' || now.askedAt !== askedAt) continue;
    const reason = `Its workflow ended from outside (${status.toLowerCase()}). What was saved is kept.`;
    await store.runs.setState(id, { status: 'incomplete', reason });
  }
}
