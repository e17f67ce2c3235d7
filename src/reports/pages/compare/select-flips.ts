// Which flipped tasks a URL asks for. A file's script and the viewer both follow this.
import type { Transcript } from '../../../engine/results/transcript.ts';
import type { ImageUrls } from '../transcript/messages.tsx';
import type { Query } from '../use-query.ts';

export const FLIPS_PER_PAGE = 10;

/** `left` and `right` are runs' ids, and `better` is one of those two words. `task` and `of` name a task and its benchmark. */
export const FLIP_PARAMS = ['left', 'right', 'better', 'search', 'task', 'of', 'page'] as const;

export type FlipParams = Query<(typeof FLIP_PARAMS)[number] | 'raw'>;

/** The places of two runs among those compared. */
export type Pair = [left: number, right: number];

export interface ShownAttempt {
  /** The task's, in percent. */
  score: number;
  tries: number;
  /** Of the run that did better, its best try. Of the other, its worst. */
  transcript: Transcript;
}

export interface FlippedTask {
  benchmark: string;
  /** In the run on the right. */
  id: string;
  attempts: [left: ShownAttempt, right: ShownAttempt];
}

export interface FlipPage {
  pair: Pair;
  /** The tasks on which each did better, whatever the search. */
  wins: [left: number, right: number];
  /** The tasks that the whole query finds. */
  total: number;
  offset: number;
  tasks: FlippedTask[];
  images: ImageUrls;
}

interface Listed {
  benchmark: { name: string };
  attempts: { id: string; score: number }[];
}

export function wonBy<Flip extends Listed>(flips: Flip[], winner: number, loser: number): Flip[] {
  return flips.filter(({ attempts }) => attempts[winner]!.score > attempts[loser]!.score);
}

/** A run that is not among these is replaced by that of the `usual` pair. */
export function pairIn({ left = '', right = '' }: FlipParams, runIds: string[], usual: Pair): Pair {
  const placeOf = (id: string, fallback: number): number =>
    runIds[fallback] === id || !runIds.includes(id) ? fallback : runIds.indexOf(id);
  return [placeOf(left, usual[0]), placeOf(right, usual[1])];
}

/** `holdsText` says whether the search finds a task. A named task is shown whatever the direction and the search. */
export function selectFlips<Flip extends Listed>(
  flips: Flip[],
  [left, right]: Pair,
  { better, task, of, page }: FlipParams,
  holdsText: (flip: Flip) => boolean,
): Pick<FlipPage, 'total' | 'offset'> & { shown: Flip[] } {
  const found = flips.filter((flip) => {
    const lead = flip.attempts[left]!.score - flip.attempts[right]!.score;
    if (lead === 0) return false;
    if (task) return flip.attempts[right]!.id === task && (!of || flip.benchmark.name === of);
    return better !== (lead > 0 ? 'right' : 'left') && holdsText(flip);
  });
  const number = Math.min(Math.floor(Number(page)) || 1, Math.ceil(found.length / FLIPS_PER_PAGE));
  const offset = Math.max(0, number - 1) * FLIPS_PER_PAGE;
  return { total: found.length, offset, shown: found.slice(offset, offset + FLIPS_PER_PAGE) };
}

/** One run's tries at a task. `Sample` is a transcript, or its place in a file. */
export interface Tried<Sample> {
  id: string;
  score: number;
  tries: number;
  best: Sample;
  worst: Sample;
}

export function sideBySide<Sample>(
  benchmark: string,
  [left, right]: Tried<Sample>[],
  read: (sample: Sample) => Transcript,
): FlippedTask {
  const show = ({ score, tries, best, worst }: Tried<Sample>, other: Tried<Sample>): ShownAttempt => ({
    score,
    tries,
    transcript: read(score > other.score ? best : worst),
  });
  return { benchmark, id: right!.id, attempts: [show(left!, right!), show(right!, left!)] };
}
