import type { ProcessEnv } from '../core/process-env.ts';
import type { RunDisplay } from '../core/types/display.ts';
import { linksOf } from '../engine/runs/links.ts';
import { inUse, settingsForHistory } from '../engine/settings/for-history.ts';
import type { Run } from '../store/runs.ts';
import { jobOf } from './list.ts';

export function displayOf(run: Run, env: ProcessEnv): RunDisplay {
  const { deadlineAt } = run.limits;
  return {
    ...linksOf(run, env),
    settings: inUse({
      ...settingsForHistory(run.settings, run.limits),
      ...jobOf(run).settingsForHistory?.(run),
      deadline: deadlineAt && new Date(deadlineAt).toISOString(),
      schedule: run.schedule,
      parent: run.parent,
    }),
  };
}
