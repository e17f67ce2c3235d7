import { baselineOf } from '../schedules/firing.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

export interface Pruning {
  deleted: string[];
  kept: { runId: string; because: string }[];
}

/** Why each run that something still depends on must stay. */
async function protectedRuns(store: Store, runs: Run[], chosen: (run: Run) => boolean): Promise<Map<string, string>> {
  const reasons = new Map<string, string>();
  for (const schedule of await store.schedules.list()) {
    const baseline = await baselineOf(store, schedule);
    if (baseline) reasons.set(baseline, `it is the baseline of the schedule "${schedule.name}"`);
  }
  for (const run of runs) {
    const { id, status, limits } = run;
    if (['running', 'paused', 'incomplete'].includes(status))
      reasons.set(id, `it is ${status} and can still be finished; cancel it first`);
    const stays = reasons.has(id) || !chosen(run);
    if (stays && limits.baseline && !reasons.has(limits.baseline))
      reasons.set(limits.baseline, `it is the baseline of the run "${id}"`);
  }
  return reasons;
}

/** Deletes the chosen runs, and the data sets that only they used. */
export async function prune(store: Store, chosen: (run: Run) => boolean, { dryRun = false } = {}): Promise<Pruning> {
  const runs = await store.runs.list();
  const reasons = await protectedRuns(store, runs, chosen);
  const doomed = runs.filter((run) => chosen(run) && !reasons.has(run.id));
  const kept = runs
    .filter((run) => chosen(run) && reasons.has(run.id))
    .map(({ id }) => ({ runId: id, because: reasons.get(id)! }));
  if (!dryRun) {
    const withParts = async (parents: Run[]): Promise<Run[]> =>
      [parents, ...(await Promise.all(parents.map(({ id }) => store.runs.partsOf(id))))].flat();
    const removed = await withParts(doomed);
    for (const { id } of doomed) await store.runs.remove(id);
    const datasetsOf = (users: Pick<Run, 'settings'>[]): string[] =>
      users.flatMap(({ settings }) => settings.benchmarks.map(({ dataset }) => dataset));
    const inUse = new Set(
      datasetsOf([...(await withParts(await store.runs.list())), ...(await store.schedules.list())]),
    );
    for (const dataset of new Set(datasetsOf(removed))) if (!inUse.has(dataset)) await store.datasets.remove(dataset);
  }
  return { deleted: doomed.map(({ id }) => id), kept };
}
