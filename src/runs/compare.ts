import { harmonicMean, harmonicWeights } from '../stats/harmonic.ts';
import { changeOf, holm, pairedTest, shareOf, SIGNIFICANCE, type Stratum } from '../stats/paired.ts';
import { meanOf, sumOf } from '../stats/sums.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { Change, Comparison, ComparisonRow } from './compare-types.ts';
import { differences } from './differences.ts';
import { matchBenchmarks, pairTasks, type Side, type TaskPair } from './pairing.ts';
import { percent } from './scores.ts';

/** What one row is worked out from. */
interface Evidence {
  name: string;
  pairs: TaskPair[];
  strata: Stratum[];
  shares: { first: number; second: number };
  changed: string[];
}

function sharesOf(pairs: TaskPair[]): Evidence['shares'] {
  return {
    first: meanOf(pairs, ({ first }) => shareOf(first)),
    second: meanOf(pairs, ({ second }) => shareOf(second)),
  };
}

function underHarmonicMean(pairs: TaskPair[]): Pick<Evidence, 'strata' | 'shares'> {
  const groups = [...Map.groupBy(pairs, ({ second }) => second.subject).values()];
  const shares = groups.map(sharesOf);
  return {
    strata: harmonicWeights(shares).map((weight, index) => ({ weight, pairs: groups[index]! })),
    shares: {
      first: harmonicMean(shares.map(({ first }) => first)),
      second: harmonicMean(shares.map(({ second }) => second)),
    },
  };
}

/** What `differences` does not cover, because it does not stop a run from being resumed or is known only afterwards. */
async function circumstancesOf(store: Store, run: Run): Promise<Record<string, string>> {
  const served = new Set((await store.notes.served(run.id)).flatMap(({ model }) => model ?? []));
  return { 'served model': [...served].join(', '), grader: (await store.results.grader(run)) ?? '' };
}

async function whatDiffers(store: Store, first: Side, second: Side): Promise<string[]> {
  const named = differences(
    { ...first.run.settings, benchmarks: [first.benchmark] },
    { ...second.run.settings, benchmarks: [second.benchmark] },
  );
  const [was, now] = [await circumstancesOf(store, first.run), await circumstancesOf(store, second.run)];
  const isNamed = (key: string): boolean =>
    named.some((phrase) => phrase.startsWith(`${key.replace('served ', '')} was`));
  const others = Object.keys(was).filter((key) => was[key] && now[key] && was[key] !== now[key] && !isNamed(key));
  return [...named, ...others.map((key) => `${key} was "${was[key]}", now "${now[key]}"`)];
}

function averageEvidence(name: string, members: Evidence[]): Evidence {
  return {
    name,
    pairs: members.flatMap(({ pairs }) => pairs),
    strata: members.flatMap(({ strata }) =>
      strata.map(({ weight, pairs }) => ({ weight: weight / members.length, pairs })),
    ),
    shares: {
      first: meanOf(members, ({ shares }) => shares.first),
      second: meanOf(members, ({ shares }) => shares.second),
    },
    changed: [...new Set(members.flatMap(({ changed }) => changed))],
  };
}

function usageChange(pairs: TaskPair[], field: keyof ComparisonRow['perSample']): Change {
  const meanIn = (side: keyof TaskPair): number | null => {
    const usages = pairs.map((pair) => pair[side].usage);
    if (usages.some((usage) => usage[field] === null)) return null;
    return sumOf(usages, (usage) => usage[field]!) / sumOf(usages, ({ samples }) => samples);
  };
  return { first: meanIn('first'), second: meanIn('second') };
}

function rowsOf(family: Evidence[], kind: ComparisonRow['kind']): ComparisonRow[] {
  const tests = family.map(({ strata }) => pairedTest(strata));
  const corrected = holm(tests.map(({ pValue }) => pValue));
  return family.map(({ name, pairs, shares, changed }, index) => {
    const [test, pValue] = [tests[index]!, corrected[index]!];
    const moved = (sign: number): string[] =>
      kind === 'average'
        ? []
        : pairs.filter((pair) => Math.sign(changeOf(pair)) === sign).map(({ second }) => second.id);
    return {
      benchmark: name,
      kind,
      difference: percent(test.difference),
      ci95: [percent(test.ci95[0]), percent(test.ci95[1])],
      pValue,
      uncorrectedPValue: test.pValue,
      significant: pValue < SIGNIFICANCE,
      detectableDifference: percent(test.detectable),
      scores: { first: percent(shares.first), second: percent(shares.second) },
      pairedTasks: pairs.length,
      flipped: { better: moved(1), worse: moved(-1) },
      perSample: {
        promptTokens: usageChange(pairs, 'promptTokens'),
        completionTokens: usageChange(pairs, 'completionTokens'),
        latencyMs: usageChange(pairs, 'latencyMs'),
        costUsd: usageChange(pairs, 'costUsd'),
        toolCalls: usageChange(pairs, 'toolCalls'),
      },
      changed,
    };
  });
}

function notesOn({ benchmark: before }: Side, { benchmark: after }: Side, paired: number): string[] {
  if (paired === 0) return [`${after.name} is left out: the runs share no scored task of it.`];
  const most = Math.max(before.tasks, after.tasks);
  return [
    paired < most &&
      `${after.name}: only ${paired} tasks are scored in both runs, of ${before.tasks} and ${after.tasks}. The others are left out.`,
    (before.rubric ?? after.rubric) !== null && `${after.name} is compared on the judge's verdicts.`,
  ].filter((note) => note !== false);
}

/** Pairs two runs by task and tests each benchmark and each average. Differences are the second minus the first. */
export async function compareRuns(store: Store, first: Run, second: Run): Promise<Comparison> {
  const matches = matchBenchmarks(first, second);
  const matched = new Set(matches.flat().map(({ benchmark }) => benchmark));
  const notes = [first, second].flatMap(({ id, status, settings }) => [
    ...(status === 'completed' ? [] : [`Run ${id} is not complete, so only what it has scored is compared.`]),
    ...settings.benchmarks.filter((own) => !matched.has(own)).map(({ name }) => `${name} is only in run ${id}.`),
  ]);

  const benchmarks: Evidence[] = [];
  for (const [before, after] of matches) {
    const pairs = await pairTasks(store, before, after);
    notes.push(...notesOn(before, after, pairs.length));
    if (pairs.length === 0) continue;
    const scoring =
      after.benchmark.metric === 'harmonic-mean'
        ? underHarmonicMean(pairs)
        : { strata: [{ weight: 1, pairs }], shares: sharesOf(pairs) };
    benchmarks.push({
      name: after.benchmark.name,
      pairs,
      ...scoring,
      changed: await whatDiffers(store, before, after),
    });
  }

  const averages: Evidence[] = [];
  for (const [name, names] of Object.entries({ ...first.settings.averages, ...second.settings.averages })) {
    const members = [...benchmarks, ...averages].filter((member) => names.includes(member.name));
    if (members.length > 0 && members.length === names.length) averages.push(averageEvidence(name, members));
    else notes.push(`${name} is left out: not all of its benchmarks are scored in both runs.`);
  }
  if (averages.length === 0 && benchmarks.length > 1) averages.push(averageEvidence('average', benchmarks));

  const rows = [...rowsOf(benchmarks, 'benchmark'), ...rowsOf(averages, 'average')];
  return { first: first.id, second: second.id, rows, notes };
}
