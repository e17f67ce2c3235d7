import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { messageOf } from '../errors.ts';
import { jobOf } from '../runs/jobs.ts';
import type { Store } from '../store/store.ts';
import { CHECK_IN_MS } from '../store/workers.ts';
import { TASK_QUEUES } from '../workflows/messages.ts';
import { log } from './logs.ts';
import type { Presence } from './presence.ts';

const START_WITHIN_MS = 120_000;

/** Starts a worker's recurring chores. */
export function keepHouse(store: Store, client: Client, presence: Presence, servesAll: () => boolean): NodeJS.Timeout {
  let busy = false;
  const warn = (error: unknown): void => log('warn', 'Housekeeping failed', { error: messageOf(error) });
  const chores = async (): Promise<void> => {
    await store.workers.forgetTheDeparted();
    if (servesAll()) await resumeInterruptedRuns(store, client);
    await recordVanishedRuns(store, client);
  };
  return setInterval(() => {
    presence.checkIn().catch(warn);
    if (busy) return;
    busy = true;
    void chores()
      .catch(warn)
      .finally(() => (busy = false));
  }, CHECK_IN_MS);
}

/** What a worker that serves every run does for those that an on-demand one would not touch. */
async function resumeInterruptedRuns(store: Store, client: Client): Promise<void> {
  for (const run of await store.runs.list(['paused'])) {
    if (run.pauseCause !== 'interrupted') continue;
    const start = { workflowId: run.id, taskQueue: TASK_QUEUES.control, args: [{}] };
    await client.workflow.signalWithStart(jobOf(run), { ...start, signal: 'resume', signalArgs: [] });
  }
}

/** A workflow that is terminated from outside has no chance to record it. */
async function recordVanishedRuns(store: Store, client: Client): Promise<void> {
  for (const { id, askedAt, createdAt } of await store.runs.list(['running'])) {
    if (askedAt === 0 && Date.now() - createdAt < START_WITHIN_MS) continue; // a command is about to start it
    const status = await client.workflow
      .getHandle(id)
      .describe()
      .then(
        (described) => described.status.name,
        (error: unknown) => (error instanceof WorkflowNotFoundError ? 'DELETED' : Promise.reject(error)),
      );
    const now = await store.runs.get(id);
    if (status === 'RUNNING' || now.status !== 'running' || now.askedAt !== askedAt) continue;
    const reason =
      askedAt === 0
        ? 'The command that created it ended before it could start.'
        : `Its workflow ended from outside (${status.toLowerCase()}). What was saved is kept.`;
    await store.runs.setState(id, { status: 'incomplete', reason });
  }
}
