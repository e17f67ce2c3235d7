// A checkpoint lists the tasks that it was trained on, so that no later score passes them off as unseen.
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import type { Store } from '../../store/store.ts';
import { pagesOf } from '../results/pages.ts';
import { keyOfTask } from './task-identity.ts';

/** One key a line. A key is a hash, so the file quotes no task. */
export const TRAINED_TASKS_FILE = 'trained-tasks.txt';

/** Empty for any model that is not one of our checkpoints. */
export async function readTrainedTasks(model: string): Promise<Set<string>> {
  const file = join(model, TRAINED_TASKS_FILE);
  return new Set(existsSync(file) ? (await readFile(file, 'utf8')).match(/\S+/g) : []);
}

/** `tasks` are those of the step that made `checkpoint` from `parent`. */
export async function saveTrainedTasks(checkpoint: string, parent: string, tasks: Task[]): Promise<void> {
  const keys = new Set([...(await readTrainedTasks(parent)), ...tasks.map(keyOfTask)]);
  const file = join(checkpoint, TRAINED_TASKS_FILE);
  await writeFile(`${file}.partial`, `${[...keys].join('\n')}\n`);
  await rename(`${file}.partial`, file);
}

export async function warnOfTrainedTasks(store: Store, model: string, benchmarks: BenchmarkSettings[]): Promise<void> {
  const trained = await readTrainedTasks(model);
  for (const benchmark of trained.size > 0 ? benchmarks : []) {
    const { name, dataset, tasks, caveats } = benchmark;
    let seen = 0;
    for (const { firstTask, taskCount } of pagesOf({ ...benchmark, repeats: 1 }))
      seen += (await store.datasets.tasks(dataset, firstTask, taskCount)).filter((task) =>
        trained.has(keyOfTask(task)),
      ).length;
    if (seen > 0)
      caveats.push(
        `The checkpoint was trained on ${seen} of these ${tasks} tasks of ${name}, so this is no held-out score.`,
      );
  }
}
