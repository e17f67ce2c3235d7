import { estimateHarmonicMean } from '../stats/harmonic.ts';
import { averageOf, type Estimate, estimateAccuracy } from '../stats/interval.ts';
import { estimatePass, passAll, passAny, triesUpTo } from '../stats/repeats.ts';
import { sumOf } from '../stats/sums.ts';
import type { CountedTally, ToolTally } from '../store/results.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { Scorer } from '../store/verdicts.ts';
import type { AverageResult, BenchmarkResult, Scored, ScoredAtK, SecondOpinion, ToolResults } from './result-types.ts';
import type { BenchmarkSettings, RunSettings } from './settings-types.ts';

export function percent(share: number): number {
  return Number((share * 100).toFixed(8)); // 0.57 * 100 is not 57 in floating point
}

export function inPercent(estimate: Estimate | null): Scored {
  if (!estimate) return { score: null, ci95: null };
  return { score: percent(estimate.mean), ci95: [percent(estimate.ci95[0]), percent(estimate.ci95[1])] };
}

interface Opinion {
  scored: SecondOpinion;
  /** Tasks with at least one verdict. */
  clusters: CountedTally[];
  total: (count: keyof CountedTally) => number;
}

async function opinionOf(store: Store, run: Run, benchmark: BenchmarkSettings, scorer: Scorer): Promise<Opinion> {
  const tally = await store.results.tally(run, benchmark.name, scorer);
  const clusters = tally.filter(({ samples }) => samples > 0);
  let estimate = estimateAccuracy(clusters);
  if (benchmark.metric === 'harmonic-mean') {
    const labelled = await store.results.tallyByMetadata(run, benchmark, scorer);
    estimate = estimateHarmonicMean([...Map.groupBy(labelled, ({ metadata }) => metadata.subject).values()]);
  }
  const samples = sumOf(clusters, (cluster) => cluster.tasks * cluster.samples);
  const correct = sumOf(clusters, (cluster) => cluster.tasks * cluster.correct);
  return {
    scored: { ...inPercent(estimate), samples, correct },
    clusters,
    total: (count) => sumOf(tally, (row) => row[count]),
  };
}

function toolResults(tally: ToolTally[]): ToolResults {
  const calls = sumOf(tally, ({ toolCalls, samples }) => toolCalls * samples);
  const errors = sumOf(tally, (row) => row.errors);
  return {
    calls,
    callsPerSample: calls && calls / sumOf(tally, ({ samples }) => samples),
    errors,
    errorRate: calls > 0 ? percent(errors / calls) : null,
    outOfCalls: sumOf(tally, (row) => row.outOfCalls),
    byCalls: tally.map(({ toolCalls, samples }) => ({ calls: toolCalls, samples })),
  };
}

async function resultOf(store: Store, run: Run, benchmark: BenchmarkSettings): Promise<BenchmarkResult> {
  const { name, tasks, totalTasks, repeats, metric } = benchmark;
  const { judge, protocol } = run.settings;
  const judgeOnly = Boolean(benchmark.rubric);
  const rule = await opinionOf(store, run, benchmark, 'rule');
  const result: BenchmarkResult = {
    benchmark: name,
    metric,
    judgeOnly,
    tasks,
    totalTasks,
    subset: tasks < totalTasks,
    repeats,
    missing: tasks * repeats - rule.scored.samples,
    errored: await store.results.errored(run.id, name),
    truncated: rule.total('truncated'),
    overflowed: rule.total('overflowed'),
    refused: rule.total('refused'),
    crashed: rule.total('crashed'),
    noAnswer: judgeOnly ? 0 : rule.total('noAnswer'),
    ...rule.scored,
    ...(judgeOnly && inPercent(null)),
  };

  let headline = rule;
  if (judge) {
    const judged = await opinionOf(store, run, benchmark, 'judge');
    const [asked, errored] = [judged.total('asked'), judged.total('unjudged')];
    result.judge = { model: judge.model, ...judged.scored, asked, errored };
    if (judgeOnly) headline = judged;
  }
  if (protocol === 'opencompass') {
    const { scored } = await opinionOf(store, run, benchmark, 'standard');
    result.standard = { ...scored, disagreements: await store.results.disagreements(run, name) };
  }
  if (run.settings.agent !== 'direct') result.tool = toolResults(await store.results.toolUse(run.id, name));
  if (metric === 'harmonic-mean') result.microAverage = inPercent(estimateAccuracy(headline.clusters));
  if (repeats > 1) {
    const curve = (pass: typeof passAny): ScoredAtK[] =>
      triesUpTo(repeats).map((k) => ({ k, ...inPercent(estimatePass(headline.clusters, k, pass)) }));
    result.passAtK = curve(passAny);
    result.passAllK = curve(passAll);
  }
  return result;
}

export async function resultsOf(store: Store, run: Run): Promise<BenchmarkResult[]> {
  const results: BenchmarkResult[] = [];
  for (const benchmark of run.settings.benchmarks) results.push(await resultOf(store, run, benchmark));
  return results;
}

/** An average has no score until each of its benchmarks has one. */
export function averagesOf({ averages }: RunSettings, results: BenchmarkResult[]): AverageResult[] {
  const known = new Map<string, Scored>(results.map((result) => [result.benchmark, result]));
  return Object.entries(averages).map(([name, benchmarks]) => {
    const estimates = benchmarks.flatMap((member): Estimate[] => {
      const { score = null, ci95 } = known.get(member) ?? {};
      return score !== null && ci95 ? [{ mean: score / 100, ci95: [ci95[0] / 100, ci95[1] / 100] }] : [];
    });
    const whole = estimates.length > 0 && estimates.length === benchmarks.length;
    const average = { name, benchmarks, ...inPercent(whole ? averageOf(estimates) : null) };
    known.set(name, average);
    return average;
  });
}
