import type { Fault, ModelRequest } from '../models/types.ts';
import { settingsOf } from '../runs/settings.ts';
import type { Shard } from '../runs/types.ts';
import type { StoredTask } from '../store/datasets.ts';
import type { Received } from '../store/episodes.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { EpisodeKey } from '../store/tables.ts';
import type { StoredTurn } from '../store/turns.ts';

export interface Episode {
  key: EpisodeKey;
  task: StoredTask;
  /** Its turns so far. */
  turns: StoredTurn[];
}

/** The calls that a shard needs of one model. A Round makes them; the job knows what they say and where they go. */
export interface Job {
  /** What a failed call is called in messages. */
  noun: string;
  missing(): Promise<Episode[]>;
  request(episode: Episode): Promise<ModelRequest> | ModelRequest;
  /** Saves the reply with its charge. Returns a fault if the reply is of no use. */
  save(episode: Episode, received: Received, request: ModelRequest): Promise<Fault | undefined>;
  saveFailures(failures: (EpisodeKey & { message: string })[]): Promise<void>;
}

export async function tasksOf(
  store: Store,
  run: Run,
  { benchmark, firstTask, taskCount }: Shard,
): Promise<StoredTask[]> {
  const { dataset } = settingsOf(run.settings, benchmark);
  const tasks = await store.datasets.tasks(dataset, firstTask, taskCount);
  if (tasks.length !== taskCount) throw new Error(`The store holds only part of data set ${dataset}`);
  return tasks;
}
