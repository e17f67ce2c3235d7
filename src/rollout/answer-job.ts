import { agentFor } from '../agents/choose.ts';
import { settingsOf } from '../runs/settings.ts';
import type { Shard } from '../runs/types.ts';
import type { Caller } from './caller.ts';
import { replyRow, turnRows } from './episode-rows.ts';
import { type Job, tasksOf } from './job.ts';
import { tokenizerOf } from './tokenizer.ts';

/** Gets the model's next turn in each of a shard's episodes that is neither over nor waiting for a program. */
export function answerJob(caller: Caller, shard: Shard): Job {
  const { store, run } = caller.options;
  const benchmark = settingsOf(run.settings, shard.benchmark);
  const agent = agentFor(run.settings, benchmark, tokenizerOf(caller));
  const keepsTurns = run.settings.tool !== null || run.settings.training !== undefined;
  const indexOf = ({ task, repeat }: { task: number; repeat: number }): number => task * benchmark.repeats + repeat;
  return {
    noun: 'its samples',
    async missing() {
      const finished = new Set((await store.episodes.finished(run.id, shard)).map(indexOf));
      const begun = Map.groupBy(keepsTurns ? await store.turns.ofUnfinished(run.id, shard) : [], indexOf);
      return (await tasksOf(store, run, shard))
        .flatMap((task) =>
          Array.from({ length: benchmark.repeats }, (_, repeat) => {
            const key = { runId: run.id, benchmark: benchmark.name, task: task.rank, repeat };
            return { task, key, turns: begun.get(indexOf(key)) ?? [] };
          }),
        )
        .filter(({ key, turns }) => !finished.has(indexOf(key)) && turns.at(-1)?.results !== null);
    },
    request: ({ task, key, turns }) => agent.request(task, key.repeat, turns),
    async save({ key, turns }, received, request) {
      const rows = keepsTurns
        ? turnRows(key, turns, agent.read(received.reply, turns, request), received, run.settings.tool !== null)
        : { reply: replyRow(key, received) };
      await store.episodes.save({ ...rows, charge: received.charge });
      return undefined;
    },
    saveFailures: (failures) => store.episodes.saveFailures(failures),
  };
}
