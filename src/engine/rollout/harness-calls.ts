import { type HostedAgent, NoFairTry, PlayAgain } from '../../agents/agent.ts';
import { playConversation } from '../../agents/conversation/play.ts';
import { directRequest, renderMessages } from '../../agents/direct.ts';
import { commandIgnoresReplies, ignoresReplies } from '../../agents/harness/blank-replay.ts';
import { type HostOptions, type Played, playEpisode } from '../../agents/harness/host.ts';
import type { Fault } from '../../core/types/model.ts';
import type { Shard } from '../../core/types/run.ts';
import type { Files } from '../../core/types/sandbox.ts';
import type { EnvironmentState } from '../../environments/environment.ts';
import { environmentOf } from '../../environments/registry.ts';
import { setupOf } from '../../environments/workspace/open.ts';
import { saveDetails } from '../../store/file-quotes.ts';
import { settingsOf } from '../settings/settings.ts';
import type { Caller } from './caller.ts';
import { CallFailed, SavedReplies } from './drafts.ts';
import { environmentFault } from './environment-fault.ts';
import { playedRows } from './episode-rows.ts';
import { messagesWithImages } from './load-images.ts';
import { type Ask, type Episode, type ShardCalls, unfinishedEpisodes } from './shard-calls.ts';
import { toolSupportCheck } from './tool-check.ts';
import { simulatedUserOf } from './user-calls.ts';
import { playAndVerify } from './verified-episode.ts';

const GIVES_UP =
  'the agent gave up on a call that had to wait, and did no better when started again on its saved replies. Raise its timeout';

const MISSED_TOOLS =
  "In some episodes the agent never asked for the environment's tools, so the model had none. They are at $AGENT0_MCP_URL.";

interface Asking {
  saved: SavedReplies;
  ask: Ask;
  askUser: Ask;
}

/**
 * Plays each of a shard's unfinished episodes from clean state. One that was interrupted gets its saved replies for as
 * long as it asks what it asked before, so it is paid for again only from where it takes another course.
 */
export function harnessCalls(caller: Caller, shard: Shard, agent: HostedAgent): ShardCalls {
  const { store, run, stop } = caller.options;
  const { settings } = run;
  const benchmark = settingsOf(settings, shard.benchmark);
  const environment = environmentOf(store, benchmark, agent.packages);
  const withToolSupport = toolSupportCheck(caller);
  let files: Files;

  const warn = (topic: string, message: string): Promise<void> =>
    caller.noteOnce(topic, (notes) => notes.warn(run.id, topic, message));

  async function optionsFor({
    key,
    task,
  }: Episode): Promise<Pick<HostOptions, 'files' | 'messages' | 'fixed' | 'signal'>> {
    const { model, sampling } = directRequest(settings, benchmark, task, key.repeat);
    return {
      files,
      messages: await messagesWithImages(store, renderMessages(settings, benchmark, task)),
      fixed: { model, sampling },
      signal: stop.signal,
    };
  }

  async function host(episode: Episode, state: EnvironmentState, { saved, ask, askUser }: Asking): Promise<Played> {
    const { key } = episode;
    const budget = { ...agent.budget, steps: Math.min(agent.budget.steps, benchmark.maxSteps ?? Infinity) };
    const options = {
      ...(await optionsFor(episode)),
      agent: { ...agent, budget },
      state,
      ask: saved.asker(store, key, ask),
      warn,
    };
    const user = simulatedUserOf(caller, benchmark, episode, saved, askUser);
    return user ? playConversation(options, user, playEpisode) : playEpisode(options);
  }

  /** Playing a command again takes seconds, so that is done only for a search's candidates. */
  async function didWithoutReplies(episode: Episode, { tools }: EnvironmentState, played: Played): Promise<boolean> {
    if (benchmark.user) return false;
    const options = { ...(await optionsFor(episode)), agent };
    if (!agent.packages) return ignoresReplies({ ...options, tools }, played);
    const open = (): Promise<EnvironmentState> => environment.open(episode.task, stop.signal);
    return settings.harness?.inspected === true && commandIgnoresReplies(options, played, open);
  }

  /** An image may lack the C library that an agent needs, or have variables that break it. The model then had no try. */
  async function requireStartedInImage({ task }: Episode, { outcome, steps, verification }: Played): Promise<void> {
    if (outcome !== 'crashed' || !agent.packages || settings.harness?.inspected) return;
    const isInImage = benchmark.environment?.kind === 'workspace' && setupOf(benchmark.environment, task).image;
    if (!isInImage || steps.some(({ paid, speaker }) => paid && !speaker)) return;
    const details = await saveDetails(store, run, verification!.reason);
    throw new NoFairTry(`the agent does not start in the task's image. ${details}`);
  }

  function play(episode: Episode, asking: Asking): Promise<void> {
    return playAndVerify(caller, environment, episode, async (state) => {
      const played = await host(episode, state, asking);
      await requireStartedInImage(episode, played);
      if (played.missedTools) await warn('agent/tools', MISSED_TOOLS);
      const rows = playedRows(episode.key, played, run.limits.price);
      if (!played.verification && (await didWithoutReplies(episode, state, played))) rows.reply.repliesIgnored = 1;
      return { played, rows };
    });
  }

  /** An agent that gave up on a call is started again, for as long as each start gets further on saved replies. */
  async function playFairly(episode: Episode, ask: Ask, askUser: Ask): Promise<void> {
    const saved = new SavedReplies(await store.drafts.of(episode.key));
    const asking = { saved, ask: agent.packages ? withToolSupport(ask) : ask, askUser };
    for (let reusedBefore = -1; ; [reusedBefore, saved.reused] = [saved.reused, 0]) {
      try {
        return await play(episode, asking);
      } catch (error) {
        if (!(error instanceof PlayAgain)) throw error;
        if (saved.reused <= reusedBefore) throw new NoFairTry(GIVES_UP);
      }
    }
  }

  async function faultBehind(error: unknown): Promise<Fault> {
    if (error instanceof NoFairTry) return { kind: 'rejected', source: 'endpoint', message: error.message };
    if (error instanceof CallFailed) return error.fault;
    return environmentFault(store, run, benchmark.name, error);
  }

  return {
    noun: 'its episodes',
    async missing() {
      files = await store.folders.get(agent.folder);
      return unfinishedEpisodes(store, run, shard);
    },
    play: (episode, ask, askUser) => playFairly(episode, ask, askUser).then(() => undefined, faultBehind),
    saveFailures: (failures) => store.episodes.saveFailures(failures),
  };
}
