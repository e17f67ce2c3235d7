// The kinds of all of a benchmark's samples, in two bytes each, so that a filter reads nothing from the store.
import type { Outcome } from '../../core/types/model.ts';
import type { Cause, SampleKind } from '../../core/types/samples.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { Run } from '../../store/runs.ts';
import { groupOf } from '../../store/sample-groups.ts';
import type { Store } from '../../store/store.ts';
import { causeOf, kindsOf, type Scored, verdictOf } from './kinds.ts';
import { pagesOf } from './pages.ts';

export interface SampleClass {
  kinds: SampleKind[];
  cause: Cause | null;
}

export interface SampleIndex {
  /** The first is undefined, and stands for an episode that has neither a reply nor a failure. */
  classes: (SampleClass | undefined)[];
  /** By place, which is `task * repeats + repeat`. */
  classAt: Uint16Array;
}

/** Visits the samples that have no score: those whose calls failed, and the replies that wait for the scorer. */
async function forEachUnscored(
  { transcripts }: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  classAt: Uint16Array,
  visit: (place: number, outcome?: Outcome) => void,
): Promise<void> {
  const { repeats } = benchmark;
  for (const page of pagesOf(benchmark)) {
    const ofPage = classAt.subarray(page.firstTask * repeats, (page.firstTask + page.taskCount) * repeats);
    if (!ofPage.includes(0)) continue;
    for (const { task, repeat } of await transcripts.errored(run, page)) visit(task * repeats + repeat);
    if (!ofPage.includes(0)) continue;
    for (const { task, repeat, outcome } of await transcripts.outcomes(run, page))
      if (classAt[task * repeats + repeat] === 0) visit(task * repeats + repeat, outcome);
  }
}

async function buildIndex(store: Store, run: Run, benchmark: BenchmarkSettings): Promise<SampleIndex> {
  const { results } = store;
  const { name, tasks, repeats } = benchmark;
  const scores = await results.scores(run, name);
  const owns = run.settings.judge ? await results.scores(run, name, 'rule') : scores;
  const standards = await results.scores(run, name, 'standard');
  const officials = await results.scores(run, name, 'official');
  const tools = run.settings.agent === 'direct' ? undefined : await results.tools(run, name);
  const { labels, labelAt } = await results.labels(benchmark);
  const hasAssertions = (place: number): boolean | undefined =>
    labels[labelAt[Math.floor(place / repeats)] ?? 0]!.hasAssertions;

  const index: SampleIndex = { classes: [undefined], classAt: new Uint16Array(tasks * repeats) };
  const numbers = new Map<string, number>();
  function classify(place: number, outcome?: Outcome): number {
    const own = groupOf(owns, place);
    const scored: Scored = {
      outcome,
      score: groupOf(scores, place),
      own: own && { ...own, extracted: own.hasAnswer ? '' : null },
      standard: groupOf(standards, place),
      official: groupOf(officials, place),
      tools: tools && groupOf(tools, place),
      hasAssertions: hasAssertions(place),
    };
    const verdict = verdictOf(scored);
    const found = { kinds: kindsOf(verdict), cause: causeOf(verdict) };
    const key = `${found.cause} ${found.kinds.join()}`;
    if (!numbers.has(key)) numbers.set(key, index.classes.push(found) - 1);
    return numbers.get(key)!;
  }

  // Samples that are in the same groups are of the same class, which is then worked out once.
  const others = [owns, standards, officials, tools].flatMap((each) =>
    each && each !== scores && each.groups.length > 1 ? [each.groupAt] : [],
  );
  const known = new Map<number | string, number>();
  scores.groupAt.forEach((group, place) => {
    if (group === 0) return;
    let key: number | string = hasAssertions(place) ? -group : group;
    for (const groupAt of others) key = `${key} ${groupAt[place]}`;
    if (!known.has(key)) known.set(key, classify(place, scores.groups[group]!.outcome));
    index.classAt[place] = known.get(key)!;
  });
  await forEachUnscored(store, run, benchmark, index.classAt, (place, outcome) => {
    index.classAt[place] = classify(place, outcome);
  });
  return index;
}

export function indexOf(store: Store, run: Run, benchmark: BenchmarkSettings): Promise<SampleIndex> {
  const build = (): Promise<SampleIndex> => buildIndex(store, run, benchmark);
  return store.cache.get([run], `index/${benchmark.name}`, build, ({ classAt }) => classAt.byteLength);
}
