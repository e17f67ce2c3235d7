// Stores a large scripted run with the engine's own import, saving and scoring. Only the model calls are left out.
import { replyRow } from '../../src/engine/rollout/episode-rows.ts';
import { scoreShard } from '../../src/engine/rollout/score.ts';
import { evaluate } from '../../src/jobs/evaluate/job.ts';
import { registerRun } from '../../src/jobs/register.ts';
import { declinedReply } from '../../src/models/read-reply.ts';
import type { StoredTask } from '../../src/store/datasets.ts';
import type { Saving } from '../../src/store/save-replies.ts';
import { openStore } from '../../src/store/store.ts';
import type { EpisodeKey } from '../../src/store/tables.ts';
import { type Home } from './rig.ts';
import { replyTo, sumIn } from './tasks.ts';

/** Only the replies to every 10,000th task hold it. */
export const RARE_WORDS = 'the Émigré zebra';

const WORDS =
  'the sum of each column gives a carry, so we then add the next digits and check that result again. Let me verify — it is ≤ 9'.split(
    ' ',
  );
const FILLER = Array.from({ length: 20_000 }, (_, index) => WORDS[((index * index) % 9973) % WORDS.length]).join(' ');

export interface LargeRun {
  runId: string;
  tasks: number;
  repeats?: number;
  /** Of each reply. */
  characters: number;
  /** Which task of every five is answered wrongly. */
  wrongAt?: number;
}

function savingOf(key: EpisodeKey, { question }: StoredTask, { characters, wrongAt = 0 }: LargeRun): Saving {
  const sum = sumIn(question)!;
  const start = (sum.id * 7919 + key.repeat) % (FILLER.length - characters);
  const ending = `\n${sum.id % 10_000 === 1 ? RARE_WORDS : ''}\n${replyTo({ ...sum, id: sum.id + 5 - wrongAt + key.repeat })}`;
  const content =
    `[Scripted reply] ${FILLER.slice(start, start + characters)}`.slice(0, Math.max(17, characters - ending.length)) +
    ending;
  const usage = { promptTokens: 40, cachedTokens: 0, completionTokens: 700 + (start % 600), estimated: false };
  const charge = { runId: key.runId, usage, costUsd: null, reservation: undefined };
  const reply = { ...declinedReply('refused', ''), outcome: 'answered', detail: null, content, usage } as const;
  return { reply: replyRow(key, { reply, charge, latencyMs: 1, receivedAt: Date.now() }), charge };
}

/** Its true score is 80%. A run that the home already has is kept. */
export async function storeLargeRun(home: Home, large: LargeRun, databaseUrl?: string): Promise<void> {
  const { runId, tasks, repeats = 1 } = large;
  const env = { AGENT0_HOME: home.folder, AGENT0_DATABASE_URL: databaseUrl };
  const store = await openStore(env);
  if ((await store.runs.find(runId))?.status !== 'completed') {
    const input = { dataset: home.tasks(tasks), model: 'scripted', baseUrl: 'http://127.0.0.1:9/v1', repeats };
    const run = await registerRun(evaluate, store, runId, input, env);
    for (const shard of await store.shards.list(runId, 'pending')) {
      const ofShard = await store.datasets.tasks(run.settings.benchmarks[0]!.dataset, shard.firstTask, shard.taskCount);
      const savings = ofShard.flatMap((task) =>
        Array.from({ length: repeats }, (_, repeat) =>
          savingOf({ runId, benchmark: shard.benchmark, task: task.rank, repeat }, task, large),
        ),
      );
      await Promise.all(savings.map((saving) => store.episodes.save(saving)));
      await scoreShard(store, run, shard);
      await store.shards.setState(runId, shard.id, 'done');
    }
    await store.runs.setState(runId, { status: 'completed' });
  }
  await store.close();
}
