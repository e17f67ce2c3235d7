// Keeps Temporal's schedules and the store's in agreement.
import type { Client, ScheduleDescription, ScheduleOptions } from '@temporalio/client';
import { messageOf } from '../../core/errors.ts';
import { log } from '../../core/logs.ts';
import { readProcessEnv } from '../../core/process-env.ts';
import { TASK_QUEUES } from '../../core/temporal-names.ts';
import { viewerPaths } from '../../core/viewer-paths.ts';
import type { Schedule } from '../../store/schedules.ts';
import type { Store } from '../../store/store.ts';
import { viewerLink } from '../runs/links.ts';
import { inUse, settingsForHistory } from '../settings/for-history.ts';
import { namespaceIdOf, whyMissing } from './namespace-identity.ts';
import { timetableOf } from './timetable.ts';

/** How long a command may take between storing a schedule and giving it to Temporal. */
const CREATE_WITHIN_MS = 60_000;
const RENEW_TIMETABLE_AFTER_MS = 365 * 86_400_000;

const NOTE = 'A run shows as Failed if it regressed or did not finish, and as Running while it waits for a retry.';

export async function describeSchedule(client: Client, name: string): Promise<ScheduleDescription | undefined> {
  const { ScheduleNotFoundError } = await import('@temporalio/client');
  return client.schedule
    .getHandle(name)
    .describe()
    .catch((error: unknown) => (error instanceof ScheduleNotFoundError ? undefined : Promise.reject(error)));
}

/** Gives a stored schedule to Temporal, and records which namespace has it. */
export async function createInTemporal(store: Store, client: Client, schedule: Schedule): Promise<void> {
  const { name, cron, timeZone, paused } = schedule;
  const [namespaceId, timetableAt] = [await namespaceIdOf(client), Date.now()];
  const viewer = viewerLink(readProcessEnv(), viewerPaths.schedule(name));
  const forDisplay = { viewer, settings: inUse(settingsForHistory(schedule.settings, schedule.limits)) };
  const options: ScheduleOptions = {
    scheduleId: name,
    spec: timetableOf(cron, timeZone, timetableAt),
    action: {
      type: 'startWorkflow',
      workflowType: 'scheduledEvaluation',
      workflowId: `${name}/due`,
      taskQueue: TASK_QUEUES.control,
      args: [name, { forDisplay }],
    },
    // After downtime the first missed time fires. The others would overlap it, and are skipped.
    policies: { overlap: 'SKIP', catchupWindow: '365 days' },
    state: { paused: paused === 1, note: viewer ? `${NOTE} Scores by night: ${viewer}` : NOTE },
  };
  await client.schedule.create(options);
  await store.schedules.place(schedule, { namespaceId, timetableAt });
}

async function settleMissing(store: Store, client: Client, schedule: Schedule, namespaceId: string): Promise<void> {
  const { name, createdAt } = schedule;
  if (schedule.namespaceId === null && Date.now() - createdAt < CREATE_WITHIN_MS) return;
  const why = schedule.namespaceId === null ? 'lost' : whyMissing(namespaceId, schedule.namespaceId, createdAt);
  log('warn', 'Temporal lacks a schedule', { name, why });
  if (why === 'deleted') return store.schedules.remove(schedule);
  // If somebody may have deleted it, it comes back paused, so that it spends nothing.
  const paused = why === 'unknown' ? 1 : schedule.paused;
  await store.schedules.update(name, { paused });
  const { ScheduleAlreadyRunning } = await import('@temporalio/client');
  await createInTemporal(store, client, { ...schedule, paused }).catch((error: unknown) => {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error; // another process was first
  });
}

function needsTimetable({ timetableAt = 0 }: Schedule): boolean {
  return Date.now() - timetableAt > RENEW_TIMETABLE_AFTER_MS;
}

async function reconcile(store: Store, client: Client, schedule: Schedule, namespaceId: string): Promise<void> {
  const { name, cron, timeZone } = schedule;
  const live = await describeSchedule(client, name);
  if (!live) return settleMissing(store, client, schedule, namespaceId);
  // Copy a pause made in the web UI to the store, so that it survives the loss of Temporal's database.
  const paused = live.state.paused ? 1 : 0;
  if (paused !== schedule.paused) await store.schedules.update(name, { paused });
  if (schedule.namespaceId === null && Date.now() - schedule.createdAt < CREATE_WITHIN_MS) return;
  if (schedule.namespaceId === namespaceId && !needsTimetable(schedule)) return;
  const timetableAt = Date.now();
  const spec = timetableOf(cron, timeZone, timetableAt);
  await client.schedule.getHandle(name).update((previous) => ({ ...previous, spec }));
  await store.schedules.place(schedule, { namespaceId, timetableAt });
}

/** Recreates the schedules that Temporal has lost, and forgets those that were deleted there. */
export async function reconcileSchedules(store: Store, client: Client, schedules: Schedule[]): Promise<void> {
  if (schedules.length === 0) return;
  const namespaceId = await namespaceIdOf(client);
  for (const schedule of schedules) {
    await reconcile(store, client, schedule, namespaceId).catch((error: unknown) =>
      log('warn', 'Could not check a schedule', { name: schedule.name, error: messageOf(error) }),
    );
  }
}

/** The schedules that may need reconciling. Listing can lag, but unlike describing it is free on Temporal Cloud. */
export async function schedulesInDoubt(store: Store, client: Client): Promise<Schedule[]> {
  const stored = await store.schedules.list();
  if (stored.length === 0) return [];
  const pausedInTemporal = new Map<string, boolean>();
  for await (const { scheduleId, state } of client.schedule.list()) pausedInTemporal.set(scheduleId, state.paused);
  return stored.filter((each) => pausedInTemporal.get(each.name) !== (each.paused === 1) || needsTimetable(each));
}
