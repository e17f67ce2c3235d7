import { BadInput, unknownName } from '../../core/errors.ts';
import { isParentRun, MATRIX } from '../../core/jobs.ts';
import { namesShard } from '../../engine/runs/sharding.ts';
import type { EvaluateInput } from '../../engine/settings/input.ts';
import { jobOf } from '../../jobs/list.ts';
import { registerRun } from '../../jobs/register.ts';
import type { Run } from '../../store/runs.ts';
import { follow, type Order } from './follow.ts';
import type { Installation } from './installation.ts';
import { withSession } from './session.ts';

async function requireFailedShard({ store }: Installation, run: Run, shard: string): Promise<void> {
  if (isParentRun(run))
    throw new BadInput(
      `Run "${run.id}" is ${jobOf(run).noun}, which retries all that is missing. Leave out the shard.`,
    );
  const failed = (await store.shards.list(run.id, 'failed')).map(({ id }) => id);
  if (failed.some((id) => namesShard(shard, run.id, id))) return;
  throw new BadInput(
    failed.length > 0 ? unknownName('failed shard', shard, failed) : `Run "${run.id}" has no failed shard.`,
  );
}

/** Checks an order to resume or retry, and stores the run's new limits. It starts nothing. */
export async function prepareOrder(
  installation: Installation,
  run: Run,
  { shard }: Order,
  limits: EvaluateInput,
): Promise<Run> {
  if (shard !== undefined) await requireFailedShard(installation, run, shard);
  if (limits.batch !== undefined && (run.job === MATRIX || !('batch' in jobOf(run).settings)))
    throw new BadInput(`--batch is for evaluations, and "${run.id}" is ${jobOf(run).noun}.`);
  return registerRun(jobOf(run), installation.store, run.id, limits, installation.env);
}

/** Returns once a registered run is under way. The run outlives this process. */
export async function startDetached(installation: Installation, run: Run, order: Order): Promise<void> {
  if (run.status === 'completed') return;
  await withSession(installation, { run }, (session) =>
    follow(installation.store, session, run, order, { detach: true }),
  );
}
