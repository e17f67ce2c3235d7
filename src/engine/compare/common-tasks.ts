// Lines up any number of runs on the tasks that all of them have scored in the same way.
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { type Basis, basisOfSides } from './alike.ts';
import { matchBenchmarks, pairTasks, type ScoredTask, type Side, type TaskPair } from './pairing.ts';

/** One benchmark. `sides` and `tasks` have an item for each run, and each list of tasks has the same order. */
export interface CommonBenchmark {
  name: string;
  scorer: 'rule' | 'judge';
  sides: Side[];
  tasks: ScoredTask[][];
}

export interface Lineup {
  runs: Run[];
  benchmarks: CommonBenchmark[];
  /** Why each other run cannot be compared with the first, by its id. */
  leftOut: Map<string, string>;
  notes: string[];
}

/** One benchmark of a run, beside the same one of the first run. */
interface Counterpart {
  side: Side;
  basis: Basis;
  /** By the first run's ids. */
  tasks: Map<string, TaskPair>;
}

async function readTasks(store: Store, first: Side, side: Side, { scorer }: Basis): Promise<Counterpart['tasks']> {
  const pairs = scorer ? await pairTasks(store, first, side, scorer) : [];
  return new Map(pairs.map((pair) => [pair.first.id, pair]));
}

/** By the first run's names. */
async function counterpartsOf(store: Store, first: Run, run: Run): Promise<Map<string, Counterpart>> {
  const found = new Map<string, Counterpart>();
  for (const [theirs, benchmark] of matchBenchmarks(first.settings, run.settings)) {
    const side = { run, benchmark };
    const basis = basisOfSides({ run: first, benchmark: theirs }, side);
    found.set(theirs.name, {
      side,
      basis,
      tasks: await readTasks(store, { run: first, benchmark: theirs }, side, basis),
    });
  }
  return found;
}

async function lineUpBenchmark(store: Store, all: Counterpart[]): Promise<CommonBenchmark> {
  const sides = all.map(({ side }) => side);
  const scorer = all.every(({ basis }) => basis.scorer === 'judge') ? 'judge' : 'rule';
  const read = await Array.fromAsync(all, ({ side, basis, tasks }) =>
    basis.scorer === scorer ? tasks : readTasks(store, sides[0]!, side, { scorer }),
  );
  // A run that was marked against a gold before its correction would rank lower for the same answers.
  const hasOneGold = (pair?: TaskPair): boolean => pair !== undefined && pair.first.gold === pair.second.gold;
  const ids = [...read[0]!.keys()].filter((id) => read.every((tasks) => hasOneGold(tasks.get(id))));
  return {
    name: sides[0]!.benchmark.name,
    scorer,
    sides,
    tasks: read.map((tasks) => ids.map((id) => tasks.get(id)!.second)),
  };
}

/** The first run that has any score sets the benchmarks, and how they are scored. */
export async function lineUp(store: Store, [first, ...rest]: Run[]): Promise<Lineup> {
  const lineup: Lineup = { runs: [], benchmarks: [], leftOut: new Map(), notes: [] };
  if (!first) return lineup;
  const counterparts: Map<string, Counterpart>[] = [];
  for (const run of [first, ...rest]) {
    const found = await counterpartsOf(store, first, run);
    const why = [...found.values()].find(({ basis }) => !basis.scorer)?.basis.why;
    if ([...found.values()].some(({ tasks }) => tasks.size > 0)) {
      lineup.runs.push(run);
      counterparts.push(found);
    } else if (run === first) {
      const others = await lineUp(store, rest);
      others.leftOut.set(run.id, why ?? 'it has no score');
      return others;
    } else lineup.leftOut.set(run.id, `it shares no scored task with ${first.id}${why ? `, since ${why}` : ''}`);
  }

  const used = new Set<object>();
  for (const { name } of first.settings.benchmarks) {
    const all = counterparts.flatMap((found) => (found.get(name)?.tasks.size ? found.get(name)! : []));
    const common = all.length === counterparts.length && (await lineUpBenchmark(store, all));
    if (!common || common.tasks[0]!.length === 0) continue;
    lineup.benchmarks.push(common);
    for (const { benchmark } of common.sides) used.add(benchmark);
    const why = all.find(({ basis }) => basis.why)?.basis.why;
    if (why) lineup.notes.push(`${name} is ranked without any judge's verdicts, since ${why}.`);
  }
  const unused = lineup.runs.flatMap(({ settings }) => settings.benchmarks.filter((benchmark) => !used.has(benchmark)));
  for (const name of new Set(unused.map((benchmark) => benchmark.name)))
    lineup.notes.push(`${name} is left out: no task of it is scored alike in every run.`);
  if (lineup.benchmarks.length > 0) return lineup;
  for (const { id } of lineup.runs) lineup.leftOut.set(id, 'no task is scored alike in every run');
  return { ...lineup, runs: [] };
}
