import type { TurnAgent } from '../../agents/agent.ts';
import type { ModelRequest } from '../../core/types/model.ts';
import type { Shard } from '../../core/types/run.ts';
import type { Received } from '../../store/episodes.ts';
import { asksForCalls } from '../../datasets/calls.ts';
import { settingsOf } from '../settings/settings.ts';
import type { Caller } from './caller.ts';
import { turnRows, withCalls } from './episode-rows.ts';
import { type ShardCalls, unfinishedEpisodes } from './shard-calls.ts';
import { tokenizerOf } from './tokenizer.ts';

/**
 * Puts the user's turns of each scripted conversation to the model, one after another. Each reply is saved before the
 * next turn is asked, and the last one is the episode's answer.
 */
export function scriptedCalls(caller: Caller, shard: Shard, agent: TurnAgent): ShardCalls {
  const { store, run } = caller.options;
  const benchmark = settingsOf(run.settings, shard.benchmark);
  const tokenize = tokenizerOf(caller);
  return {
    noun: 'its conversations',
    missing: async () => unfinishedEpisodes(store, run, shard, await store.turns.ofUnfinished(run.id, shard)),
    async play({ key, task, turns: saved }, ask) {
      const turns = [...saved];
      let isOver = false;
      const save = async (received: Received, request: ModelRequest): Promise<undefined> => {
        const { outcome } = received.reply;
        const { turn, reply } = turnRows(key, turns, agent.read(received.reply, turns, request), received, false);
        // After a turn with no whole reply, the later turns would be asked of a conversation that never took place.
        const isLast = turns.length + 1 >= (task.userTurns?.length ?? 1);
        const ends = isLast || outcome !== 'answered';
        await store.episodes.save({
          turn,
          reply: !ends ? undefined : asksForCalls(task) ? withCalls(reply!, received, run.settings) : reply,
          charge: received.charge,
        });
        turns.push(turn);
        isOver = ends;
      };
      // oxlint-disable-next-line no-unmodified-loop-condition
      while (!isOver) {
        const fault = await ask({
          request: () => agent.request({ benchmark, task, repeat: key.repeat, turns }, tokenize),
          save,
        });
        if (fault) return fault;
      }
      return undefined;
    },
    saveFailures: (failures) => store.episodes.saveFailures(failures),
  };
}
