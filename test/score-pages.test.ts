import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { scratch } from './support/scratch.ts';
import { evaluate } from '../src/jobs/evaluate/job.ts';
import { registerRun } from '../src/jobs/register.ts';
import { declinedReply } from '../src/models/read-reply.ts';
import { openStore } from '../src/store/store.ts';
import { replyRow } from '../src/engine/rollout/episode-rows.ts';
import { scoreShard } from '../src/engine/rollout/score.ts';

it("scores every reply when a page ends among a task's repeats", async () => {
  const { folder, write } = scratch();
  write(
    'tasks.jsonl',
    [1, 2, 3].map((id) => JSON.stringify({ question: `What is ${id} - ${id}?`, answer: 0 })).join('\n'),
  );
  const env = { AGENT0_HOME: join(folder, 'home') };
  const store = await openStore(env);
  onTestFinished(() => store.close());
  const run = await registerRun(
    evaluate,
    store,
    'run',
    { dataset: join(folder, 'tasks.jsonl'), model: 'mock', repeats: 250 },
    env,
  );
  const reply = { ...declinedReply('refused', ''), outcome: 'answered' as const, content: 'ANSWER: 0' };
  const charge = { runId: 'run', usage: reply.usage, costUsd: null, reservation: undefined };
  const save = (index: number) => {
    const key = { runId: 'run', benchmark: 'tasks', task: index % 3, repeat: Math.floor(index / 3) };
    return store.episodes.save({ reply: replyRow(key, { reply, charge, latencyMs: 1, receivedAt: 1 }), charge });
  };
  await Promise.all(Array.from({ length: 3 * 250 }, (_, index) => save(index)));

  await scoreShard(store, run, { benchmark: 'tasks', firstTask: 0, taskCount: 3 });
  expect(await store.results.tally(run, 'tasks')).toMatchObject([{ tasks: 3, samples: 250, correct: 250 }]);
});
