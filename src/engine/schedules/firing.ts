import type { Run } from '../../store/runs.ts';
import type { Schedule } from '../../store/schedules.ts';
import type { Store } from '../../store/store.ts';
import { createRun } from '../runs/create.ts';

/** Oldest first. The runs of a deleted schedule with the same name are left out. */
export async function runsOfSchedule(
  store: Store,
  { name, createdAt }: Pick<Schedule, 'name' | 'createdAt'>,
): Promise<Run[]> {
  return (await store.runs.ofSchedule(name)).filter((run) => run.createdAt >= createdAt);
}

/** The baseline that was pinned, or else the first complete run. */
export function baselineAmong(runs: Run[], { baseline }: Schedule): string | null {
  return baseline ?? runs.find(({ status }) => status === 'completed')?.id ?? null;
}

/** Pins the first complete run if nothing is pinned, so that slow drift shows. */
export async function baselineOf(store: Store, schedule: Schedule): Promise<string | null> {
  if (schedule.baseline) return schedule.baseline;
  const baseline = baselineAmong(await runsOfSchedule(store, schedule), schedule);
  if (baseline) await store.schedules.update(schedule.name, { baseline });
  return baseline;
}

/** The hash of the baseline's file, if it is one. A run that was pinned since takes the place of the file. */
export function fileOf(baseline: string | null, { limits }: Schedule): string | undefined {
  return baseline === limits.baseline ? limits.baselineFile : undefined;
}

/** Creates one firing's run. Doing it again changes nothing. Returns its deadline. */
export async function createScheduledRun(store: Store, schedule: Schedule, runId: string): Promise<number> {
  const baseline = await baselineOf(store, schedule);
  const baselineFile = fileOf(baseline, schedule);
  const limits = { ...schedule.limits, deadlineAt: Date.now() + schedule.deadlineMs, baseline, baselineFile };
  await createRun(store, { id: runId, settings: schedule.settings, limits, schedule: schedule.name });
  await store.schedules.update(schedule.name, { triggeredAt: 0 });
  return limits.deadlineAt;
}
