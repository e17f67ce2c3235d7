import { readEnvironment } from '../config/environment.ts';
import { BadInput } from '../errors.ts';
import { summarize } from '../runs/summary.ts';
import { log } from '../runtime/logs.ts';
import type { Presence } from '../runtime/presence.ts';
import { type Alert, alertBody, deliver } from '../schedules/alerts.ts';
import { createScheduledRun } from '../schedules/firing.ts';
import type { Schedule } from '../store/schedules.ts';
import type { Store } from '../store/store.ts';
import { activity, NotYet } from './attempt.ts';

export interface ScheduleActivities {
  /** Fails, to be retried, for as long as nobody has asked for schedules to spend. */
  awaitPermission: (name: string) => Promise<void>;
  createFiring: (input: { name: string; runId: string }) => Promise<void>;
  sendAlert: (alert: Alert) => Promise<'delivered' | 'no webhook is set'>;
}

export function createScheduleActivities(store: Store, presence: Presence): ScheduleActivities {
  async function scheduleNamed(name: string): Promise<Schedule> {
    const schedule = await store.schedules.find(name);
    if (!schedule)
      throw new BadInput(`The store has no schedule "${name}". Create it with \`agent0 schedule create\`.`);
    return schedule;
  }

  return {
    awaitPermission: activity(async (name) => {
      const { triggeredAt } = await scheduleNamed(name);
      if (!(await presence.serves(triggeredAt)))
        throw new NotYet('Waiting for `agent0 up` or `agent0 schedule trigger`');
    }),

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
