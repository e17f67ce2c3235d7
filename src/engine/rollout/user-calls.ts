import { type AskUser, SimulatedUser, spokenIn } from '../../agents/conversation/simulated-user.ts';
import { userOpens, userSampling } from '../../agents/conversation/user-prompt.ts';
import { askedIn } from '../../agents/prompt.ts';
import type { UserScript } from '../../core/types/conversation.ts';
import type { Fault, ModelRequest, Reply } from '../../core/types/model.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { Received } from '../../store/episodes.ts';
import type { EpisodeKey } from '../../store/tables.ts';
import type { Caller } from './caller.ts';
import { CallFailed, draftName, type SavedReplies } from './drafts.ts';
import type { Ask, Episode } from './shard-calls.ts';

/** Only a whole message will do: an agent that is given less has no fair try. */
export function faultInUserReply({ outcome, content }: Pick<Reply, 'outcome' | 'content'>): Fault | undefined {
  if (outcome === 'answered')
    return spokenIn(content).trim() === ''
      ? { kind: 'no-content', billed: true, message: 'the reply is empty' }
      : undefined;
  if (outcome === 'overflow') return { kind: 'rejected', message: 'the conversation does not fit its context' };
  const message = outcome === 'truncated' ? 'the reply was cut off' : 'the model refused to reply';
  return { kind: 'server', billed: true, message };
}

/** The calls of one episode's simulated user. Each reply is saved beside the agent's, and a restart reuses it. */
function userCalls(caller: Caller, key: EpisodeKey, script: UserScript, saved: SavedReplies, ask: Ask): AskUser {
  const { store, run } = caller.options;
  const { model } = run.settings.user!;
  return async (messages, turn) => {
    const request: ModelRequest = { model, prompt: { kind: 'messages', messages }, sampling: userSampling(script) };
    const name = draftName(request, -turn); // the agent's steps count upwards
    const save = async (received: Received): Promise<Fault | undefined> => {
      const fault = faultInUserReply(received.reply);
      await (fault ? caller.charge(received.charge) : store.drafts.save(key, name, received));
      if (!fault) saved.set(name, received);
      return fault;
    };
    const fault = saved.reuse(name) ? undefined : await ask({ request: () => request, save });
    if (fault) throw new CallFailed(fault);
    return saved.get(name)!;
  };
}

/** Undefined if the benchmark has none. */
export function simulatedUserOf(
  caller: Caller,
  benchmark: BenchmarkSettings,
  { key, task }: Episode,
  saved: SavedReplies,
  ask: Ask,
): SimulatedUser | undefined {
  const { user: script } = benchmark;
  if (!script) return undefined;
  const opening = userOpens(script, task) ? [] : askedIn(benchmark, task);
  return new SimulatedUser(script, task, opening, userCalls(caller, key, script, saved, ask));
}
