import type { Message, ModelRequest, Reply } from '../models/types.ts';
import type { BenchmarkSettings, RunSettings } from '../runs/settings-types.ts';
import { seedOf } from '../stats/seeds.ts';
import { renderMessages } from './direct.ts';
import { readFencedReply } from './fenced.ts';
import { afterOutputFence, OUTPUT_FENCE, readFences } from './fences.ts';
import type { Agent, Move, ToolSettings, Turn } from './types.ts';

export type Tokenize = (input: string | Message[]) => Promise<number[]>;

function idsOf(turns: Turn[]): number[] {
  return turns.flatMap(({ tokens }) => [...tokens!.given, ...tokens!.sampled]);
}

/** Sampled ids cannot be cut, so a reply that went on past some other spelling of the fence ends its episode. */
function moveOf(reply: Reply, turns: Turn[], tool: ToolSettings | null): Move {
  if (!tool) return { text: reply.content, calls: [] };
  const { own, asksForOutput } = readFences(reply.content);
  if (asksForOutput && reply.content.slice(own.length) !== OUTPUT_FENCE) return { text: own, calls: [] };
  return readFencedReply(reply, turns, tool);
}

/** The fenced loop in token ids. Nothing that was sampled is encoded again, so the trainer sees the very same ids. */
export function tokenAgent(settings: RunSettings, benchmark: BenchmarkSettings, tokenize: Tokenize): Agent {
  const { model, tool, training } = settings;
  const stop = [...(tool ? [OUTPUT_FENCE] : []), ...benchmark.stop];

  return {
    async request(task, repeat, turns): Promise<ModelRequest> {
      const messages = renderMessages(settings, benchmark, task);
      const prompt = training!.chatTemplate ? messages : messages.map(({ content }) => content).join('\n\n');
      const last = turns.at(-1);
      const output =
        last && (last.tokens!.openedOutput ? '' : `\n${OUTPUT_FENCE}`) + afterOutputFence(last.results![0]!.output);
      const tokenIds = [...idsOf(turns), ...(await tokenize(output ?? prompt))];
      const seed = seedOf(benchmark.sampling.seed ?? 0, task.id, repeat, turns.length);
      return {
        model,
        prompt: { api: 'completions', text: '', stop, tokenIds },
        sampling: { ...benchmark.sampling, seed },
      };
    },

    read(reply, turns, { prompt }): Move {
      const move = moveOf(reply, turns, tool);
      if (!reply.tokens || prompt.api !== 'completions') return move;
      const openedOutput = reply.content.endsWith(OUTPUT_FENCE);
      // A model that ends its turn after a program has sampled its end token, and the text must go on without it.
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
