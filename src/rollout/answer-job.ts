import { directRequest } from '../agents/direct.ts';
import { settingsOf } from '../runs/settings.ts';
import type { Shard } from '../runs/types.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type Job, tasksOf } from './job.ts';

/** Gets the evaluated model's reply for each of a shard's episodes. */
export function answerJob(store: Store, run: Run, shard: Shard): Job {
  const benchmark = settingsOf(run.settings, shard.benchmark);
  const { repeats } = benchmark;
  return {
    noun: 'its samples',
    async missing() {
      const finished = new Set(
        (await store.episodes.finished(run.id, shard)).map(({ task, repeat }) => task * repeats + repeat),
      );
      return (await tasksOf(store, run, shard))
        .flatMap((task) =>
          Array.from({ length: repeats }, (_, repeat) => ({
            task,
            key: { runId: run.id, benchmark: benchmark.name, task: task.rank, repeat },
          })),
        )
        .filter(({ key }) => !finished.has(key.task * repeats + key.repeat));
    },
    request: ({ task, key }) => directRequest(run.settings, benchmark, task, key.repeat),
    async save({ key }, received) {
      await store.episodes.saveReply(key, received);
      return undefined;
    },
    saveFailures: (failures) => store.episodes.saveFailures(failures),
  };
}
