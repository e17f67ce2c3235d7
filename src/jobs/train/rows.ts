import { setImmediate as yieldToHeartbeats } from 'node:timers/promises';
import { repliesIn } from '../../agents/token-prompt.ts';
import type { BatchRow } from '../../core/types/training.ts';
import type { Turn } from '../../core/types/turn.ts';
import type { Group } from './groups.ts';
import type { ScoredSample } from './method/batch-statistics.ts';

/** One reply for the trainer: the sampled ids as they came, with the prompt and each output masked. */
export function rowOf(
  turns: readonly Turn[],
  { advantage, epsHigh }: { advantage: number; epsHigh: number },
): BatchRow | null {
  const pieces = turns.flatMap(({ tokens }) => tokens ?? []); // a turn that did not fit the context has none
  if (!pieces.some(({ sampled }) => sampled.length > 0)) return null;
  return {
    tokenIds: pieces.flatMap(({ given, sampled }) => [...given, ...sampled]),
    lossMask: pieces.flatMap(({ given, sampled }) => [...given.map(() => 0), ...sampled.map(() => 1)]),
    samplerLogprobs: pieces.flatMap(({ given, logprobs }) => [...given.map(() => 0), ...logprobs]),
    advantage,
    epsHigh,
  };
}

/** The episodes that have a reward. Each reply of a conversation gets the episode's advantage. */
export async function policyRows(sampled: readonly Group[], scored: readonly ScoredSample[][]): Promise<BatchRow[]> {
  const rows: BatchRow[] = [];
  for (const [group, { episodes }] of sampled.entries()) {
    for (const [index, { turns }] of episodes.entries()) {
      const sample = scored[group]![index]!;
      if (sample.reward !== null) rows.push(...repliesIn(turns).flatMap((reply) => rowOf(reply, sample) ?? []));
    }
    await yieldToHeartbeats();
  }
  return rows;
}
