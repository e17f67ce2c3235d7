import { type ScheduleDescription, ScheduleNotFoundError } from '@temporalio/client';
import { readEnvironment } from '../config/environment.ts';
import { BadInput, messageOf } from '../errors.ts';
import { summarize } from '../runs/summary.ts';
import { log } from '../runtime/logs.ts';
import type { Presence } from '../runtime/presence.ts';
import { type Alert, alertBody, deliver } from '../schedules/alerts.ts';
import { createScheduledRun } from '../schedules/firing.ts';
import type { Schedule } from '../store/schedules.ts';
import type { Store } from '../store/store.ts';
import { activity, type Attempt, NotYet } from './attempt.ts';

export interface ScheduleActivities {
  /** Fails, to be retried, for as long as nobody has asked for schedules to spend. False if the firing is no longer wanted. */
  awaitPermission: (input: { name: string; firedAt: number }) => Promise<boolean>;
  timesSkipped: (name: string) => Promise<number>;
  createFiring: (input: { name: string; runId: string }) => Promise<number>;
  sendAlert: (alert: Alert) => Promise<'delivered' | 'no webhook is set'>;
}

const CLOCK_SKEW_MS = 1000;

async function describe(name: string, { context }: Attempt): Promise<ScheduleDescription | undefined> {
  try {
    return await context.client.schedule.getHandle(name).describe();
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw new NotYet(messageOf(error));
  }
}

export function createScheduleActivities(store: Store, presence: Presence): ScheduleActivities {
  async function scheduleNamed(name: string): Promise<Schedule> {
    const schedule = await store.schedules.find(name);
    if (!schedule)
      throw new BadInput(`The store has no schedule "${name}". Create it with \`agent0 schedule create\`.`);
    return schedule;
  }

  return {
    awaitPermission: activity(async ({ name, firedAt }, attempt) => {
      const schedule = await store.schedules.find(name);
      if (!schedule || schedule.createdAt > firedAt + CLOCK_SKEW_MS) return false;
      const { paused, triggeredAt } = schedule;
      // Temporal has the last word on a pause, since its web UI can lift one.
      if (paused && !triggeredAt && (await describe(name, attempt))?.state.paused) return false;
      if (!(await presence.serves(triggeredAt)))
        throw new NotYet('Waiting for `agent0 up` or `agent0 schedule trigger`');
      return true;
    }),

    timesSkipped: activity(
      async (name, attempt) => (await describe(name, attempt))?.info.numActionsSkippedOverlap ?? 0,
    ),

    createFiring: activity(async ({ name, runId }) => createScheduledRun(store, await scheduleNamed(name), runId)),

    sendAlert: activity(async (alert) => {
      log('warn', 'Alert', alert);
      const url = readEnvironment().AGENT0_WEBHOOK_URL;
      if (!url) return 'no webhook is set';
      const run = await store.runs.find(alert.runId);
      const delivery = await deliver(url, alertBody(alert, run && (await summarize(store, run))));
      if (delivery.kind === 'delivered') return 'delivered';
      throw delivery.kind === 'later' ? new NotYet(delivery.reason) : new BadInput(delivery.reason);
    }),
  };
}
