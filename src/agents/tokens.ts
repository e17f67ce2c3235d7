import { stopsOf } from '../core/sampling.ts';
import type { ModelRequest, Reply } from '../core/types/model.ts';
import type { ChatFormat, RunSettings } from '../core/types/settings.ts';
import type { Move, ToolSettings, Turn } from '../core/types/turn.ts';
import { seedOf } from '../stats/seeds.ts';
import type { TurnAgent } from './agent.ts';
import { endsInReasoning, readFencedReply } from './fenced.ts';
import { afterOutputFence, OUTPUT_FENCE, OUTPUT_FENCES, readFences } from './fences.ts';
import { asPlainText, messagesInTokens, outputOf, repliesIn } from './token-prompt.ts';
import { loopTraits } from './tool.ts';

function idsOf(turns: Turn[]): number[] {
  return turns.flatMap(({ tokens }) => [...tokens!.given, ...tokens!.sampled]);
}

/** All that was sampled after the reasoning, or the reasoning if the reply never left it. */
function lastWords(reply: Reply): string {
  return endsInReasoning(reply) ? reply.reasoning! : reply.content;
}

function opensOutput(reply: Reply): boolean {
  const text = lastWords(reply);
  return OUTPUT_FENCES.includes(text.slice(readFences(text).own.length));
}

/**
 * The text is never trimmed, as the sampled ids cannot be: what is trained on must be what is stored and graded.
 * So a reply that invents a program's output ends its episode.
 */
function moveOf(reply: Reply, turns: Turn[], tool: ToolSettings | null): Move {
  const inventsOutput = readFences(lastWords(reply)).asksForOutput && !opensOutput(reply);
  if (!tool || inventsOutput) return { text: reply.content, calls: [] };
  const { calls, outOfCalls } = readFencedReply(reply, turns, tool);
  // Leaves out the opening output fence, which is displayed with the output.
  return { text: calls.length > 0 ? readFences(reply.content).own : reply.content, calls, outOfCalls };
}

/** The sampler leaves a stop string in the text. Its ids are trained on, but it is no part of the answer. */
function withoutStop(reply: Reply, stops: string[]): Reply {
  const lengths = stops.filter((stop) => reply.content.endsWith(stop)).map(({ length }) => length);
  return lengths.length > 0 ? { ...reply, content: reply.content.slice(0, -Math.max(...lengths)) } : reply;
}

/**
 * The fenced loop in token ids. Nothing of a reply is encoded again, so the trainer sees the very ids that were sampled.
 * In a conversation each reply is a sequence of its own, since a chat template may rewrite the earlier ones.
 */
export function tokenAgent(settings: RunSettings, format: ChatFormat): TurnAgent {
  const { model, tool } = settings;
  return {
    ...loopTraits(tool),
    async request(episode, tokenize): Promise<ModelRequest> {
      const { benchmark, task, repeat } = episode;
      const turns = repliesIn(episode.turns).at(-1)!;
      const stop = [...(tool ? OUTPUT_FENCES : []), ...benchmark.stop, ...(format.stop ?? [])];
      const messages = messagesInTokens(settings, episode);
      const prompt = format.chatTemplate ? messages : asPlainText(messages);
      const last = turns.at(-1);
      const output = last && (last.tokens!.openedOutput ? '' : `\n${OUTPUT_FENCE}`) + afterOutputFence(outputOf(last));
      const tokenIds = [...idsOf(turns), ...(await tokenize(output ?? prompt))];
      const seed = seedOf(benchmark.sampling.seed ?? 0, task.id, repeat, episode.turns.length);
      return {
        model,
        prompt: { kind: 'text', text: '', stop, tokenIds, stopTokenIds: format.stopTokenIds },
        sampling: { ...benchmark.sampling, seed },
      };
    },

    read(sampled, soFar, { prompt, sampling }): Move {
      const turns = repliesIn(soFar).at(-1)!;
      const stops = (stopsOf(prompt, sampling) ?? []).filter((stop) => !(tool && OUTPUT_FENCES.includes(stop)));
      const reply = withoutStop(sampled, stops);
      const move = moveOf(reply, turns, tool);
      if (!reply.tokens || prompt.kind !== 'text') return move;
      const openedOutput = opensOutput(reply);
      // If the model ended its turn after a program, drop the end token so that the text can continue.
      const endedTurn = move.calls.length > 0 && !openedOutput && reply.outcome === 'answered';
      const kept = endedTurn ? -1 : undefined;
      const { ids, logprobs } = reply.tokens;
      const given = prompt.tokenIds!.slice(idsOf(turns).length);
      return {
        ...move,
        tokens: { given, sampled: ids.slice(0, kept), logprobs: logprobs.slice(0, kept), openedOutput },
      };
    },
  };
}
