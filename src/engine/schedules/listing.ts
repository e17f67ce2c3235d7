import type { Run } from '../../store/runs.ts';

/** An item of the JSON of `schedule list`. */
export interface ScheduleListing {
  name: string;
  cron: string;
  timeZone: string;
  model: string;
  mock?: true;
  benchmarks: string[];
  paused: boolean;
  /** Null if it is paused, or no Temporal server is running. */
  nextRunAt: string | null;
  baseline: string | null;
  runs: number;
  lastRun: string | null;
}

export interface ListedSchedule {
  listing: ScheduleListing;
  /** Oldest first. */
  runs: Run[];
}
