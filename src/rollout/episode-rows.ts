import { proseOf } from '../agents/fences.ts';
import type { Move } from '../agents/types.ts';
import { sumOf } from '../stats/sums.ts';
import type { Received, StoredReply } from '../store/episodes.ts';
import type { EpisodeKey } from '../store/tables.ts';
import type { StoredTurn } from '../store/turns.ts';

/** An episode of one reply. */
export function replyRow(key: EpisodeKey, { reply, charge, latencyMs, receivedAt }: Received): StoredReply {
  const { outcome, content, reasoning, reasoningField, finishReason, detail, usage, served } = reply;
  return {
    ...key,
    outcome,
    content,
    reasoning,
    reasoningField,
    finishReason,
    detail,
    promptTokens: usage.promptTokens,
    completionTokens: usage.completionTokens,
    costUsd: charge.costUsd,
    latencyMs,
    servedModel: served.model,
    provider: served.provider,
    fingerprint: served.fingerprint,
    savedAt: receivedAt,
    toolCalls: 0,
    toolErrors: 0,
    outOfCalls: 0,
    verification: null,
  };
}

/** A turn, and with the last one the episode's totals and the text to be graded. */
export function turnRows(
  key: EpisodeKey,
  earlier: StoredTurn[],
  move: Move,
  received: Received,
  hasTool = true,
): { turn: StoredTurn; reply?: StoredReply } {
  const last = replyRow(key, received);
  const { reasoning, reasoningField, promptTokens, completionTokens, costUsd, latencyMs, savedAt } = last;
  const turn: StoredTurn = {
    ...key,
    ...move,
    turn: earlier.length,
    results: move.calls.length > 0 ? null : [],
    reasoning,
    reasoningField,
    promptTokens,
    completionTokens,
    costUsd,
    latencyMs,
    savedAt,
  };
  if (move.calls.length > 0) return { turn };

  const turns = [...earlier, turn];
  const results = earlier.flatMap((each) => each.results!);
  const reply: StoredReply = {
    ...last,
    content: hasTool ? proseOf(turns.map(({ text }) => text)) : last.content,
    promptTokens: sumOf(turns, (each) => each.promptTokens),
    completionTokens: sumOf(turns, (each) => each.completionTokens),
    costUsd: costUsd === null ? null : sumOf(turns, (each) => each.costUsd ?? 0),
    latencyMs: sumOf(turns, (each) => each.latencyMs),
    toolCalls: results.length,
    toolErrors: results.filter(({ status }) => status !== 'ok').length,
    outOfCalls: move.outOfCalls ? 1 : 0,
  };
  return { turn, reply };
}
