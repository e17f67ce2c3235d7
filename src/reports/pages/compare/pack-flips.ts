import type { Compared } from '../../../engine/compare/compared.ts';
import type { Flip } from '../../../engine/compare/flips.ts';
import { imagesShownIn, type Transcript } from '../../../engine/results/transcript.ts';
import type { Store } from '../../../store/store.ts';
import { imagesThatFit, REPORT_LIMITS } from '../../report-samples.ts';
import { type PackedSample, type Template, templateOf } from '../samples/packed.ts';
import type { PackedFlips } from './flip-source.ts';
import { readTries } from './read-flips.ts';
import { wonBy } from './select-flips.ts';

/** Of one file. `attempts` counts each run on each task. */
export const FLIP_LIMITS = { tasks: 1000, attempts: 4000, bytes: REPORT_LIMITS.bytes };

const TASKS_READ_TOGETHER = 50;

/** Takes from each list in turn, so that a pair of runs with few flips has all of them shown. */
function takeInTurn<Item>(lists: Item[][], most: number): Item[] {
  const taken = new Set<Item>();
  for (let place = 0; taken.size < most && lists.some((list) => place < list.length); place++)
    for (const list of lists) if (place < list.length && taken.size < most) taken.add(list[place]!);
  return [...taken];
}

/** The tasks on which the runs differ, as many as fit. The counts are of all. */
export async function packFlips(
  store: Store,
  { entrants, flips }: Compared,
  limits = FLIP_LIMITS,
): Promise<PackedFlips> {
  const places = [...entrants.keys()];
  const most = Math.min(limits.tasks, Math.floor(limits.attempts / places.length));
  const won = places.map((winner) =>
    places.map((loser) => {
      const tasks = wonBy(flips, winner, loser);
      return { count: tasks.length, first: tasks.slice(0, most) };
    }),
  );
  const chosen = takeInTurn(
    won.flat().map(({ first }) => first),
    most,
  );

  const samples: PackedSample[] = [];
  const templates = new Map<string, number>();
  const images = [];
  const pack = (transcript: Transcript): number => {
    const { prompt: _prompt, tools: _tools, ...own } = transcript;
    const template = JSON.stringify(templateOf(transcript));
    if (!templates.has(template)) templates.set(template, templates.size);
    return samples.push({ ...own, template: templates.get(template)! }) - 1;
  };
  const packed = new Map<Flip, PackedFlips['flips'][number]>();
  let bytes = 0;
  for (let start = 0; start < chosen.length; start += TASKS_READ_TOGETHER) {
    const chunk = chosen.slice(start, start + TASKS_READ_TOGETHER);
    for (const [at, tries] of (await readTries(store, chunk, places)).entries()) {
      const transcripts = [...new Set(tries.flatMap(({ best, worst }) => [best, worst]))];
      const size = Buffer.byteLength(JSON.stringify(transcripts));
      if (bytes + size > limits.bytes) continue;
      bytes += size;
      images.push(...transcripts.flatMap(imagesShownIn));
      const indices = new Map(transcripts.map((transcript) => [transcript, pack(transcript)]));
      const attempts = tries.map((each) => ({
        ...each,
        best: indices.get(each.best)!,
        worst: indices.get(each.worst)!,
      }));
      packed.set(chunk[at]!, { benchmark: { name: chunk[at]!.benchmark.name }, attempts });
    }
  }
  return {
    wins: won.map((row) => row.map(({ count }) => count)),
    flips: flips.flatMap((flip) => packed.get(flip) ?? []),
    samples,
    templates: Array.from(templates.keys(), (template) => JSON.parse(template) as Template),
    images: await imagesThatFit(store, images, limits.bytes),
  };
}
