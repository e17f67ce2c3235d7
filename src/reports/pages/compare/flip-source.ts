import { matcherOf } from '../../../core/sample-search.ts';
import { withQuery } from '../../../core/viewer-paths.ts';
import { type Packed, unpack } from '../samples/packed.ts';
import { fetchJson } from '../use-loaded.ts';
import {
  FLIP_PARAMS,
  type FlipPage,
  type FlipParams,
  type Pair,
  selectFlips,
  sideBySide,
  type Tried,
} from './select-flips.ts';

export const FLIPS_PATH = '/api/flips';

/** How a file holds flipped tasks. */
export interface PackedFlips extends Packed {
  /** `wins[a][b]` is the number of tasks on which run `a` scored higher than run `b`. */
  wins: number[][];
  flips: { benchmark: { name: string }; attempts: Tried<number>[] }[];
}

export function flipsInFile(packed: PackedFlips, pair: Pair, params: FlipParams): FlipPage {
  const { wins, flips, samples, templates, images } = packed;
  const [left, right] = pair;
  const triesOf = ({ attempts }: PackedFlips['flips'][number]): Tried<number>[] => [attempts[left]!, attempts[right]!];
  const matches = matcherOf(params.search ?? '');
  const { shown, ...place } = selectFlips(flips, pair, params, (flip) =>
    triesOf(flip).some(({ best, worst }) => matches(samples[best]!) || matches(samples[worst]!)),
  );
  const tasks = shown.map((flip) =>
    sideBySide(flip.benchmark.name, triesOf(flip), (at) => unpack(samples[at]!, templates)),
  );
  return { pair, wins: [wins[left]![right]!, wins[right]![left]!], ...place, tasks, images };
}

/** `ids` are those that were compared, which may include a matrix's. */
export async function flipsInViewer(ids: string[], params: FlipParams, signal: AbortSignal): Promise<FlipPage> {
  const query = Object.fromEntries(FLIP_PARAMS.map((name) => [name, params[name]]));
  const page = await fetchJson<FlipPage>(withQuery(FLIPS_PATH, { run: ids, ...query }), signal);
  if (!page) throw new Error('The store no longer holds these runs.');
  return page;
}
