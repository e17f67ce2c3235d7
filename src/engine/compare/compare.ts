import type { Comparison } from '../../core/types/comparison.ts';
import { mockField, mockWarnings } from '../../models/mock/label.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { gradedAlike, todaysGrader } from '../results/regraded.ts';
import { basisOfSides } from './alike.ts';
import type { CommonBenchmark } from './common-tasks.ts';
import { notesOnApis, notesOnScoring, whatDiffers } from './compare-notes.ts';
import { matchBenchmarks, pairTasks, type Side, type TaskPair } from './pairing.ts';
import { type Evidence, evidenceOf, rowsOf } from './rows.ts';

interface Findings {
  evidence?: Evidence;
  common?: CommonBenchmark;
  notes: string[];
  unjudged: number;
}

async function unjudgedIn(store: Store, { run, benchmark }: Side): Promise<number> {
  const tally = await store.results.tally(run, benchmark.name, 'judge');
  return sumOf(tally, ({ judgeErrored, judgeWaiting }) => judgeErrored + judgeWaiting);
}

async function compareBenchmark(store: Store, before: Side, after: Side): Promise<Findings> {
  const { name } = after.benchmark;
  const { scorer, why } = basisOfSides(before, after);
  if (!scorer) return { notes: [`${name} is left out: ${why}.`], unjudged: 0 };
  const pairs = await pairTasks(store, before, after, scorer);
  const unjudged = scorer === 'judge' ? (await unjudgedIn(store, before)) + (await unjudgedIn(store, after)) : 0;
  const notes = await notesOnScoring(store, before, after, { scorer, why, paired: pairs.length, unjudged });
  if (pairs.length === 0) return { notes, unjudged };
  const changed = await whatDiffers(store, before, after);
  const tasks = [pairs.map(({ first }) => first), pairs.map(({ second }) => second)];
  const common = { name, scorer, sides: [before, after], tasks };
  return { evidence: evidenceOf(after.benchmark, { scorer, pairs, changed }), common, notes, unjudged };
}

export interface CompareOptions {
  /** Answers that wait for the judge count as right in this run and as wrong in the other. By default they are left out. */
  favoured?: keyof TaskPair;
  /** Pairs no task whose gold has changed. */
  isStrict?: boolean;
}

export interface Paired {
  comparison: Comparison;
  /** The tasks that its figures come from. */
  benchmarks: CommonBenchmark[];
}

/**
 * Pairs two runs by task and tests each benchmark and each average, on the scores of one grader and one judge.
 * Differences are the second minus the first.
 */
export async function pairRuns(
  store: Store,
  first: Run,
  second: Run,
  { favoured, isStrict }: CompareOptions = {},
): Promise<Paired> {
  const graded = await gradedAlike(store, [first, second]);
  const matches = matchBenchmarks(first.settings, second.settings);
  const matched = new Set(matches.flat());
  const notes = graded.flatMap(({ run: { id, status, settings }, regradedFrom }) => [
    ...mockWarnings(settings).map((warning) => `Run ${id}: ${warning}`),
    ...(status === 'completed' ? [] : [`Run ${id} is not complete, so only what it has scored is compared.`]),
    ...(regradedFrom
      ? [
          `Run ${id} was scored by grader ${regradedFrom}. Its replies are compared as grader ${todaysGrader({ settings })} reads them.`,
        ]
      : []),
    ...settings.benchmarks.filter((own) => !matched.has(own)).map(({ name }) => `${name} is only in run ${id}.`),
  ]);

  const findings: Findings[] = [];
  for (const match of matches) {
    const [before, after] = (['first', 'second'] as const).map((which, index): Side => ({
      run: graded[index]!.run,
      benchmark: match[index]!,
      isStrict,
      unjudged: favoured && (favoured === which ? 1 : 0),
    }));
    findings.push(await compareBenchmark(store, before!, after!));
  }
  notes.push(...notesOnApis(first, second), ...findings.flatMap((each) => each.notes));
  const benchmarks = findings.flatMap(({ evidence }) => evidence ?? []);

  const { rows, notes: leftOut } = rowsOf(benchmarks, { ...first.settings.averages, ...second.settings.averages });
  notes.push(...leftOut);
  for (const row of rows) Object.assign(row, mockField(first.settings), mockField(second.settings));
  const unjudged = sumOf(findings, (each) => each.unjudged);
  return {
    comparison: { first: first.id, second: second.id, rows, notes, unjudged },
    benchmarks: findings.flatMap(({ common }) => common ?? []),
  };
}

export async function compareRuns(...given: Parameters<typeof pairRuns>): Promise<Comparison> {
  return (await pairRuns(...given)).comparison;
}
