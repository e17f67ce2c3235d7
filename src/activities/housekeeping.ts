import type { Client } from '@temporalio/client';
import { messageOf } from '../core/errors.ts';
import { log } from '../core/logs.ts';
import { readProcessEnv } from '../core/process-env.ts';
import type { ResumeOptions } from '../core/temporal-names.ts';
import type { RunState } from '../core/types/run.ts';
import { endedFromOutside, INTERRUPTED } from '../engine/runs/liveness.ts';
import { nextProbeAt } from '../engine/runs/stops.ts';
import { namespaceIdOf, whyMissing } from '../engine/temporal/namespace-identity.ts';
import { reconcileSchedules, schedulesInDoubt } from '../engine/temporal/schedules.ts';
import { describeWorkflow, showStoredStatus, startOptionsOf, workflowStatusOf } from '../engine/temporal/workflows.ts';
import type { Presence } from '../engine/workers/presence.ts';
import { displayOf } from '../jobs/display.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { CHECK_IN_MS } from '../store/workers.ts';
import { recordStop } from './stops.ts';
import { announceWaits } from './waits.ts';

const START_WITHIN_MS = 120_000;
const DAY_MS = 86_400_000;

/** Starts a worker's recurring chores. */
export function keepHouse(store: Store, client: Client, presence: Presence, servesAll: () => boolean): NodeJS.Timeout {
  let busy = false;
  const warn = (error: unknown): void => log('warn', 'Housekeeping failed', { error: messageOf(error) });
  const keepSchedules = async (): Promise<void> =>
    reconcileSchedules(store, client, await schedulesInDoubt(store, client));
  const chores = async (): Promise<void> => {
    await announceWaits(store, client).catch(warn);
    await keepSchedules().catch(warn);
    await store.workers.deleteStale();
    for (const run of await store.runs.list(['running']))
      await recordIfVanished(store, client, run, servesAll()).catch(warn);
    for (const run of await store.runs.list(['paused', 'incomplete']))
      if (resumesByItself(run)) await resumeAutomatically(store, client, run.id, servesAll()).catch(warn);
  };
  const tick = (): void => {
    presence.checkIn().catch(warn);
    if (busy) return;
    busy = true;
    void chores()
      .catch(warn)
      .finally(() => (busy = false));
  };
  tick();
  return setInterval(tick, CHECK_IN_MS);
}

const resumesByItself = ({ pauseCause }: Run): boolean => pauseCause === 'outage' || pauseCause === 'interrupted';

/** Whether a run that nobody stopped should now be tried again. */
async function isDue(store: Store, { id, pauseCause, endedAt }: Run): Promise<boolean> {
  if (pauseCause !== 'outage') return true;
  const stop = await store.notes.fact(id, 'stop');
  return Date.now() >= nextProbeAt(stop?.since ?? endedAt!, endedAt!);
}

/** Resumes a run after an interruption or an outage. Only a worker that serves every run does this. */
async function resumeAutomatically(store: Store, client: Client, runId: string, servesAll: boolean): Promise<void> {
  const status = await workflowStatusOf(client, runId);
  const run = await store.runs.get(runId);
  if (!resumesByItself(run)) return;
  // A paused workflow stays open for a day, so if it is missing sooner, somebody deleted it.
  const mayHaveExpired = run.pauseCause === 'outage' && Date.now() - run.endedAt! >= DAY_MS;
  const wasDeleted = status === 'DELETED' && !mayHaveExpired && !(await wasLost(store, client, run));
  if (status === 'TERMINATED' || wasDeleted)
    return recordWithoutWorkflow(store, client, runId, endedFromOutside(status.toLowerCase()));
  if (!servesAll || !(await isDue(store, run))) return;
  if ((run.limits.deadlineAt ?? Infinity) <= Date.now()) {
    // An open workflow closes itself.
    const state: RunState = { status: 'incomplete', reason: `${run.reason} Then its deadline passed.` };
    if (status !== 'RUNNING') await recordWithoutWorkflow(store, client, runId, state);
    return;
  }
  // Keep the time of the last request, so that this try counts as part of the same outage.
  const options: ResumeOptions = { unasked: true, askedAt: run.pauseCause === 'outage' ? run.askedAt : undefined };
  const start = startOptionsOf(run, displayOf(run, readProcessEnv()));
  await client.workflow.signalWithStart(run.job, { ...start, signal: 'resume', signalArgs: [options] });
}

async function recordWithoutWorkflow(store: Store, client: Client, runId: string, state: RunState): Promise<void> {
  await recordStop(store, client, runId, state);
  const run = await store.runs.get(runId);
  await showStoredStatus(client, run, displayOf(run, readProcessEnv()));
}

async function wasLost(store: Store, client: Client, { id, askedAt }: Run): Promise<boolean> {
  return whyMissing(await namespaceIdOf(client), await store.notes.fact(id, 'namespace'), askedAt) === 'lost';
}

/** A workflow that is terminated from outside, or lost with Temporal's database, has no chance to record it. */
async function recordIfVanished(store: Store, client: Client, run: Run, goesOn: boolean): Promise<void> {
  const { id, askedAt, createdAt } = run;
  const workflow = await describeWorkflow(client, id);
  const status = workflow?.status.name ?? 'DELETED';
  if (status === 'RUNNING') return;
  const wasStarted = askedAt > 0 || (workflow !== undefined && workflow.startTime.getTime() > createdAt);
  if (!wasStarted && Date.now() - createdAt < START_WITHIN_MS) return; // a command is about to start it
  const isLost = askedAt > 0 && status === 'DELETED' && (await wasLost(store, client, run));
  const now = await store.runs.get(id);
  if (now.status !== 'running' || now.askedAt !== askedAt) return;

  const interrupted: RunState = { status: 'paused', cause: 'interrupted', reason: INTERRUPTED };
  if (isLost && goesOn) return store.runs.setState(id, interrupted); // it goes on at once, so nobody is told
  const neverStarted: RunState = {
    status: 'incomplete',
    reason: 'The command that created it ended before it could start.',
  };
  const ended = wasStarted ? endedFromOutside(status.toLowerCase()) : neverStarted;
  await recordWithoutWorkflow(store, client, id, isLost ? interrupted : ended);
}
