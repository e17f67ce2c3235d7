import { BadInput, unknownName } from '../errors.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { Gate } from './result-types.ts';
import type { RunSettings } from './settings-types.ts';

/** Refuses a baseline that a run with these settings could not be compared with, before anything is spent. */
export async function requireBaseline(store: Store, id: string, { benchmarks }: RunSettings): Promise<void> {
  const baseline = await store.runs.find(id);
  if (!baseline)
    throw new BadInput(
      unknownName(
        'baseline run',
        id,
        (await store.runs.list(['completed'])).map((run) => run.id),
      ),
    );
  if (baseline.status !== 'completed')
    throw new BadInput(`The baseline "${id}" is ${baseline.status}. Finish it first.`);
  const known = baseline.settings.benchmarks;
  const stranger = benchmarks.find(({ dataset }) => !known.some((other) => other.dataset === dataset));
  if (stranger) {
    const names = known.map(({ name }) => name).join(', ');
    throw new BadInput(
      `The baseline "${id}" ran ${names}, and not these tasks of ${stranger.name}. Choose a run on the same data.`,
    );
  }
}

/**
 * A run has regressed if a benchmark or an average is significantly worse by the paired test. Each of those two
 * families is Holm-corrected at 5% on both sides, so an unchanged model trips the gate at most about 5% of the time.
 */
async function checkGate(store: Store, run: Run, baseline: Run): Promise<Gate> {
  const { compareRuns } = await import('./compare.ts'); // its distributions are slow to load
  const { rows } = await compareRuns(store, baseline, run);
  const comparisons = rows.map(({ benchmark, difference, ci95, pValue, significant, detectableDifference }) => ({
    benchmark,
    difference,
    ci95,
    pValue,
    detectableDifference,
    regressed: significant && difference < 0,
  }));
  return { baseline: baseline.id, regressed: comparisons.some(({ regressed }) => regressed), comparisons };
}

/** Brings a run's stored gate up to date with its scores and its baseline. */
export async function settleGate(store: Store, run: Run): Promise<void> {
  if (!run.limits.baseline) return;
  const baseline = await store.runs.find(run.limits.baseline);
  if (baseline) return store.runs.setGate(run.id, await checkGate(store, run, baseline));
  await store.notes.warn(
    run.id,
    'baseline',
    `The baseline "${run.limits.baseline}" has been deleted, so the gate was not checked again.`,
  );
}
