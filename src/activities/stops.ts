import { type Client, WorkflowExecutionAlreadyStartedError, type WorkflowIdReusePolicy } from '@temporalio/client';
import { messageOf } from '../core/errors.ts';
import { readProcessEnv } from '../core/process-env.ts';
import { TASK_QUEUES } from '../core/temporal-names.ts';
import type { RunState } from '../core/types/run.ts';
import { isAwaited } from '../engine/gate/gate.ts';
import { isSameOutage, nextStop } from '../engine/runs/stops.ts';
import type { Alert } from '../engine/schedules/alerts.ts';
import { sumOf } from '../stats/sums.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { NotYet } from './attempt.ts';

async function savedBy(store: Store, run: Run): Promise<number> {
  const runs = [run, ...(await store.runs.childrenOf(run.id))];
  const judged = await Promise.all(
    runs.flatMap(({ id, settings }) => (settings.judge ? store.judgements.count(id) : [])),
  );
  return sumOf(runs, ({ saved, turns }) => saved + turns) + sumOf(judged, (count) => count);
}

/** When the outage began, if the run is resuming automatically to see whether it has ended. */
export async function outageSince(store: Store, run: Run): Promise<number | undefined> {
  const last = await store.notes.fact(run.id, 'stop');
  if (last?.cause !== 'outage') return undefined;
  return isSameOutage(last, { askedAt: run.askedAt, saved: await savedBy(store, run) }) ? last.since : undefined;
}

/** The delivery is a workflow of its own, so that a webhook that is down holds up no run. */
export async function raise(
  client: Client,
  alert: Alert,
  workflowIdReusePolicy?: WorkflowIdReusePolicy,
): Promise<void> {
  const workflowId = `${alert.runId}/alert-${alert.event}${(alert.number ?? 1) > 1 ? `-${alert.number}` : ''}`;
  try {
    await client.workflow.start('alert', {
      workflowId,
      workflowIdReusePolicy,
      taskQueue: TASK_QUEUES.control,
      args: [alert],
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw new NotYet(messageOf(error));
  }
}

/** A child run that was terminated, or never started, has had no chance to record its stop. */
async function stopChildRuns(store: Store, runId: string, { status, reason }: RunState): Promise<void> {
  for (const child of await store.runs.childrenOf(runId))
    if (child.status === 'running') await store.runs.setState(child.id, { status, reason });
}

export interface StopOptions {
  askedAt?: number;
  /** Whether tasks may have been billed in the try that ended in an outage. */
  called?: boolean;
}

/** Stores the state of a run that stops unfinished, raises an alert if the stop is news, and returns the state. */
export async function recordStop(
  store: Store,
  client: Client,
  runId: string,
  wanted: RunState,
  { askedAt = 0, called = false }: StopOptions = {},
): Promise<RunState> {
  const run = await store.runs.get(runId);
  const { state, stop, alerts } = nextStop(await store.notes.fact(runId, 'stop'), {
    state: wanted,
    askedAt: Math.max(askedAt, run.askedAt),
    saved: await savedBy(store, run),
    now: Date.now(),
    wasRunning: run.status === 'running',
    called,
    isAwaited: isAwaited(run),
  });
  await store.runs.setState(runId, state, askedAt);
  await stopChildRuns(store, runId, state);
  if (alerts && run.parent === null && (isAwaited(run) || readProcessEnv().AGENT0_WEBHOOK_URL)) {
    const event = state.status === 'failed' ? 'failed' : 'incomplete';
    await raise(client, { event, runId, detail: state.reason ?? '', number: stop.alerts });
  }
  await store.notes.setFact(runId, 'stop', stop); // last, so that a crash repeats an alert and never loses one
  return state;
}
