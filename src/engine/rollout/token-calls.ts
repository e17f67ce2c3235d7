import type { TurnAgent } from '../../agents/agent.ts';
import type { Played } from '../../agents/harness/host.ts';
import { playInTokens, type TokenEpisode } from '../../agents/token-episode.ts';
import { hasShell, SHELL_ONLY } from '../../core/types/environment-settings.ts';
import type { Shard } from '../../core/types/run.ts';
import type { EnvironmentState } from '../../environments/environment.ts';
import { environmentOf } from '../../environments/registry.ts';
import { settingsOf } from '../settings/settings.ts';
import type { Caller } from './caller.ts';
import { CallFailed, SavedReplies } from './drafts.ts';
import { environmentFault } from './environment-fault.ts';
import { playedRows } from './episode-rows.ts';
import { type Ask, type Episode, type ShardCalls, unfinishedEpisodes } from './shard-calls.ts';
import { tokenizerOf } from './tokenizer.ts';
import { simulatedUserOf } from './user-calls.ts';
import { playAndVerify } from './verified-episode.ts';

/** Plays a shard's episodes in their environment, in token ids. One that was interrupted starts again on its saved replies. */
export function tokenCalls(caller: Caller, shard: Shard, agent: TurnAgent): ShardCalls {
  const { store, run, stop } = caller.options;
  const benchmark = settingsOf(run.settings, shard.benchmark);
  const environment = environmentOf(store, benchmark);
  const { limits = SHELL_ONLY.limits } = run.settings.tool ?? {};
  const empty = environmentOf(store, { ...benchmark, environment: { ...SHELL_ONLY, limits } });
  const tokenize = tokenizerOf(caller);

  async function playOn(state: EnvironmentState, episode: Episode, askModel: Ask, askUser: Ask): Promise<Played> {
    const { key, task } = episode;
    const saved = new SavedReplies(await store.drafts.of(key));
    const asker = saved.asker(store, key, askModel);
    const ask: TokenEpisode['ask'] = async (request, step) => {
      const paid = await asker(request, step);
      if ('refusal' in paid) throw new CallFailed({ kind: 'rejected', message: paid.refusal });
      return paid;
    };
    const user = simulatedUserOf(caller, benchmark, episode, saved, askUser);
    // The task's own files may be hidden state.
    const apart = hasShell(benchmark)
      ? undefined
      : await empty.open({ ...task, folders: undefined, setup: undefined }, stop.signal);
    try {
      const workspace = apart ?? state;
      return await playInTokens({ agent, benchmark, task, repeat: key.repeat, state, workspace, user, tokenize, ask });
    } finally {
      await apart?.close();
    }
  }

  return {
    noun: 'its episodes',
    missing: () => unfinishedEpisodes(store, run, shard),
    async play(episode, ask, askUser) {
      const play: Parameters<typeof playAndVerify>[3] = async (state) => {
        const played = await playOn(state, episode, ask, askUser);
        const rows = playedRows(episode.key, played, run.limits.price);
        rows.reply.outOfCalls = played.steps.some(({ outOfCalls }) => outOfCalls) ? 1 : 0;
        return { played, rows };
      };
      try {
        // A training run's test cannot be mended, and its workspaces would fill the store.
        await playAndVerify(caller, environment, episode, play, { keepsWorkspace: !run.parent });
        return undefined;
      } catch (error) {
        return error instanceof CallFailed ? error.fault : environmentFault(store, run, benchmark.name, error);
      }
    },
    saveFailures: (failures) => store.episodes.saveFailures(failures),
  };
}
