// The viewer's source of samples: a filtered page of a run's list, and one sample by its key.
import type { SampleFilter, SampleKey, SamplePage, SampleQuery, SampleRow } from '../../core/types/samples.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { indexOf, type SampleClass } from './sample-index.ts';
import { readPage, type StoredSample } from './samples.ts';

const QUESTION_SHOWN = 160;
const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

/** 1 at the place of each sample that holds the text. */
function searched(
  store: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  text: string,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const search = (): Promise<Uint8Array> => store.search.samples(run, benchmark, text, signal);
  return store.cache.get([run], JSON.stringify(['search', benchmark.name, text]), search, ({ length }) => length);
}

/** The ranks of the tasks that hold the text, or any of whose samples does. */
export async function tasksMatching(
  store: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  text: string,
  signal?: AbortSignal,
): Promise<Set<number>> {
  const ranks = new Set<number>();
  (await searched(store, run, benchmark, text.trim(), signal)).forEach((holds, place) => {
    if (holds) ranks.add(Math.floor(place / benchmark.repeats));
  });
  return ranks;
}

function ranksOf({ cache, taskOutlines }: Store, { dataset }: BenchmarkSettings, taskId: string): Promise<number[]> {
  return cache.get([], JSON.stringify(['ranks', dataset, taskId]), () => taskOutlines.ranksOf(dataset, taskId));
}

/** Gives a test of a sample's place against all of the filter but its kind and cause. */
async function scopeOf(
  store: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  { subject, level, taskId, search = '' }: SampleFilter,
  signal?: AbortSignal,
): Promise<(place: number) => boolean> {
  const { labels, labelAt } = await store.results.labels(benchmark);
  const fits = labels.map((own) => (!subject || own.subject === subject) && (!level || own.level === level));
  const ranks = taskId ? new Set(await ranksOf(store, benchmark, taskId)) : undefined;
  if (!fits.includes(true) || ranks?.size === 0) return () => false;
  const holds = search.trim() ? await searched(store, run, benchmark, search.trim(), signal) : undefined;
  return (place) => {
    const task = Math.floor(place / benchmark.repeats);
    return fits[labelAt[task] ?? 0]! && (!ranks || ranks.has(task)) && (!holds || holds[place] === 1);
  };
}

function addTo({ counts }: SamplePage, { kinds, cause }: SampleClass, samples: number): void {
  counts.all += samples;
  for (const kind of kinds) counts.kinds[kind] = (counts.kinds[kind] ?? 0) + samples;
  if (cause) counts.causes[cause] = (counts.causes[cause] ?? 0) + samples;
}

async function rowAt(
  store: Store,
  { name, dataset, repeats }: BenchmarkSettings,
  place: number,
  { kinds }: SampleClass,
): Promise<SampleRow> {
  const { id, question } = (await store.datasets.tasks(dataset, Math.floor(place / repeats), 1))[0]!;
  const start = question.slice(0, QUESTION_SHOWN).toWellFormed();
  return { benchmark: name, taskId: id, repeat: place % repeats, question: start, kinds };
}

/** `signal` ends a search that nobody waits for any more. */
export async function listSamples(
  store: Store,
  run: Run,
  query: SampleQuery,
  signal?: AbortSignal,
): Promise<SamplePage> {
  const { kind, cause, offset, limit } = query;
  const page: SamplePage = { rows: [], total: 0, counts: { all: 0, kinds: {}, causes: {} } };
  for (const benchmark of run.settings.benchmarks) {
    if (query.benchmark && query.benchmark !== benchmark.name) continue;
    const { classes, classAt } = await indexOf(store, run, benchmark);
    const isInScope = await scopeOf(store, run, benchmark, query, signal);
    const isChosen = classes.map((own) => (!kind || own?.kinds.includes(kind)) && (!cause || own?.cause === cause));
    const sizes = new Uint32Array(classes.length);
    const shown: number[] = [];
    for (let place = 0; place < classAt.length; place++) {
      const own = classAt[place]!;
      if (own === 0 || !isInScope(place)) continue;
      sizes[own]!++;
      if (isChosen[own] && ++page.total > offset && page.total <= offset + limit) shown.push(place);
    }
    sizes.forEach((samples, own) => samples > 0 && addTo(page, classes[own]!, samples));
    for (const place of shown) page.rows.push(await rowAt(store, benchmark, place, classes[classAt[place]!]!));
  }
  return page;
}

export async function findSample(store: Store, run: Run, key: SampleKey): Promise<StoredSample | undefined> {
  const benchmark = run.settings.benchmarks.find(({ name }) => name === key.benchmark);
  if (!benchmark) return undefined;
  for (const firstTask of await ranksOf(store, benchmark, key.taskId)) {
    for await (const stored of readPage(store, run, benchmark, { benchmark: key.benchmark, firstTask, taskCount: 1 }))
      if (stored.sample.repeat === key.repeat) return stored;
  }
  return undefined;
}

/** The values by which a run's samples can be filtered. */
export async function facetsOf(store: Store, run: Run): Promise<Record<'benchmark' | 'subject' | 'level', string[]>> {
  const { benchmarks } = run.settings;
  const all = (await Array.fromAsync(benchmarks, (each) => store.results.labels(each))).flatMap(({ labels }) => labels);
  const valuesOf = (field: 'subject' | 'level'): string[] =>
    [...new Set(all.flatMap((labels) => labels[field] || []))].sort(NATURAL_ORDER.compare);
  return { benchmark: benchmarks.map(({ name }) => name), subject: valuesOf('subject'), level: valuesOf('level') };
}
