import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput } from '../../core/errors.ts';
import { MATRIX } from '../../core/jobs.ts';
import { readProcessEnv } from '../../core/process-env.ts';
import type { ResumeOptions } from '../../core/temporal-names.ts';
import { PAUSED_ON_REQUEST } from '../../engine/runs/liveness.ts';
import { startOptionsOf } from '../../engine/temporal/workflows.ts';
import { displayOf } from '../../jobs/display.ts';
import { isPassingStoreError } from '../../store/errors.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { insist } from './insist.ts';
import type { Session } from './session.ts';

const POLL_MS = 100;

/** How long a detaching command stays for the preflight, so that a wrong key is still reported. */
const PREFLIGHT_WAIT_MS = 10_000;

export interface Order extends Pick<ResumeOptions, 'shard' | 'acceptModelChange'> {
  command: 'resume' | 'retry';
}

export interface Follower {
  /** Return as soon as the run is under way. */
  detach?: boolean;
  wantsPause?: () => boolean;
  onPausing?: () => void;
  onProgress?: (run: Run) => Promise<void>;
}

/** `stopped` and `lost` say how the supervisor ended, as in an Attachment. */
export type Followed = 'settled' | 'stopped' | 'lost';

/** How far an order has come. Until it is acknowledged, the store may still show the run's earlier status. */
type Delivery = { stage: 'sent' | 'accepted' | 'acknowledged' | 'closed' } | { stage: 'failed'; error: Error };

/** Starts or resumes a registered run, and follows it in the store until it stands still. */
export async function follow(
  store: Store,
  session: Session,
  registered: Run,
  { command, ...options }: Order,
  follower: Follower,
): Promise<Followed> {
  const { WithStartWorkflowOperation, WorkflowNotFoundError } = await import('@temporalio/client');
  // Starting the stack takes seconds, in which the run may have been paused or cancelled.
  const runId = registered.id;
  const isNew = registered.askedAt === 0 && registered.status === 'running';
  if (isNew && follower.wantsPause?.()) await store.runs.setState(runId, PAUSED_ON_REQUEST);
  if (isNew && ['paused', 'cancelled'].includes((await store.runs.get(runId)).status)) return 'settled';

  const { client, supervisor } = session;
  const handle = client.workflow.getHandle(runId);
  const [askedAt, updateId, stop] = [Date.now(), randomUUID(), new AbortController()];
  let delivery = { stage: 'sent' } as Delivery;
  let isPausing = false;
  let gone: 'stopped' | 'lost' | undefined;
  void supervisor?.ended.then((how) => (gone = how));

  async function sendOrder(): Promise<void> {
    if (isPausing) return; // sending it again would undo the pause
    const startWorkflowOperation = new WithStartWorkflowOperation(registered.job, {
      ...startOptionsOf(registered, displayOf(registered, readProcessEnv())),
      workflowIdConflictPolicy: 'USE_EXISTING',
    });
    const args: [ResumeOptions] = [{ ...options, askedAt }];
    const update = await client.workflow
      .startUpdateWithStart(command, { updateId, args, waitForStage: 'ACCEPTED', startWorkflowOperation })
      .catch((error: unknown) => (error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error)));
    if (!update) return sendOrder(); // Temporal 1.28 answers so when the workflow closes just as the Update arrives
    delivery = { stage: 'accepted' };
    await update.result();
  }

  async function deliver(): Promise<void> {
    try {
      await insist(session, sendOrder, stop);
      delivery = { stage: 'acknowledged' };
      await insist(session, () => handle.result(), stop);
      delivery = { stage: 'closed' };
    } catch (error) {
      const cause = ((error as Error).cause ?? error) as Error & { type?: string };
      if (cause.type === 'BadInput') delivery = { stage: 'failed', error: new BadInput(cause.message) };
      else delivery = delivery.stage === 'acknowledged' ? { stage: 'closed' } : { stage: 'failed', error: cause };
    }
  }

  const delivered = deliver();
  try {
    for (; ; await (delivery.stage === 'closed' ? sleep(POLL_MS) : Promise.race([delivered, sleep(POLL_MS)]))) {
      if (gone) return gone === 'lost' && !follower.wantsPause?.() ? 'lost' : 'stopped';
      if (delivery.stage === 'failed') throw delivery.error;
      const { stage } = delivery; // read before the store, which the workflow writes to first
      // A pause that overtook the order would be undone by it.
      if (!isPausing && stage !== 'sent' && follower.wantsPause?.()) {
        isPausing = true;
        await insist(session, () => handle.signal('pause'), stop).catch(() => {}); // a closed run needs no pause
        follower.onPausing?.();
      }
      try {
        const run = await store.runs.get(runId);
        const mayDetach =
          follower.detach &&
          !isPausing &&
          (Date.now() - askedAt > PREFLIGHT_WAIT_MS || (await hasPassedPreflight(store, run)));
        if (isSettled(stage, run, Boolean(mayDetach))) return 'settled';
        await follower.onProgress?.(run);
      } catch (error) {
        if (!isPassingStoreError(error)) throw error;
      }
    }
  } finally {
    stop.abort();
  }
}

async function hasPassedPreflight(store: Store, { id, job, preflight }: Run): Promise<boolean> {
  if (job !== MATRIX) return preflight !== null;
  const cells = (await store.runs.childrenOf(id)).filter(({ status }) => status !== 'failed');
  return cells.length > 0 && cells.every((cell) => cell.preflight);
}

function isSettled(stage: Delivery['stage'], { status }: Run, mayDetach: boolean): boolean {
  if (stage === 'sent' || stage === 'accepted') return false;
  if (status === 'failed') return stage === 'closed'; // only the workflow's failure says whether the input was bad
  return status !== 'running' || mayDetach;
}
