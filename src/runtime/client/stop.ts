import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowHandle } from '@temporalio/client';
import { BadInput } from '../../core/errors.ts';
import { TASK_QUEUES } from '../../core/temporal-names.ts';
import type { RunState } from '../../core/types/run.ts';
import { PAUSED_ON_REQUEST } from '../../engine/runs/liveness.ts';
import { showStoredStatus } from '../../engine/temporal/workflows.ts';
import { displayOf } from '../../jobs/display.ts';
import type { Run } from '../../store/runs.ts';
import { insist } from './insist.ts';
import type { Installation } from './installation.ts';
import { withSession } from './session.ts';

const START_RACE_MS = 1000;

/** Either the workflow has stored the stop, or it is closed and may not have. */
type WorkflowAnswer = 'stored' | 'closed';

/** Is told what the request is waiting for, in a sentence. */
type OnWait = (text: string) => void;

interface Stopping {
  isStopped: (run: Run) => boolean;
  request: (handle: WorkflowHandle) => Promise<WorkflowAnswer>;
  /** What to record if the run has no open workflow to do it. */
  state: RunState;
}

const CANCELLING_BATCHES = 'Waiting for the provider to cancel the batches, which can take ten minutes.';

export const PAUSE: Stopping = {
  // After an interruption or an outage a run would go on by itself under `agent0 up`, so it still needs pausing.
  isStopped: ({ status, pauseCause }) =>
    status !== 'running' && pauseCause !== 'interrupted' && pauseCause !== 'outage',
  request: (handle) => handle.executeUpdate('pause').then(() => 'stored'),
  state: PAUSED_ON_REQUEST,
};

export const CANCEL: Stopping = {
  isStopped: ({ status }) => ['completed', 'cancelled', 'failed'].includes(status),
  request: async (handle) => {
    await handle.cancel();
    await handle.result();
    return 'closed';
  },
  state: { status: 'cancelled' },
};

/** For provider batches that the run's own workflow has left open, because it is gone or could not reach them. */
function closeBatches(installation: Installation, { id }: Run, onWait: OnWait): Promise<void> {
  return withSession(installation, {}, async (session) => {
    onWait(CANCELLING_BATCHES);
    await insist(session, () =>
      session.client.workflow.execute('closeProviderBatches', {
        workflowId: `${id}/close-batches`,
        workflowIdConflictPolicy: 'USE_EXISTING',
        taskQueue: TASK_QUEUES.control,
        args: [id],
      }),
    );
  });
}

/** Pauses or cancels a run, and returns once no call is in flight. */
export async function stopRun(
  installation: Installation,
  run: Run,
  { isStopped, request, state }: Stopping,
  onWait: OnWait,
): Promise<{ leftBatchesOpen: boolean }> {
  const { store } = installation;
  if (run.parent) throw new BadInput(`"${run.id}" is a child run of "${run.parent}". Name that one.`);
  const stopped = async (): Promise<boolean> => isStopped(await store.runs.get(run.id));
  const hasBatchesToCancel = async (): Promise<boolean> =>
    state.status === 'cancelled' && (await store.providerBatches.open(run.id)).length > 0;
  if (!(await stopped())) {
    const { WorkflowFailedError, WorkflowNotFoundError, WorkflowUpdateFailedError } =
      await import('@temporalio/client');
    const isClosed = (error: unknown): boolean =>
      [WorkflowFailedError, WorkflowNotFoundError, WorkflowUpdateFailedError].some((type) => error instanceof type);
    await withSession(installation, {}, async (session) => {
      const handle = session.client.workflow.getHandle(run.id);
      const stopWorkflow = (): Promise<WorkflowAnswer> =>
        insist(session, () => request(handle)).catch((error) => (isClosed(error) ? 'closed' : Promise.reject(error)));
      onWait((await hasBatchesToCancel()) ? CANCELLING_BATCHES : 'Waiting for the calls in flight to end.');
      if ((await stopWorkflow()) === 'stored' || (await stopped())) return;
      await store.runs.setState(run.id, state);
      // A command that is just starting this run may have looked at the store a moment too early.
      if (run.askedAt === 0) await sleep(START_RACE_MS).then(stopWorkflow);
      const stored = await store.runs.get(run.id);
      await insist(session, () => showStoredStatus(session.client, stored, displayOf(stored, installation.env)));
    });
  }
  if (await hasBatchesToCancel()) await closeBatches(installation, run, onWait);
  return { leftBatchesOpen: await hasBatchesToCancel() };
}
