import { hash } from 'node:crypto';
import { imagesOf } from '../core/images.ts';
import type { Task } from '../core/types/task.ts';
import type { StoredTask } from './datasets.ts';
import { insertNew, Repository, selectRows } from './repository.ts';
import type { Tables } from './tables.ts';

export type Labels = Pick<Task, 'subject' | 'level'> & { hasAssertions?: true };

export interface TaskLabels {
  /** The first is empty. */
  labels: Labels[];
  /** By rank, the index of a task's labels. It ends with the last task that has any. */
  labelAt: Uint32Array;
}

export type Traits = Pick<Tables['taskOutlines'], 'mostTurns' | 'hasImages' | 'expectsCalls'>;

const NO_LABELS = '{}';

function labelsOf({ subject, level, assertions }: Task): string {
  return JSON.stringify({ subject, level, hasAssertions: assertions && true } satisfies Labels);
}

/**
 * What is asked of all a data set's tasks at once: their ids, their labels and what they need. Each batch of tasks has
 * one row, so an answer reads a few hundred rows and no question.
 */
export class TaskOutlines extends Repository {
  /** Batches may overlap, as they do when an import is repeated. */
  async add(dataset: string, tasks: StoredTask[]): Promise<void> {
    const ranksOf = (some: StoredTask[]): number[] => some.map(({ rank }) => rank);
    const ranks = JSON.stringify(ranksOf(tasks));
    const labelled = [...Map.groupBy(tasks, labelsOf)].filter(([labels]) => labels !== NO_LABELS);
    const any = (isSo: (task: Task) => unknown): 0 | 1 => (tasks.some(isSo) ? 1 : 0);
    await insertNew(this.db, 'taskOutlines', [
      {
        dataset,
        batch: hash('sha1', ranks),
        mostTurns: tasks.reduce((most, { userTurns }) => Math.max(most, userTurns?.length ?? 1), 1),
        hasImages: any((task) => imagesOf(task).length),
        expectsCalls: any(({ expectedCalls, tools }) => expectedCalls && tools?.length),
        labels: JSON.stringify(labelled.map(([labels, some]) => [labels, ranksOf(some)])),
        ranks,
        ids: JSON.stringify(tasks.map(({ id }) => id)),
      },
    ]);
  }

  /** The turns of the longest scripted conversation, and whether any task has images or is to call its tools. */
  async traits(dataset: string): Promise<Traits> {
    const names = ['mostTurns', 'hasImages', 'expectsCalls'] as const;
    const { mostTurns, hasImages, expectsCalls } = await selectRows(this.db, 'taskOutlines', { dataset })
      .select((row) => names.map((name) => row.fn.max<number | null>(name).as(name)))
      .executeTakeFirstOrThrow();
    return { mostTurns: mostTurns ?? 1, hasImages: hasImages ? 1 : 0, expectsCalls: expectsCalls ? 1 : 0 };
  }

  /** Of the first `count` tasks. */
  async labels(dataset: string, count: number): Promise<TaskLabels> {
    const rows = await selectRows(this.db, 'taskOutlines', { dataset })
      .select('labels')
      .where('labels', '!=', '[]')
      .execute();
    const indexes = new Map([[NO_LABELS, 0]]);
    const labelAt = new Uint32Array(rows.length > 0 ? count : 0);
    for (const row of rows) {
      for (const [labels, ranks] of JSON.parse(row.labels) as [string, number[]][]) {
        for (const rank of ranks) {
          if (rank >= count) continue;
          if (!indexes.has(labels)) indexes.set(labels, indexes.size);
          labelAt[rank] = indexes.get(labels)!;
        }
      }
    }
    return { labels: [...indexes.keys()].map((labels) => JSON.parse(labels) as Labels), labelAt };
  }

  /** Of the first `count` tasks, by rank. */
  async ids(dataset: string, count: number): Promise<string[]> {
    const ids = Array.from({ length: count }, () => '');
    await this.forEachId(dataset, '', (id, rank) => rank < count && (ids[rank] = id));
    return ids;
  }

  /** In order. Ids are seldom shared, but may be. */
  async ranksOf(dataset: string, taskId: string): Promise<number[]> {
    const ranks = new Set<number>();
    await this.forEachId(dataset, JSON.stringify(taskId), (id, rank) => id === taskId && ranks.add(rank));
    return [...ranks].sort((one, other) => one - other);
  }

  /** Skips the batches whose list of ids lacks `text`. */
  private async forEachId(dataset: string, text: string, visit: (id: string, rank: number) => unknown): Promise<void> {
    const batches = selectRows(this.db, 'taskOutlines', { dataset }).select(['batch', 'ranks', 'ids']);
    for (let after: string | undefined = ''; after !== undefined;) {
      const rows: Pick<Tables['taskOutlines'], 'batch' | 'ranks' | 'ids'>[] = await batches
        .where('batch', '>', after)
        .orderBy('batch')
        .limit(50)
        .execute();
      for (const row of rows.filter(({ ids }) => ids.includes(text))) {
        const ranks = JSON.parse(row.ranks) as number[];
        (JSON.parse(row.ids) as string[]).forEach((id, index) => visit(id, ranks[index]!));
      }
      after = rows.at(-1)?.batch;
    }
  }
}
