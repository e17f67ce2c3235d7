import { unknownName } from '../../core/errors.ts';
import type { Shard } from '../../core/types/run.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';

/** Each shard costs Temporal about a tenth of a second, and each activity holds one shard's tasks in memory. */
const EPISODES_PER_SHARD = { least: 100, most: 2000 };
const SHARDS_WANTED = 10;

/** Within those bounds, one shard holds enough episodes to use all of the run's concurrency. */
export function splitIntoShards({ name, tasks, repeats }: BenchmarkSettings, concurrency: number): Shard[] {
  const { least, most } = EPISODES_PER_SHARD;
  const episodes = Math.min(most, Math.max(least, concurrency, Math.ceil((tasks * repeats) / SHARDS_WANTED)));
  const size = Math.max(1, Math.floor(episodes / repeats));
  return Array.from({ length: Math.ceil(tasks / size) }, (_, index) => ({
    id: `${name}/shard-${String(index).padStart(3, '0')}`,
    benchmark: name,
    firstTask: index * size,
    taskCount: Math.min(size, tasks - index * size),
  }));
}

/** A shard may be named by its workflow id, by `gsm8k/shard-007`, by `shard-007` or by its number. */
export function namesShard(given: string, runId: string, shardId: string): boolean {
  const name = /^\d+$/.test(given) ? `shard-${given.padStart(3, '0')}` : given;
  return `/${runId}/${shardId}`.endsWith(`/${name}`);
}

/** Why a `retry` of this shard cannot be obeyed, if it names none of the given ones. */
export function objectionToRetry(given: string, runId: string, shardIds: string[]): string | undefined {
  if (shardIds.some((id) => namesShard(given, runId, id))) return undefined;
  return unknownName('or finished shard', given, shardIds);
}
