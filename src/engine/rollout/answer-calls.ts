import type { TurnAgent } from '../../agents/agent.ts';
import type { Shard } from '../../core/types/run.ts';
import { asksForCalls } from '../../datasets/calls.ts';
import { settingsOf } from '../settings/settings.ts';
import type { Caller } from './caller.ts';
import { replyRow, turnRows, withCalls } from './episode-rows.ts';
import { type ShardCalls, unfinishedEpisodes } from './shard-calls.ts';
import { tokenizerOf } from './tokenizer.ts';

/** Gets the model's next turn in each of a shard's episodes that is neither over nor waiting for a program. */
export function answerCalls(caller: Caller, shard: Shard, agent: TurnAgent): ShardCalls {
  const { store, run } = caller.options;
  const benchmark = settingsOf(run.settings, shard.benchmark);
  const tokenize = tokenizerOf(caller);
  const hasTool = run.settings.tool !== null;
  return {
    noun: 'its samples',
    async missing() {
      const begun = agent.savesTurns ? await store.turns.ofUnfinished(run.id, shard) : [];
      const episodes = await unfinishedEpisodes(store, run, shard, begun);
      return episodes.filter(({ turns }) => turns.at(-1)?.results !== null);
    },
    exchange: ({ task, key, turns }) => ({
      request: () => agent.request({ benchmark, task, repeat: key.repeat, turns }, tokenize),
      runsProgram: (reply, request) => agent.read(reply, turns, request).calls.length > 0,
      async save(received, request) {
        const rows = agent.savesTurns
          ? turnRows(key, turns, agent.read(received.reply, turns, request), received, hasTool)
          : { reply: replyRow(key, received) };
        if (rows.reply && asksForCalls(task)) rows.reply = withCalls(rows.reply, received, run.settings);
        await store.episodes.save({ ...rows, charge: received.charge });
        return undefined;
      },
    }),
    saveFailures: (failures) => store.episodes.saveFailures(failures),
  };
}
