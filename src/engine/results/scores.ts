import type {
  AverageResult,
  BenchmarkResult,
  Scored,
  ScoredAtK,
  SecondOpinion,
  ToolResults,
} from '../../core/types/results.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import { noScorer } from '../../scorers/registry.ts';
import { nameOfScorer } from '../../scorers/request.ts';
import { estimateHarmonicMean } from '../../stats/harmonic.ts';
import { averageOf, type Estimate, estimateMean } from '../../stats/interval.ts';
import { estimatePass, passAll, passAny, triesUpTo } from '../../stats/repeats.ts';
import { sumOf } from '../../stats/sums.ts';
import type { ToolTally } from '../../store/results.ts';
import type { Run } from '../../store/runs.ts';
import { decidingSource, type ScoreSource } from '../../store/scores.ts';
import type { Store } from '../../store/store.ts';
import type { Count, CountedTally } from '../../store/tallies.ts';
import { labelResultsOf } from './labels.ts';
import { solvedWithoutModel } from './model-use.ts';

export function percent(share: number): number {
  return Number((share * 100).toFixed(8)); // 0.57 * 100 is not 57 in floating point
}

export function inPercent(estimate: Estimate | null): Scored {
  if (!estimate) return { score: null, ci95: null };
  return { score: percent(estimate.mean), ci95: [percent(estimate.ci95[0]), percent(estimate.ci95[1])] };
}

interface Opinion {
  scored: SecondOpinion;
  /** Tasks with at least one sample that counts. */
  clusters: CountedTally[];
  count: (name: Count) => number;
}

async function opinionOf(store: Store, run: Run, benchmark: BenchmarkSettings, source: ScoreSource): Promise<Opinion> {
  const tally = await store.results.tally(run, benchmark.name, source);
  const clusters = tally.filter(({ samples }) => samples > 0);
  let estimate = estimateMean(clusters);
  if (benchmark.metric === 'harmonic-mean') {
    const labelled = await store.results.tallyByLabels(run, benchmark, source);
    estimate = estimateHarmonicMean([...Map.groupBy(labelled, ({ subject }) => subject).values()]);
  }
  const samples = sumOf(clusters, (cluster) => cluster.tasks * cluster.samples);
  const correct = sumOf(clusters, (cluster) => cluster.tasks * cluster.correct);
  return {
    scored: { ...inPercent(estimate), samples, correct },
    clusters,
    count: (name) => sumOf(tally, (row) => row[name]),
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

type OtherScores = Pick<BenchmarkResult, 'judge' | 'rule' | 'standard' | 'official' | 'otherScorers'>;

async function otherScores(
  store: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  headline: Opinion,
): Promise<OtherScores> {
  const { judge, protocol } = run.settings;
  const others: OtherScores = {};
  if (judge) {
    const { scored, count } = headline;
    const [errored, waiting] = [count('judgeErrored'), count('judgeWaiting')];
    others.judge = { model: judge.model, ...scored, asked: count('judged') + errored, errored, waiting };
    if (!benchmark.rubric && !benchmark.judgesAssertions)
      others.rule = (await opinionOf(store, run, benchmark, 'rule')).scored;
  }
  const other = protocol === 'opencompass' ? 'standard' : 'official';
  const { scored } = await opinionOf(store, run, benchmark, other);
  if (other === 'standard' || scored.samples > 0)
    others[other] = { ...scored, disagreements: await store.results.disagreements(run, benchmark.name, other) };
  for (const each of benchmark.otherScorers ?? []) {
    const name = nameOfScorer(each);
    const { scored: shown, count } = await opinionOf(store, run, benchmark, `other:${name}`);
    const labels = await labelResultsOf(store, run, benchmark, each, `other:${name}`);
    (others.otherScorers ??= []).push({
      name,
      ...shown,
      undecided: count('undecided'),
      errored: count('errored'),
      ...labels,
    });
  }
  return others;
}

async function resultOf(store: Store, run: Run, benchmark: BenchmarkSettings): Promise<BenchmarkResult> {
  const { name, tasks, totalTasks, repeats, metric } = benchmark;
  const { judge, agent } = run.settings;
  const judgeOnly = Boolean(benchmark.rubric);
  const scorer = benchmark.scorer === noScorer.id || (judgeOnly && !judge) ? null : decidingSource(run);
  const headline = await opinionOf(store, run, benchmark, decidingSource(run));
  const { scored, count } = headline;
  const result: BenchmarkResult = {
    benchmark: name,
    metric,
    scorer,
    scorerName: nameOfScorer(benchmark),
    scorerReason: benchmark.scorerReason,
    judgeOnly,
    tasks,
    totalTasks,
    subset: tasks < totalTasks,
    repeats,
    missing: tasks * repeats - scored.samples - count('unscored'),
    errored: (await store.results.errored(run.id, name)) + count('errored'),
    undecided: count('undecided'),
    unscored: count('unscored'),
    truncated: count('truncated'),
    overflowed: count('overflowed'),
    refused: count('refused'),
    crashed: count('crashed'),
    noAnswer: judgeOnly ? 0 : count('noAnswer'),
    ...scored,
    samples: scorer ? scored.samples : count('unscored'),
    ...(await labelResultsOf(store, run, benchmark, benchmark, decidingSource(run))),
    ...(await otherScores(store, run, benchmark, headline)),
  };
  if (agent !== 'direct') result.tool = toolResults(await store.results.toolUse(run, name));
  if (!scorer) return result;

  if (count('partial') > 0) result.partial = count('partial');
  if (agent === 'harness')
    result.solvedWithoutModel = sumOf(await solvedWithoutModel(store, run, benchmark), (task) => task.samples);
  if (benchmark.user) result.simulatedUser = run.settings.user!.model;
  const { doNothing } = benchmark;
  if (doNothing?.tasks) result.doNothing = { ...doNothing, score: percent(doNothing.passed / doNothing.tasks) };
  if (metric === 'harmonic-mean') result.microAverage = inPercent(estimateMean(headline.clusters));
  if (repeats > 1) {
    // Papers on conversations give pass^k for every k up to 8.
    const small = Array.from({ length: benchmark.user ? Math.min(repeats, 8) : 0 }, (_, index) => index + 1);
    const tries = [...new Set([...small, ...triesUpTo(repeats)])];
    const curve = (pass: typeof passAny): ScoredAtK[] =>
      tries.map((k) => ({ k, ...inPercent(estimatePass(headline.clusters, k, pass)) }));
    result.passAtK = curve(passAny);
    result.passAllK = curve(passAll);
  }
  return result;
}

export function resultsOf(store: Store, run: Run): Promise<BenchmarkResult[]> {
  return Array.fromAsync(run.settings.benchmarks, (benchmark) => resultOf(store, run, benchmark));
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
