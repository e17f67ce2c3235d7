import type { Comparison } from '../../core/types/comparison.ts';
import type { Entrant, Ranking } from '../../core/types/ranking.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { pairRuns } from './compare.ts';
import { entrantsOf } from './entrants.ts';
import { type Flip, flipsIn } from './flips.ts';
import { rankRuns } from './ranking.ts';

interface Differences {
  /** In the order of each flip's attempts. */
  entrants: Entrant[];
  flips: Flip[];
}

export interface ComparedPair extends Differences {
  comparison: Comparison;
}

export interface ComparedMany extends Differences {
  ranking: Ranking;
}

/** The figures of `compare`, and the tasks behind them. */
export type Compared = ComparedPair | ComparedMany;

/** Roughly, of one run's part in a flip. */
const ATTEMPT_BYTES = 120;

/** The notes depend on the runs' states too. */
function kept<Value extends Compared>(
  store: Store,
  kind: string,
  runs: Run[],
  compare: () => Promise<Value>,
): Promise<Value> {
  const key = JSON.stringify([kind, runs.map(({ status, reason }) => [status, reason])]);
  return store.cache.get(runs, key, compare, ({ flips }) => flips.length * runs.length * ATTEMPT_BYTES);
}

export function comparePair(store: Store, first: Run, second: Run): Promise<ComparedPair> {
  return kept(store, 'pair', [first, second], async () => {
    const { comparison, benchmarks } = await pairRuns(store, first, second);
    return { comparison, entrants: (await entrantsOf(store, [first, second])).entrants, flips: flipsIn(benchmarks) };
  });
}

export function compareMany(store: Store, runs: Run[]): Promise<ComparedMany> {
  return kept(store, 'ranking', runs, async () => {
    const { ranking, lineup } = await rankRuns(store, runs);
    const entrants = lineup.runs.map(({ id }) => ranking.runs.find(({ runId }) => runId === id)!);
    return { ranking, entrants, flips: flipsIn(lineup.benchmarks) };
  });
}
