import type { RunSettings } from '../runs/settings-types.ts';
import type { Limits } from '../runs/types.ts';

export interface ScheduleDefinition {
  cron: string;
  timeZone: string;
  /** Fixed when the schedule is created, so that every night sends the same prompts for the same tasks. */
  settings: RunSettings;
  /** Each firing has these to itself. */
  limits: Limits;
  deadlineMs: number;
}
