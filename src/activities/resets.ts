// A reset rewinds a workflow's history, but not the store. So it can only mean "go on from what is saved".
import type { Client } from '@temporalio/client';
import { messageOf } from '../core/errors.ts';
import { readProcessEnv } from '../core/process-env.ts';
import { type ResumeOptions, TASK_QUEUES } from '../core/temporal-names.ts';
import type { StoredRunInput } from '../core/types/display.ts';
import { endChildren, workflowStatusOf } from '../engine/temporal/workflows.ts';
import { displayOf } from '../jobs/display.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { activity, NotYet } from './attempt.ts';

export interface Execution {
  workflowId: string;
  /** Temporal's run id. */
  execution: string;
}

export interface Reset extends Execution {
  /** The run that the workflow belongs to, and its shard if it is one. */
  runId: string;
  shard?: string;
}

export type AfterReset =
  /** Without a stored run to go on with, the workflow starts again on its own input. */
  | { kind: 'resume'; stored?: { workflowType: string; input: StoredRunInput } }
  | { kind: 'retried' | 'restarted' | 'refused'; message: string };

export interface ResetActivities {
  endChildren: (closed: Execution) => Promise<void>;
  settleReset: (reset: Reset) => Promise<AfterReset>;
}

const later = (error: unknown): Promise<never> => Promise.reject(new NotYet(messageOf(error)));
const inputOf = (run: Run): StoredRunInput => ({ forDisplay: displayOf(run, readProcessEnv()) });

/** Only the topmost run holds the budget and takes commands, so a shard or a child run never goes on by itself. */
async function passOn(store: Store, client: Client, run: Run, { workflowId, shard }: Reset): Promise<AfterReset> {
  const top = run.parent ? await store.runs.get(run.parent) : run;
  const shards = await store.shards.list(run.id, 'any');
  const state = shards.find(({ id }) => id === shard)?.state;
  if (state === 'done' || run.status === 'completed')
    return { kind: 'refused', message: 'Nothing was done: its samples are all saved, and a reset discards none.' };

  const options: ResumeOptions = top === run && state === 'failed' ? { shard } : {};
  if (run.status === 'running' && (await workflowStatusOf(client, top.id).catch(later)) === 'RUNNING') {
    await client.workflow.getHandle(top.id).signal('restart', options).catch(later);
    return { kind: 'restarted', message: `The run ${top.id} starts this again, and keeps what was saved.` };
  }
  // A retry also starts the pending shards, which the reset of one shard does not ask for.
  const isAllThatIsLeft = shard ? shards.every((each) => each.state !== 'pending') : workflowId === run.id;
  if (top.status === 'incomplete' && isAllThatIsLeft) {
    const start = { workflowId: top.id, taskQueue: TASK_QUEUES.control, args: [inputOf(top)] };
    await client.workflow.signalWithStart(top.job, { ...start, signal: 'retry', signalArgs: [options] }).catch(later);
    return { kind: 'retried', message: `The run ${top.id} was asked to retry this.` };
  }
  const message = `Nothing was done: the run ${top.id} is ${top.status}. Reset the run itself, or use \`agent0 resume\`.`;
  return { kind: 'refused', message };
}

export function createResetActivities(store: Store): ResetActivities {
  return {
    endChildren: activity(({ workflowId, execution }, { context }) =>
      endChildren(context.client, workflowId, execution).catch(later),
    ),

    settleReset: activity(async (reset, { context }): Promise<AfterReset> => {
      const run = await store.runs.find(reset.runId);
      if (reset.workflowId === reset.runId && !run?.parent) {
        // A run that failed may have its id taken again, once the cause is mended.
        const stored = run && run.status !== 'failed' ? { workflowType: run.job, input: inputOf(run) } : undefined;
        return { kind: 'resume', stored };
      }
      if (!run) return { kind: 'refused', message: `Nothing was done: the store has no run ${reset.runId}.` };
      return passOn(store, context.client, run, reset);
    }),
  };
}
