import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type {
  AnalyzedResult,
  EarlierScores,
  GroupResult,
  RunAnalysis,
  RunSummary,
  ScoredAtK,
} from '../../core/types/results.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import { equivalent } from '../../scorers/math/grade.ts';
import { SMALL_GROUP } from '../../stats/harmonic.ts';
import { type Cluster, estimateMean } from '../../stats/interval.ts';
import { majorityBallots, mergeVotes } from '../../stats/repeats.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { LabelledTally } from '../../store/tallies.ts';
import { settingsOf } from '../settings/settings.ts';
import { pagesOf } from './pages.ts';
import { inPercent, resultsOf } from './scores.ts';
import { votesByTask } from './votes.ts';

const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

function breakdown(tally: LabelledTally[], field: 'subject' | 'level'): GroupResult[] {
  if (!tally.some((row) => row[field])) return [];
  return [...Map.groupBy(tally, (row) => row[field] || '(none)')]
    .map(([name, clusters]) => ({
      name,
      tasks: sumOf(clusters, ({ tasks }) => tasks),
      samples: sumOf(clusters, ({ tasks, samples }) => tasks * samples),
      correct: sumOf(clusters, ({ tasks, correct }) => tasks * correct),
      ...inPercent(estimateMean(clusters)),
    }))
    .sort((left, right) => NATURAL_ORDER.compare(left.name, right.name));
}

/** Undefined if the scorer gives credit and names no answer, which leaves nothing to vote on. */
async function majorityOf(
  store: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  tries: ScoredAtK[],
): Promise<ScoredAtK[] | undefined> {
  const curve = tries.map(({ k }) => ({ k, ballots: [] as Cluster[] }));
  let [hasAnswers, hasCredit] = [false, false];
  for (const page of pagesOf(benchmark)) {
    await yieldToOthers();
    for (const samples of (await votesByTask(store, run, page)).values()) {
      hasAnswers ||= samples.some(({ answer }) => answer !== null);
      hasCredit ||= samples.some(({ value }) => value > 0);
      // Where all samples have one value it does not matter which answer wins, and comparing answers is slow.
      const isSettled = samples.every(({ value }) => value === samples[0]!.value);
      const votes = isSettled ? samples : mergeVotes(samples, equivalent);
      for (const { k, ballots } of curve) ballots.push(majorityBallots(votes, k));
    }
  }
  if (hasCredit && !hasAnswers) return undefined;
  return curve.map(({ k, ballots }) => ({ k, ...inPercent(estimateMean(ballots)) }));
}

function earlierScores(store: Store, run: Run): Promise<EarlierScores[]> {
  return Array.fromAsync({ length: run.revision }, async (_, revision) => {
    const then = { ...run, revision };
    const results = (await resultsOf(store, then)).map(({ benchmark, score, ci95 }) => ({ benchmark, score, ci95 }));
    return { revision, grader: await store.results.grader(then), results };
  });
}

function smallGroupWarning({ benchmark, metric, bySubject }: AnalyzedResult): string[] {
  return metric === 'harmonic-mean' && bySubject.some(({ tasks }) => tasks < SMALL_GROUP)
    ? [
        `${benchmark} has subjects with under ${SMALL_GROUP} scored tasks, so its harmonic mean runs low. Prefer its micro average.`,
      ]
    : [];
}

/** Of the run's first benchmark. */
export async function levelsOf(store: Store, run: Run): Promise<GroupResult[]> {
  return breakdown(await store.results.tallyByLabels(run, run.settings.benchmarks[0]!), 'level');
}

/** Adds the slower figures to a summary: majority votes, breakdowns and earlier scores. */
export async function analyze(store: Store, run: Run, summary: RunSummary): Promise<RunAnalysis> {
  const results = await Array.fromAsync(summary.results, async (result): Promise<AnalyzedResult> => {
    const benchmark = settingsOf(run.settings, result.benchmark);
    const { labels } = await store.results.labels(benchmark);
    const tally = labels.length > 1 ? await store.results.tallyByLabels(run, benchmark) : [];
    const majority = (tries: ScoredAtK[]): ReturnType<typeof majorityOf> =>
      store.cache.get([run], `majority/${benchmark.name}`, () => majorityOf(store, run, benchmark, tries));
    return {
      ...result,
      ...(result.passAtK &&
        !result.judgeOnly &&
        benchmark.scorer !== 'code' && // two right programs are seldom the same text
        !benchmark.user && { majorityAtK: await majority(result.passAtK) }),
      bySubject: breakdown(tally, 'subject'),
      byLevel: breakdown(tally, 'level'),
    };
  });
  return {
    ...summary,
    results,
    earlierRevisions: await earlierScores(store, run),
    warnings: [...summary.warnings, ...results.flatMap(smallGroupWarning)],
  };
}
