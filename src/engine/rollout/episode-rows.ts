import { proseOf } from '../../agents/fences.ts';
import type { Played } from '../../agents/harness/host.ts';
import type { Verification } from '../../core/types/environment.ts';
import type { Price } from '../../core/types/model.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import type { Move } from '../../core/types/turn.ts';
import { formatMadeCalls } from '../../datasets/calls.ts';
import { callsWrittenIn } from '../../scorers/tool-call.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Received, StoredReply } from '../../store/episodes.ts';
import type { EpisodeKey } from '../../store/tables.ts';
import type { StoredTurn } from '../../store/turns.ts';
import type { EpisodeRows } from '../../store/workspaces.ts';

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
    repliesIgnored: 0,
    functionCalls: null,
  };
}

/** For a task that is to call tools. The calls are added to the text too, which is what people and judges read. */
export function withCalls(row: StoredReply, { reply }: Received, { training }: RunSettings): StoredReply {
  // In token ids the calls are the text.
  if (training) {
    const written = (callsWrittenIn(row.content) ?? []).map((call) => ({
      ...call,
      arguments: JSON.stringify(call.arguments),
    }));
    return { ...row, functionCalls: JSON.stringify(written), toolCalls: written.length };
  }
  const calls = (reply.functionCalls ?? []).map(({ function: { name, arguments: given } }) => ({
    name,
    arguments: given,
  }));
  const content = [row.content.trim(), formatMadeCalls(calls)].filter(Boolean).join('\n\n');
  return { ...row, content, functionCalls: JSON.stringify(calls), toolCalls: calls.length };
}

type Totals = Pick<
  StoredReply,
  'promptTokens' | 'completionTokens' | 'costUsd' | 'latencyMs' | 'toolCalls' | 'toolErrors'
>;

function totalsOf(turns: StoredTurn[], isPriced: boolean): Totals {
  const results = turns
    .flatMap((each) => each.results!)
    .filter(({ status, isReported }) => status !== 'kept' || isReported);
  return {
    promptTokens: sumOf(turns, (each) => each.promptTokens),
    completionTokens: sumOf(turns, (each) => each.completionTokens),
    costUsd: isPriced ? sumOf(turns, (each) => each.costUsd ?? 0) : null,
    latencyMs: sumOf(turns, (each) => each.latencyMs),
    toolCalls: results.length,
    toolErrors: results.filter(({ status }) => status !== 'ok' && status !== 'kept').length,
  };
}

/** The rows for one turn. The last turn also gets the episode's totals and the text to be scored. */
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
    reasoning: move.reasoning ?? reasoning,
    reasoningField,
    promptTokens,
    completionTokens,
    costUsd,
    latencyMs,
    savedAt,
  };
  if (move.calls.length > 0) return { turn };

  const turns = [...earlier, turn];
  const reply: StoredReply = {
    ...last,
    content: hasTool ? proseOf(turns.map(({ text }) => text)) : move.text,
    ...totalsOf(turns, costUsd !== null),
    outOfCalls: move.outOfCalls ? 1 : 0,
  };
  return { turn, reply };
}

/** A harness's whole episode. It may have made no model call at all. */
export function playedRows(
  key: EpisodeKey,
  { steps, outcome, answer, verification }: Played,
  price: Price | null,
): EpisodeRows {
  const savedAt = Date.now();
  const turns = steps.map(({ paid, ...step }, turn): StoredTurn => ({
    ...key,
    ...step,
    turn,
    promptTokens: paid?.reply.usage.promptTokens ?? 0,
    completionTokens: paid?.reply.usage.completionTokens ?? 0,
    costUsd: paid?.charge.costUsd ?? null,
    latencyMs: paid?.latencyMs ?? 0,
    savedAt: paid?.receivedAt ?? savedAt,
  }));
  const served = steps.findLast(({ speaker, paid }) => paid && !speaker)?.paid?.reply.served;
  const reply: StoredReply = {
    ...key,
    // These describe the agent. The simulated user's calls are in the run's totals, and in its own turns.
    ...totalsOf(
      turns.filter(({ speaker }) => !speaker),
      price !== null,
    ),
    outcome,
    content: answer,
    reasoning: null,
    reasoningField: null,
    finishReason: null,
    detail: null,
    servedModel: served?.model ?? null,
    provider: served?.provider ?? null,
    fingerprint: served?.fingerprint ?? null,
    savedAt,
    outOfCalls: 0,
    repliesIgnored: 0,
    functionCalls: null,
    verification: verification && JSON.stringify(verification),
  };
  return { turns, reply };
}

export function withVerification({ reply, turns }: EpisodeRows, verification: Verification | null): EpisodeRows {
  return { turns, reply: { ...reply, verification: verification && JSON.stringify(verification) } };
}
