import type { Played } from '../../agents/harness/host.ts';
import type { Environment, EnvironmentState } from '../../environments/environment.ts';
import type { EpisodeRows } from '../../store/workspaces.ts';
import type { Caller } from './caller.ts';
import { withVerification } from './episode-rows.ts';
import type { Episode } from './shard-calls.ts';

/**
 * Plays an episode on clean state, verifies it and saves it. If its test gives no result, its workspace is kept, so that
 * only the test has to run again.
 */
export async function playAndVerify(
  caller: Caller,
  environment: Environment,
  { key, task }: Episode,
  play: (state: EnvironmentState) => Promise<{ played: Played; rows: EpisodeRows }>,
  { keepsWorkspace = true } = {},
): Promise<void> {
  const { store, stop } = caller.options;
  const finish = (rows: EpisodeRows, snapshot?: string | null): Promise<void> =>
    caller.keep(() => store.drafts.finish(rows, snapshot));
  const kept = await store.workspaces.find(key);
  const state = await environment.open(task, stop.signal, kept?.unverified ? kept.snapshot : undefined);
  try {
    if (kept?.unverified) {
      const { snapshot, unverified } = kept;
      return await finish(withVerification(unverified, await state.verify(unverified.reply.content, [])), snapshot);
    }
    const { played, rows } = await play(state);
    if (played.verification) return await finish(rows);
    const snapshot = keepsWorkspace ? await state.snapshot() : null;
    const verification = await state.verify(played.answer, played.exchanged).catch(async (error: unknown) => {
      if (snapshot) await store.workspaces.keep(key, { snapshot, unverified: rows });
      throw error;
    });
    await finish(withVerification(rows, verification), snapshot);
  } finally {
    await state.close();
  }
}
