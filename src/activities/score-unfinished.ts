import { scoresInSandbox } from '../engine/rollout/sandbox-scorers.ts';
import { scoreShard } from '../engine/rollout/score.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** Scores what unfinished shards have saved. Scorers that run code need another worker, so they wait for a resume. */
export async function scoreUnfinished(store: Store, run: Run, signal: AbortSignal, only?: string): Promise<void> {
  if (run.status === 'completed' || run.saved === 0 || scoresInSandbox(run.settings)) return;
  for (const shard of await store.shards.list(run.id, 'any'))
    if (shard.state !== 'done' && (only ?? shard.id) === shard.id) await scoreShard(store, run, shard, signal);
}
