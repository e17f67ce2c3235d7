import type { RankedPair, RankedRun, Ranking } from '../../core/types/ranking.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import { estimateHarmonicMean } from '../../stats/harmonic.ts';
import { averageOf, type Estimate, estimateMean } from '../../stats/interval.ts';
import { SIGNIFICANCE, type Stratum } from '../../stats/paired.ts';
import { paretoFront } from '../../stats/pareto.ts';
import { type Duel, ranksOf, testAllPairs } from '../../stats/ranks.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { TaskUsage } from '../../store/transcripts.ts';
import { gradedAlike, todaysGrader } from '../results/regraded.ts';
import { percent } from '../results/scores.ts';
import { episodeCount } from '../settings/settings.ts';
import { type CommonBenchmark, lineUp, type Lineup } from './common-tasks.ts';
import { entrantsOf } from './entrants.ts';
import type { ScoredTask } from './pairing.ts';
import { notesOnLineup } from './ranking-notes.ts';
import { evidenceOf } from './rows.ts';

/** The suite's last average that covers exactly these benchmarks, or else their plain mean. */
export function measureOf(averages: RunSettings['averages'], names: string[]): { name: string; weights: number[] } {
  const weights = new Map(names.map((name) => [name, names.map((other) => Number(other === name))]));
  let measure = { name: names.length === 1 ? names[0]! : 'average', weights: names.map(() => 1 / names.length) };
  for (const [name, members] of Object.entries(names.length > 1 ? averages : {})) {
    if (!members.every((member) => weights.has(member))) continue;
    const own = names.map((_, index) => sumOf(members, (member) => weights.get(member)![index]!) / members.length);
    weights.set(name, own);
    if (own.every((weight) => weight > 0)) measure = { name, weights: own };
  }
  return measure;
}

function estimateOf({ sides, tasks }: CommonBenchmark, place: number): Estimate {
  const clusters = tasks[place]!.map((task) => ({ ...task, tasks: 1, correct: Math.floor(task.total) }));
  return sides[0]!.benchmark.metric === 'harmonic-mean'
    ? estimateHarmonicMean([...Map.groupBy(clusters, ({ subject }) => subject).values()])!
    : estimateMean(clusters)!;
}

function perSampleOf(tasks: ScoredTask[]): RankedRun['perSample'] {
  const usages = tasks.map(({ usage }) => usage!);
  const mean = (value: (usage: TaskUsage) => number): number =>
    sumOf(usages, value) / sumOf(usages, ({ samples }) => samples);
  return {
    // Rounded, so that the order of a sum cannot make one of two equal costs the lower.
    costUsd: usages.some(({ costUsd }) => costUsd === null)
      ? null
      : Number(mean(({ costUsd }) => costUsd!).toPrecision(10)),
    tokens: mean(({ promptTokens, completionTokens }) => promptTokens + completionTokens),
    latencyMs: mean(({ latencyMs }) => latencyMs),
  };
}

function toPair({ first, second, difference, ci95, pValue, corrected, detectable }: Duel, runs: Run[]): RankedPair {
  const isSecondHigher = percent(difference) > 0;
  const [low, high] = ci95.map(percent) as [number, number];
  return {
    higher: runs[isSecondHigher ? second : first]!.id,
    lower: runs[isSecondHigher ? first : second]!.id,
    difference: Math.abs(percent(difference)),
    ci95: isSecondHigher ? [low, high] : [-high, -low],
    pValue: corrected,
    uncorrectedPValue: pValue,
    significant: corrected < SIGNIFICANCE,
    detectableDifference: percent(detectable),
  };
}

function whyUnfinished({ status, reason, saved, settings }: Run): string {
  if (status === 'failed') return `it failed: ${reason}`;
  const isOwnReason = reason && status !== 'cancelled' && status !== 'running';
  return `it is unfinished, with ${saved} of ${episodeCount(settings)} samples saved${isOwnReason ? `: ${reason}` : ''}`;
}

/**
 * Ranks runs by paired tests on the tasks that they all have scored. An unfinished run is not ranked, since
 * the samples that it lacks may be the hard ones.
 */
export async function rankRuns(store: Store, given: Run[]): Promise<{ ranking: Ranking; lineup: Lineup }> {
  const { entrants, prompts } = await entrantsOf(store, given);
  const graded = await gradedAlike(
    store,
    given.filter(({ status }) => status === 'completed'),
  );
  const lineup = await lineUp(
    store,
    graded.map(({ run }) => run),
  );
  const { runs, benchmarks, leftOut } = lineup;
  const { name, weights } = measureOf(
    runs[0]?.settings.averages ?? {},
    benchmarks.map((benchmark) => benchmark.name),
  );

  const strataOf = (first: number, second: number): Stratum[] =>
    benchmarks.flatMap(({ sides, scorer, tasks }, index) => {
      const pairs = tasks[first]!.map((task, place) => ({ first: task, second: tasks[second]![place]! }));
      const { strata } = evidenceOf(sides[0]!.benchmark, { scorer, pairs, changed: [] });
      return strata.map((stratum) => ({ ...stratum, weight: stratum.weight * weights[index]! }));
    });
  const duels = testAllPairs(runs.length, strataOf);
  const ranks = ranksOf(runs.length, duels);

  const scored = runs.map(({ id }, place) => {
    const estimates = benchmarks.map((benchmark) => estimateOf(benchmark, place));
    const { mean, ci95 } = averageOf(estimates, weights);
    return {
      ...entrants.find(({ runId }) => runId === id)!,
      rank: ranks[place]!,
      score: percent(mean),
      ci95: ci95.map(percent) as [number, number],
      benchmarks: estimates.map((each, index) => ({ benchmark: benchmarks[index]!.name, score: percent(each.mean) })),
      perSample: perSampleOf(benchmarks.flatMap(({ tasks }) => tasks[place]!)),
    };
  });
  const isPriced = scored.every(({ perSample }) => perSample.costUsd !== null);
  const front = paretoFront(
    scored.map(({ score, perSample }) => ({ score, cost: isPriced ? perSample.costUsd! : perSample.tokens })),
  );

  const regraded = graded.flatMap(({ run, regradedFrom }) =>
    regradedFrom ? `Run ${run.id} is ranked as grader ${todaysGrader(run)} reads it, not grader ${regradedFrom}.` : [],
  );
  const ranking: Ranking = {
    measure: name,
    tasks: sumOf(benchmarks, ({ tasks }) => tasks[0]!.length),
    runs: scored
      .map((run, place) => ({ ...run, onFront: front[place]! }))
      .sort((one, other) => one.rank - other.rank || other.score - one.score),
    unranked: given.flatMap((run, index) =>
      runs.some(({ id }) => id === run.id)
        ? []
        : { ...entrants[index]!, why: leftOut.get(run.id) ?? whyUnfinished(run) },
    ),
    pairs: duels.map((duel) => toPair(duel, runs)),
    costBasis: isPriced ? 'usd' : 'tokens',
    prompts,
    notes: [...new Set([...regraded, ...(await notesOnLineup(store, lineup))])],
  };
  return { ranking, lineup };
}
