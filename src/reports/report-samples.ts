import { dataUrlOf } from '../core/images.ts';
import type { Image } from '../core/types/model.ts';
import type { BenchmarkSettings } from '../core/types/settings.ts';
import { pagesOf } from '../engine/results/pages.ts';
import { type Filter, FILTERS, readPage } from '../engine/results/samples.ts';
import { type Transcript, transcriptOf } from '../engine/results/transcript.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type Packed, type PackedSample, type Template, templateOf } from './pages/samples/packed.ts';

/** A browser can open and search this much without a long wait. */
export const REPORT_LIMITS = {
  /** Of all transcripts together, and again of their images. */
  bytes: 50_000_000,
  /** Of one question, reply or reasoning. */
  characters: 100_000,
};

/** Keeps both ends, since the answer comes last. */
export function shorten(text: string, most: number): string {
  if (text.length <= most) return text;
  const gap = `\n\n[… ${text.length - most} characters left out; agent0 view and export have them …]\n\n`;
  return (text.slice(0, most / 2) + gap + text.slice(-most / 2)).toWellFormed();
}

function shortJson(value: object, characters: number): string {
  return JSON.stringify(value, (_, each: unknown) => (typeof each === 'string' ? shorten(each, characters) : each));
}

async function* transcriptsOf(
  store: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  only?: Filter,
): AsyncGenerator<Transcript> {
  for (const page of pagesOf(benchmark)) {
    for await (const stored of readPage(store, run, benchmark, page))
      if (!only || FILTERS[only](stored.sample)) yield transcriptOf(run, stored);
  }
}

/** The transcripts that fit. A run's order is a shuffle, so a benchmark's first samples are a random subset. */
export async function samplesThatFit(
  store: Store,
  run: Run,
  only?: Filter,
  limits = REPORT_LIMITS,
): Promise<{ packed: Packed; omissions: string[] }> {
  const { benchmarks } = run.settings;
  const kept = new Map(benchmarks.map((benchmark) => [benchmark, [] as PackedSample[]]));
  const places = new Map<string, number>();
  const omissions = only ? [`The transcripts are only those of the kind "${only}".`] : [];
  // Smallest first, so that the room they leave goes to the large ones.
  const bySize = benchmarks.toSorted((left, right) => left.tasks * left.repeats - right.tasks * right.repeats);
  let used = 0;
  for (const [index, benchmark] of bySize.entries()) {
    const ceiling = used + (limits.bytes - used) / (benchmarks.length - index);
    const samples = kept.get(benchmark)!;
    for await (const transcript of transcriptsOf(store, run, benchmark, only)) {
      const { prompt: _prompt, tools: _tools, ...own } = transcript;
      const template = shortJson(templateOf(transcript), limits.characters);
      const place = places.get(template) ?? places.size;
      const sample = shortJson({ ...own, template: place }, limits.characters);
      const bytes = Buffer.byteLength(sample) + (places.has(template) ? 0 : Buffer.byteLength(template));
      if (used + bytes > ceiling) {
        omissions.push(
          `A report holds ${limits.bytes / 1e6} MB of transcripts, so ${benchmark.name} has only a random ${samples.length} of them. The scores are of all. Narrow it with --only, or use view or export.`,
        );
        break;
      }
      used += bytes;
      places.set(template, place);
      samples.push(JSON.parse(sample) as PackedSample);
    }
  }
  const templates = Array.from(places.keys(), (template) => JSON.parse(template) as Template);
  const shown = templates.flatMap(({ prompt }) => prompt.flatMap(({ images = [] }) => images));
  const images = await imagesThatFit(store, shown, limits.bytes);
  return { packed: { samples: [...kept.values()].flat(), templates, images }, omissions };
}

/** Data URLs by hash, each once, until they fill the bytes. */
export async function imagesThatFit(store: Store, images: Image[], bytes = Infinity): Promise<Record<string, string>> {
  const urls: Record<string, string> = {};
  let used = 0;
  for (const image of images) {
    if (image.hash in urls) continue;
    const url = dataUrlOf(await store.images.load(image));
    if ((used += url.length) > bytes) break;
    urls[image.hash] = url;
  }
  return urls;
}
