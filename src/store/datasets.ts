import { imagesOf } from '../core/images.ts';
import type { BenchmarkSettings } from '../core/types/settings.ts';
import type { Task } from '../core/types/task.ts';
import { deleteRows, insertNew, Repository, ROWS_PER_INSERT, selectRows } from './repository.ts';
import type { Run } from './runs.ts';
import { type SampleScore, scoresWithReplies } from './scores.ts';
import type { Tables } from './tables.ts';
import { TaskOutlines } from './task-outlines.ts';

export type Dataset = Tables['datasets'];

/** `position` is the place in the file; `rank` is the place in the fixed shuffle that runs follow. */
export type StoredTask = Task & { rank: number; position: number };

export type ScoredSample = Pick<Tables['replies'], 'repeat' | 'content' | 'reasoning'> &
  Pick<SampleScore, 'extracted' | 'value'>;

const TASK_COLUMNS = ['rank', 'position', 'id', 'question', 'answer', 'metadata'] as const;

/** The column `metadata` holds all of a task's optional fields, as JSON. */
function toTask({ metadata, ...row }: Omit<Tables['tasks'], 'dataset'>): StoredTask {
  return { ...row, ...(JSON.parse(metadata) as Partial<Task>) };
}

function toRow({ rank, position, id, question, answer, ...rest }: StoredTask): Omit<Tables['tasks'], 'dataset'> {
  return { rank, position, id, question, answer, metadata: JSON.stringify(rest) };
}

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
    const rows = tasks.map((task) => ({ ...toRow(task), dataset }));
    await insertNew(this.db, 'tasks', rows);
    await new TaskOutlines(this.db).add(dataset, tasks);
  }

  async remove(dataset: string): Promise<void> {
    await deleteRows(this.db, 'datasets', { hash: dataset });
    await deleteRows(this.db, 'tasks', { dataset });
    await deleteRows(this.db, 'taskOutlines', { dataset });
    await deleteRows(this.db, 'sourceRows', { dataset });
  }

  /** Call it after the last task is saved. Only then can the data set be found, so it is never seen half written. */
  async seal(dataset: Dataset): Promise<void> {
    await insertNew(this.db, 'datasets', [dataset]);
  }

  async tasks(dataset: string, firstRank: number, count: number): Promise<StoredTask[]> {
    const rows = await selectRows(this.db, 'tasks', { dataset })
      .select(TASK_COLUMNS)
      .where('rank', '>=', firstRank)
      .where('rank', '<', firstRank + count)
      .orderBy('rank')
      .execute();
    return rows.map(toTask);
  }

  /** Whether any task is to call the tools that it comes with. */
  async expectsCalls(dataset: string): Promise<boolean> {
    return (await new TaskOutlines(this.db).traits(dataset)).expectsCalls === 1;
  }

  /** The hashes of the tasks' images. */
  async *images(dataset: string): AsyncGenerator<string> {
    if (!(await new TaskOutlines(this.db).traits(dataset)).hasImages) return;
    for (let first = 0; ; first += ROWS_PER_INSERT) {
      const tasks = await this.tasks(dataset, first, ROWS_PER_INSERT);
      yield* tasks.flatMap(imagesOf).map(({ hash }) => hash);
      if (tasks.length < ROWS_PER_INSERT) return;
    }
  }

  /** The turns of the longest scripted conversation, or 1. */
  async mostTurns(dataset: string): Promise<number> {
    return (await new TaskOutlines(this.db).traits(dataset)).mostTurns;
  }

  /** The hashes of the tasks' own folders. */
  async folders(dataset: string): Promise<string[]> {
    const rows = await selectRows(this.db, 'tasks', { dataset })
      .select('metadata')
      .where('metadata', 'like', '%"folders":%')
      .execute();
    return rows.flatMap(({ metadata }) => {
      const { folders = {}, setup } = JSON.parse(metadata) as Partial<Task>;
      return [...Object.values(folders), ...(setup?.repository ?? [])];
    });
  }

  /** Streams a run's tasks in the order of their file, each with its scored samples. */
  async *inFileOrder(
    run: Run,
    { name: benchmark, dataset, tasks, repeats }: BenchmarkSettings,
  ): AsyncGenerator<{ task: StoredTask; samples: ScoredSample[] }> {
    const ofDataset = this.db.selectFrom('tasks').where('dataset', '=', dataset);
    const order = await ofDataset.select('rank').where('rank', '<', tasks).orderBy('position').execute();
    const pageSize = Math.ceil(ROWS_PER_INSERT / repeats);
    for (let start = 0; start < order.length; start += pageSize) {
      const ranks = order.slice(start, start + pageSize).map(({ rank }) => rank);
      const page = await ofDataset.select(TASK_COLUMNS).where('rank', 'in', ranks).orderBy('position').execute();
      const samples = await scoresWithReplies(this.db, run, benchmark)
        .select(['scored.task', 'scored.repeat', 'content', 'reasoning', 'extracted', 'value'])
        .where('scored.task', 'in', ranks)
        .orderBy('scored.repeat')
        .execute();
      const byTask = Map.groupBy(samples, ({ task }) => task);
      for (const row of page) yield { task: toTask(row), samples: byTask.get(row.rank) ?? [] };
    }
  }
}
