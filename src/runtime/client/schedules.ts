import { baselineAmong, runsOfSchedule } from '../../engine/schedules/firing.ts';
import type { ListedSchedule } from '../../engine/schedules/listing.ts';
import { reconcileSchedules } from '../../engine/temporal/schedules.ts';
import { mockField } from '../../models/mock/label.ts';
import type { Installation } from './installation.ts';
import { connectIfRunning } from './session.ts';

/** It starts nothing, so with no Temporal server it knows of no next run. */
export async function listSchedules(installation: Installation): Promise<ListedSchedule[]> {
  const { store } = installation;
  const client = await connectIfRunning(installation);
  try {
    if (client) await reconcileSchedules(store, client, await store.schedules.list());
    const described = (await store.schedules.list()).map(async (schedule): Promise<ListedSchedule> => {
      const { name, cron, timeZone, settings } = schedule;
      const live = await client?.schedule
        .getHandle(name)
        .describe()
        .catch(() => undefined);
      const runs = await runsOfSchedule(store, schedule);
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
    });
    return await Promise.all(described);
  } finally {
    await client?.connection.close();
  }
}
