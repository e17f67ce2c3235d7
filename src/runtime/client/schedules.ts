import type { Client } from '@temporalio/client';
import { baselineAmong, runsOfSchedule } from '../../engine/schedules/firing.ts';
import type { ListedSchedule } from '../../engine/schedules/listing.ts';
import { reconcileSchedules } from '../../engine/temporal/schedules.ts';
import { mockField } from '../../models/mock/label.ts';
import type { Run } from '../../store/runs.ts';
import type { Schedule } from '../../store/schedules.ts';
import { type Installation, isUnderWay } from './installation.ts';
import { connectIfRunning } from './session.ts';

async function describe(installation: Installation, schedule: Schedule, client?: Client): Promise<ListedSchedule> {
  const { name, cron, timeZone, settings } = schedule;
  const live = await client?.schedule
    .getHandle(name)
    .describe()
    .catch(() => undefined);
  const runs = await Array.fromAsync(await runsOfSchedule(installation.store, schedule), async (run): Promise<Run> =>
    run.status === 'running' && !(await isUnderWay(installation, run)) ? { ...run, status: 'paused' } : run,
  );
  const paused = live?.state.paused ?? schedule.paused === 1;
  const listing = {
    name,
    cron,
    timeZone,
    model: settings.model,
    ...mockField(settings),
    benchmarks: settings.benchmarks.map((benchmark) => benchmark.name),
    paused,
    nextRunAt: (!paused && live?.info.nextActionTimes[0]?.toISOString()) || null,
    baseline: baselineAmong(runs, schedule),
    runs: runs.length,
    lastRun: runs.at(-1)?.id ?? null,
  };
  return { listing, runs };
}

/** With no client, it gives what the store knows, which is all but the time of the next run. */
export async function describeSchedules(installation: Installation, client?: Client): Promise<ListedSchedule[]> {
  const schedules = await installation.store.schedules.list();
  return Promise.all(schedules.map((schedule) => describe(installation, schedule, client)));
}

/** It starts nothing, so with no Temporal server it knows of no next run. */
export async function listSchedules(installation: Installation): Promise<ListedSchedule[]> {
  const { store } = installation;
  const client = await connectIfRunning(installation);
  try {
    if (client) await reconcileSchedules(store, client, await store.schedules.list());
    return await describeSchedules(installation, client);
  } finally {
    await client?.connection.close();
  }
}
