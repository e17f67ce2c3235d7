import type { Task } from '../benchmarks/types.ts';
import { Repository } from './repository.ts';
import type { Tables } from './tables.ts';

export type Dataset = Tables['datasets'];

/** `position` is the place in the file; `rank` is the place in the fixed shuffle that runs follow. */
export type StoredTask = Task & { rank: number; position: number };

export class Datasets extends Repository {
  /** By the hash of its tasks, or of the file they came from. */
  find(hash: string): Promise<Dataset | undefined> {
    return this.db
      .selectFrom('datasets')
      .selectAll()
      .where((where) => where.or([where('hash', '=', hash), where('fileSha256', '=', hash)]))
      .executeTakeFirst();
  }

  async addTasks(dataset: string, tasks: StoredTask[]): Promise<void> {
    const rows = tasks.map((task) => ({ ...task, dataset, metadata: JSON.stringify(task.metadata) }));
    await this.db
      .insertInto('tasks')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async removeTasks(dataset: string): Promise<void> {
    await this.db.deleteFrom('tasks').where('dataset', '=', dataset).execute();
  }

  /** Written after the last task, so a data set that can be found is whole. */
  async seal(dataset: Dataset): Promise<void> {
    await this.db
      .insertInto('datasets')
      .values(dataset)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async tasks(dataset: string, firstRank: number, count: number): Promise<StoredTask[]> {
    const rows = await this.db
      .selectFrom('tasks')
      .select(['rank', 'position', 'id', 'question', 'answer', 'metadata'])
      .where('dataset', '=', dataset)
      .where('rank', '>=', firstRank)
      .where('rank', '<', firstRank + count)
      .orderBy('rank')
      .execute();
    return rows.map((row) => ({ ...row, metadata: JSON.parse(row.metadata) as Task['metadata'] }));
  }
}
