import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import { mockField } from '../../models/mock/label.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Run } from '../../store/runs.ts';
import { decidingSource } from '../../store/scores.ts';
import type { Store } from '../../store/store.ts';
import { namesOfTasks, scoredTasks, type TaskPair } from '../compare/pairing.ts';
import type { Evidence } from '../compare/rows.ts';
import { underTodaysGrader } from '../results/regraded.ts';
import { type BaselineSource, MADE_WITH_MOCK, scoredOtherwise } from './baseline.ts';
import { type Baseline, type BaselineBenchmark, fromEntry } from './baseline-file.ts';
import { markOfSecret } from './digests.ts';
import { digestNamer, scoringOf } from './make-baseline.ts';
import { whyTooFew } from './overlap.ts';

/** A baseline's file with the key of its digests, as the store keeps it for the worker. */
export interface KeyedBaseline {
  baseline: Baseline;
  key: string;
}

/** A run's only benchmark is named after its file, which may have been renamed. */
export function counterpartIn(
  { benchmarks }: Baseline,
  settings: RunSettings,
  { name }: BenchmarkSettings,
): BaselineBenchmark | undefined {
  if (benchmarks.length === 1 && settings.benchmarks.length === 1) return benchmarks[0];
  return benchmarks.find((other) => other.name === name);
}

function howScoringDiffers(was: BaselineBenchmark, now: ReturnType<typeof scoringOf>): string | undefined {
  if (was.scorer !== now.scorer) return `its scorer is ${was.scorer}, and this run's is ${now.scorer}`;
  if (was.judge !== now.judge) return `it has ${was.judge}, and this run has ${now.judge}`;
  if (was.scoring !== now.scoring) return "the scorer's code or options, the rubric or the test has changed";
  if (was.scorerVersion === now.scorerVersion) return undefined;
  return `it has version ${was.scorerVersion} of the scorer ${now.scorer}, and this agent0 has version ${now.scorerVersion}`;
}

async function objectionTo(
  store: Store,
  { baseline, key }: KeyedBaseline,
  settings: RunSettings,
): Promise<string | undefined> {
  if (baseline.secret !== markOfSecret(key))
    return 'was made with another AGENT0_BASELINE_SECRET. Set the same one, or make a new baseline.';
  if (baseline.mock && !mockField(settings).mock) return MADE_WITH_MOCK;
  for (const benchmark of settings.benchmarks) {
    const theirs = counterpartIn(baseline, settings, benchmark);
    if (!theirs) return `has no benchmark called ${benchmark.name}. Make a new baseline.`;
    const why = howScoringDiffers(theirs, scoringOf(settings, benchmark, key));
    if (why) return scoredOtherwise(benchmark.name, why);
    const ours = await namesOfTasks(store, benchmark, digestNamer(key));
    const digests = Object.keys(theirs.tasks);
    const shared = digests.filter((digest) => ours.has(digest)).length;
    const tooFew = whyTooFew(shared, { ...theirs, tasks: digests.length }, { ...benchmark, tasks: ours.size });
    if (tooFew) return `cannot gate ${benchmark.name}: ${tooFew}. Make a new baseline.`;
  }
  return undefined;
}

function noteOnPairs(name: string, paired: number, ours: number, theirs: number): string[] {
  if (paired === Math.max(ours, theirs)) return [];
  return [
    `${name} is compared on the ${paired} tasks in common. That leaves out ${ours - paired} of this run's and ${theirs - paired} of the baseline's, which were added, removed or changed.`,
  ];
}

async function compareWith(
  store: Store,
  { baseline, key }: KeyedBaseline,
  given: Run,
  favoured?: keyof TaskPair,
): ReturnType<BaselineSource['compare']> {
  const { evidenceOf, rowsOf } = await import('../compare/rows.ts'); // its distributions are slow to load
  const run = await underTodaysGrader(store, given);
  const { settings } = run;
  const scorer = decidingSource(run);
  const found = { evidence: [] as Evidence[], notes: [] as string[], unjudged: 0 };
  const unused = new Set(baseline.benchmarks);
  for (const benchmark of settings.benchmarks) {
    const theirs = counterpartIn(baseline, settings, benchmark)!;
    unused.delete(theirs);
    const unjudged = favoured && (favoured === 'second' ? 1 : 0);
    const ours = await scoredTasks(store, { run, benchmark, unjudged }, scorer, digestNamer(key));
    const pairs = [...ours].flatMap(([digest, second]): TaskPair[] => {
      const entry = theirs.tasks[digest];
      return entry === undefined ? [] : [{ first: { ...second, ...fromEntry(entry), usage: undefined }, second }];
    });
    if (pairs.length > 0) found.evidence.push(evidenceOf(benchmark, { scorer, pairs, changed: [] }));
    found.notes.push(...noteOnPairs(benchmark.name, pairs.length, ours.size, Object.keys(theirs.tasks).length));
    const tally = await store.results.tally(run, benchmark.name);
    found.unjudged += sumOf(tally, ({ judgeErrored, judgeWaiting }) => judgeErrored + judgeWaiting);
  }
  const { rows, notes } = rowsOf(found.evidence, settings.averages);
  const onlyThere = [...unused].map(({ name }) => `${name} is only in the baseline.`);
  return { rows, notes: [...found.notes, ...onlyThere, ...notes], unjudged: found.unjudged };
}

export function fileBaseline(store: Store, file: KeyedBaseline): BaselineSource {
  return {
    objection: (settings) => objectionTo(store, file, settings),
    compare: (run, favoured) => compareWith(store, file, run, favoured),
    remedyForUnjudged: 'Have them judged with `agent0 rescore` and `agent0 resume`',
  };
}
