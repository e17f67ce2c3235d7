import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import { openStore } from '../../store/store.ts';
import { registerRun } from '../register.ts';
import { parseTrainInput } from './input.ts';
import { training } from './job.ts';
import { planTraining } from './plan.ts';

const folder = mkdtempSync(join(tmpdir(), 'agent0-train-'));
const env = { AGENT0_HOME: folder };
const store = await openStore(env);
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, ...rows: object[]): string {
  writeFileSync(join(folder, name), rows.map((row) => JSON.stringify(row)).join('\n'));
  return join(folder, name);
}

const sums = Array.from({ length: 20 }, (_, index) => ({ question: `What is ${index} + 1?`, answer: `${index + 1}` }));
const dataset = write('sums.jsonl', ...sums, ...sums.map((row) => ({ ...row, question: row.question.toUpperCase() })));
const goldless = write('goldless.jsonl', ...sums.map(({ question }) => ({ question })), { question: 'A new one' });

const plan = (input: object) =>
  planTraining(parseTrainInput({ config: 'miniature', ...input }), { store, env, stored: undefined });

async function questionsOf(set: BenchmarkSettings | null): Promise<string[]> {
  return (await store.datasets.tasks(set!.dataset, 0, 100)).map(({ question }) => question.toLowerCase());
}

it("deals each distinct task to one set, the same for any seed, without the recipe's own prompt and cap", async () => {
  const { sets, reward } = (await plan({ dataset })).jobData;
  const dealt = await Promise.all([sets.training, sets.validation, sets.heldOut].map(questionsOf));
  expect(dealt.map(({ length }) => length)).toEqual([14, 2, 4]);
  expect(new Set(dealt.flat()).size).toBe(20);
  expect([sets.duplicates, reward, sets.training.scorer, sets.training.sampling.maxTokens]).toEqual([
    20,
    'scorer',
    'math',
    128,
  ]);
  expect((await plan({ dataset, seed: 5 })).jobData.sets).toEqual(sets);
});

it('uses votes where no row has a gold, and trains on no task of the evaluation', async () => {
  expect((await plan({ dataset: goldless })).jobData).toMatchObject({ reward: 'votes', sets: { heldOut: null } });
  const config = write('own.yaml', { model: 'any', tasks: { dataset: 'goldless.jsonl' }, evaluation: { dataset } });
  const { sets, reward } = (await plan({ config })).jobData;
  expect([reward, await questionsOf(sets.training), sets.heldOut!.tasks]).toEqual(['votes', ['a new one'], 14]);
});

it('imitates only the right trajectories of a co-evolution, with outputs untrained', async () => {
  const said = ['What is 6 * 7?', 'print(42)', '```output\n42\n```\n', 'It is 42.'];
  const messages = said.map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content }));
  const trajectories = write('frontier.jsonl', {
    trajectories: [true, false].map((matchesLabel) => ({ matchesLabel, messages })),
  });
  const {
    settings,
    jobData: { sets },
  } = await plan({ dataset, trajectories });
  expect(settings.agent).toBe('python');
  const [task, ...others] = await store.datasets.tasks(sets.training.dataset, 0, 10);
  expect([task!.messages, others]).toEqual([messages.slice(0, 1), []]);
  expect(JSON.parse(task!.answer).map(({ trained }: { trained: boolean }) => trained)).toEqual([true, false, true]);
});

it('goes on only with the tasks that it began with', async () => {
  const input = { config: 'miniature', dataset: write('edited.jsonl', ...sums) };
  await registerRun(training, store, 'edited', input, env);
  await registerRun(training, store, 'edited', input, env);
  write('edited.jsonl', ...sums.slice(1));
  await expect(registerRun(training, store, 'edited', input, env)).rejects.toThrow('have changed');
  expect((await registerRun(training, store, 'edited', {}, env)).id).toBe('edited');
});

it('gives a workspace the Python loop', async () => {
  mkdirSync(join(folder, 'shop'));
  write('shop/environment.yaml', { test: 'test -f done' });
  write('shop/tasks.jsonl', ...sums);
  const { settings } = await plan({ environment: join(folder, 'shop') });
  expect(settings).toMatchObject({ agent: 'python', harness: undefined, benchmarks: [{ scorer: 'environment' }] });
});

it.each([
  [{ dataset, heldOut: 18 }, 'has 20 distinct tasks: too few'],
  [{ dataset: write('gap.jsonl', ...sums, { question: 'No gold' }) }, 'gap.jsonl:21'],
  [{ dataset: goldless, reward: 'scorer' }, 'has no golds'],
  [{ dataset, trajectories: dataset }, 'sums.jsonl:1'],
  [{ dataset, trajectories: dataset, reward: 'votes' }, 'takes no reward'],
  [{ dataset, scorer: 'contains', reward: 'votes' }, 'read without the gold'],
  [{ config: 'small' }, 'names no tasks'],
])('refuses %j', (input, message) => expect(plan(input)).rejects.toThrow(message));
