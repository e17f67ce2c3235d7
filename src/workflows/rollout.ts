import { CancellationScope, condition, executeChild, isCancellation } from '@temporalio/workflow';
import type { Pass, PendingShard } from '../activities/runs.ts';
import type { Pause } from '../core/round-end.ts';
import { firstRetryState, NO_FAILURES } from '../engine/rollout/retry-state.ts';
import { endedFromOutside } from '../engine/runs/liveness.ts';
import { failShard } from './activities.ts';
import { failure, howStoppedFromOutside, rootCause } from './failures.ts';
import type { Ending } from './keep-trying.ts';
import type { RunProgress } from './progress.ts';
import { shard } from './shard.ts';

/** How many more shards may stay open while they only wait for their last replies. */
const MOST_TRAILING_SHARDS = 32;

/**
 * The step that every job is built on: runs the pending shards, each as a child workflow, until all have ended.
 * A shard that fails is recorded and the others go on. A pause or a lasting outage stops them all.
 */
export async function rollOut(
  runId: string,
  {
    shards,
    judged,
    usesTool,
    scoresInSandbox,
    inTraining,
    outageSince,
    limits: { concurrency, retryForMs, batch },
  }: Pass,
  progress: RunProgress,
): Promise<Ending> {
  const open = new Map<string, PendingShard>();
  const children = new CancellationScope();
  let ending: Ending = { kind: 'done' };
  let stopped = false;
  let broken: unknown;
  let retryState = firstRetryState(outageSince, retryForMs);
  let called = false;
  children.cancelRequested.catch(() => (stopped = true));

  // Open another shard unless the calls not yet started can fill every slot, and every worker has a shard.
  const hasRoom = (): boolean => {
    if (batch) return true; // a provider batch takes no slot, and may take a day
    const filling = [...open.values()].filter(({ id }) => !progress.hasStartedAll(id));
    const queued = filling.slice(1).reduce((sum, { episodes }) => sum + episodes, 0);
    return (
      (queued < concurrency || filling.length < Math.min(progress.workers, concurrency)) &&
      open.size - filling.length < MOST_TRAILING_SHARDS
    );
  };

  async function runShard(id: string): Promise<void> {
    try {
      const result: { kind: 'done' } | Pause = await executeChild(shard, {
        workflowId: `${runId}/${id}`,
        args: [{ runId, shard: id, judged, usesTool, scoresInSandbox, inTraining, retryForMs, retryState }],
      });
      retryState = NO_FAILURES; // any earlier outage is over
      if (result.kind === 'done') return progress.shardDone();
      if (!stopped) ending = result;
      children.cancel();
    } catch (error) {
      if (stopped && isCancellation(error)) return;
      const how = howStoppedFromOutside(error);
      const { message, type } = how ? { message: endedFromOutside(how).reason, type: how } : rootCause(error);
      progress.shardFailed(id, message);
      called ||= type === 'OutageAfterCalls';
      if (type.startsWith('Outage')) ending = { kind: 'gave-up', reason: message, outage: true, called };
      await CancellationScope.nonCancellable(() => failShard({ runId, shard: id, error: message }));
    }
  }

  await CancellationScope.nonCancellable(async () => {
    for (const pending of shards) {
      await condition(() => stopped || ending.kind !== 'done' || hasRoom());
      if (stopped || ending.kind !== 'done') break;
      open.set(pending.id, pending);
      void children
        .run(() => runShard(pending.id))
        .catch((error: unknown) => (broken = error))
        .finally(() => {
          open.delete(pending.id);
          progress.shardClosed(pending.id);
        });
    }
    await condition(() => open.size === 0);
  });
  if (broken) throw failure(rootCause(broken).message, 'Error');
  return ending;
}
