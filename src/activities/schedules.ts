import type { ScheduleDescription } from '@temporalio/client';
import { BadInput, messageOf } from '../core/errors.ts';
import { log } from '../core/logs.ts';
import { readProcessEnv } from '../core/process-env.ts';
import { linksOf } from '../engine/runs/links.ts';
import { type Alert, alertBody, deliver } from '../engine/schedules/alerts.ts';
import { createScheduledRun, runsOfSchedule } from '../engine/schedules/firing.ts';
import { describeSchedule } from '../engine/temporal/schedules.ts';
import { workflowStatusOf } from '../engine/temporal/workflows.ts';
import type { Presence } from '../engine/workers/presence.ts';
import { summarizeRun } from '../jobs/list.ts';
import { withoutFileContent } from '../store/file-quotes.ts';
import type { Schedule } from '../store/schedules.ts';
import type { Store } from '../store/store.ts';
import { activity, type Attempt, NotYet } from './attempt.ts';

export type ScheduleActivities = ReturnType<typeof createScheduleActivities>;

const CLOCK_SKEW_MS = 1000;

function describe(name: string, { context }: Attempt): Promise<ScheduleDescription | undefined> {
  return describeSchedule(context.client, name).catch((error: unknown) => Promise.reject(new NotYet(messageOf(error))));
}

/** Temporal's overlap policy misses a run that a worker restarted, because that run is no child of a firing. */
async function hasRunUnderWay(store: Store, schedule: Schedule, { context }: Attempt): Promise<boolean> {
  const last = (await runsOfSchedule(store, schedule)).at(-1);
  if (last?.status !== 'running') return false;
  return (await workflowStatusOf(context.client, last.id).catch(() => undefined)) === 'RUNNING';
}

export function createScheduleActivities(store: Store, presence: Presence) {
  async function scheduleNamed(name: string): Promise<Schedule> {
    const schedule = await store.schedules.find(name);
    if (!schedule)
      throw new BadInput(`The store has no schedule "${name}". Create it with \`agent0 schedule create\`.`);
    return schedule;
  }

  return {
    /** Is retried until `agent0 up` or a trigger allows spending. False if the firing is no longer wanted. */
    awaitPermission: activity(async ({ name, firedAt }: { name: string; firedAt: number }, attempt) => {
      const schedule = await store.schedules.find(name);
      if (!schedule || schedule.createdAt > firedAt + CLOCK_SKEW_MS) return false;
      const { paused, triggeredAt } = schedule;
      // Temporal has the last word on a pause, since its web UI can lift one.
      if (paused && !triggeredAt && (await describe(name, attempt))?.state.paused) return false;
      if (!(await presence.serves(triggeredAt)))
        throw new NotYet('Waiting for `agent0 up` or `agent0 schedule trigger`');
      // The store may not know yet that the schedule was deleted in the web UI.
      return (await describe(name, attempt)) !== undefined && !(await hasRunUnderWay(store, schedule, attempt));
    }),

    timesSkipped: activity(
      async (name: string, attempt) => (await describe(name, attempt))?.info.numActionsSkippedOverlap ?? 0,
    ),

    createFiring: activity(async ({ name, runId }: { name: string; runId: string }) =>
      createScheduledRun(store, await scheduleNamed(name), runId),
    ),

    sendAlert: activity(async (alert: Alert) => {
      log('warn', 'Alert', alert);
      const env = readProcessEnv();
      const url = env.AGENT0_WEBHOOK_URL;
      if (!url) return 'no webhook is set';
      const run = await store.runs.find(alert.runId);
      const summary = run && withoutFileContent(await summarizeRun(store, run));
      const delivery = await deliver(url, alertBody(alert, summary, run && linksOf(run, env)));
      if (delivery.kind === 'delivered') return 'delivered';
      throw delivery.kind === 'later' ? new NotYet(delivery.reason) : new BadInput(delivery.reason);
    }),
  };
}
