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

export async function comparePair(store: Store, first: Run, second: Run): Promise<ComparedPair> {
  const { comparison, benchmarks } = await pairRuns(store, first, second);
  return { comparison, entrants: (await entrantsOf(store, [first, second])).entrants, flips: flipsIn(benchmarks) };
}

export async function compareMany(store: Store, runs: Run[]): Promise<ComparedMany> {
  const { ranking, lineup } = await rankRuns(store, runs);
  const entrants = lineup.runs.map(({ id }) => ranking.runs.find(({ runId }) => runId === id)!);
  return { ranking, entrants, flips: flipsIn(lineup.benchmarks) };
}
