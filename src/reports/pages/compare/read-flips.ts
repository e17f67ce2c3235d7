// Reads the transcripts of flipped tasks: a page of them for the viewer, or as many as fit in a file.
import type { Compared } from '../../../engine/compare/compared.ts';
import type { Flip, FlipBenchmark } from '../../../engine/compare/flips.ts';
import { tasksMatching } from '../../../engine/results/sample-list.ts';
import { readPage } from '../../../engine/results/samples.ts';
import { imagesShownIn, type Transcript, transcriptOf } from '../../../engine/results/transcript.ts';
import type { Store } from '../../../store/store.ts';
import { imagesThatFit } from '../../report-samples.ts';
import {
  type FlipPage,
  type FlipParams,
  type Pair,
  pairIn,
  selectFlips,
  sideBySide,
  type Tried,
  wonBy,
} from './select-flips.ts';

/** Tasks this close together are read with one set of queries. */
const NEAR_RANKS = 32;

/** By rank. */
async function transcriptsAt(
  store: Store,
  { run, benchmark }: FlipBenchmark['sides'][number],
  ranks: number[],
): Promise<Map<number, Transcript[]>> {
  const found = new Map(ranks.map((rank) => [rank, [] as Transcript[]]));
  for (const near of Map.groupBy(ranks, (rank) => Math.floor(rank / NEAR_RANKS)).values()) {
    const firstTask = Math.min(...near);
    const range = { benchmark: benchmark.name, firstTask, taskCount: Math.max(...near) - firstTask + 1 };
    for await (const stored of readPage(store, run, benchmark, range))
      found.get(stored.task.rank)?.push(transcriptOf(run, stored));
  }
  return found;
}

/** For each flip, the tries of the runs at `places`. They are ordered by the scores that were compared. */
export async function readTries(store: Store, flips: Flip[], places: number[]): Promise<Tried<Transcript>[][]> {
  const read = new Map(flips.map((flip) => [flip, [] as Tried<Transcript>[]]));
  for (const [{ sides, scorer }, own] of Map.groupBy(flips, ({ benchmark }) => benchmark)) {
    const valueOf = (transcript: Transcript): number | undefined =>
      transcript[scorer === 'judge' ? 'value' : 'ruleValue'];
    for (const place of places) {
      const ranks = own.map(({ attempts }) => attempts[place]!.rank);
      const transcripts = await transcriptsAt(store, sides[place]!, ranks);
      for (const flip of own) {
        const { id, rank, score } = flip.attempts[place]!;
        const scored = transcripts.get(rank)!.filter((transcript) => valueOf(transcript) !== undefined);
        const [worst] = scored.toSorted((one, other) => valueOf(one)! - valueOf(other)!);
        const [best] = scored.toSorted((one, other) => valueOf(other)! - valueOf(one)!);
        read.get(flip)!.push({ id, score, tries: scored.length, best: best!, worst: worst! });
      }
    }
  }
  return [...read.values()];
}

/** Two runs as they were named. Of more, the best and the next that differs from it. */
export function usualPair(compared: Compared): Pair {
  if ('comparison' in compared) return [0, 1];
  const { ranking, entrants, flips } = compared;
  const [best, ...others] = ranking.runs.map((run) => entrants.findIndex(({ runId }) => runId === run.runId));
  const differs = (other: number): boolean =>
    flips.some(({ attempts }) => attempts[other]!.score !== attempts[best!]!.score);
  return [best!, others.find(differs) ?? others[0]!];
}

async function searchOf(
  store: Store,
  flips: Flip[],
  pair: Pair,
  text: string,
  signal?: AbortSignal,
): Promise<(flip: Flip) => boolean> {
  if (!text) return () => true;
  const found = new Map<FlipBenchmark, Set<number>[]>();
  for (const benchmark of new Set(flips.map((flip) => flip.benchmark))) {
    const sides = pair.map((place) => benchmark.sides[place]!);
    found.set(
      benchmark,
      await Array.fromAsync(sides, (side) => tasksMatching(store, side.run, side.benchmark, text, signal)),
    );
  }
  return ({ benchmark, attempts }) => pair.some((place, at) => found.get(benchmark)![at]!.has(attempts[place]!.rank));
}

/** What the viewer answers to the browser's request for flipped tasks. */
export async function answerFlips(
  store: Store,
  compared: Compared,
  query: URLSearchParams,
  signal?: AbortSignal,
): Promise<FlipPage> {
  const { entrants, flips } = compared;
  const params: FlipParams = Object.fromEntries(query);
  const runIds = entrants.map(({ runId }) => runId);
  const pair = pairIn(params, runIds, usualPair(compared));
  const holdsText = await searchOf(store, flips, pair, params.task ? '' : (params.search ?? '').trim(), signal);
  const { shown, ...place } = selectFlips(flips, pair, params, holdsText);
  const tries = await readTries(store, shown, pair);
  const tasks = shown.map(({ benchmark }, at) => sideBySide(benchmark.name, tries[at]!, (transcript) => transcript));
  const images = tasks.flatMap(({ attempts }) => attempts.flatMap(({ transcript }) => imagesShownIn(transcript)));
  const wins: FlipPage['wins'] = [wonBy(flips, pair[0], pair[1]).length, wonBy(flips, pair[1], pair[0]).length];
  return { pair, wins, ...place, tasks, images: await imagesThatFit(store, images) };
}
