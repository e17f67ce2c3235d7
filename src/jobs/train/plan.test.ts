import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import { saveTrainedTasks } from '../../engine/settings/trained-tasks.ts';
import { openStore } from '../../store/store.ts';
import { registerRun } from '../register.ts';
import { trainingLoadOf } from './base.ts';
import { firstPrompts } from './first-prompt.ts';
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
  expect(JSON.parse(task!.answer)).toEqual([
    { text: 'print(42)\n```output', trained: true },
    { text: '\n42\n```\n', trained: false },
    { text: 'It is 42.', trained: true },
  ]);
});

it('trains on no task that wraps, reorders or converses a question of the evaluation', async () => {
  const asked = (index: number) => `A train has ${index} cars with four doors each. How many doors has it?`;
  const rows = [0, 1, 2, 3].map((index) => ({ question: asked(index), answer: `${4 * index}` }));
  const quiz = { question: 'Which?', options: ['x', 'y'], answer: 'A' };
  const offered = [
    { question: `Solve this.\n\n${asked(0)} Put the answer in a box.`, answer: '0' },
    {
      messages: [
        { role: 'user', content: asked(1) },
        { role: 'assistant', content: '4' },
      ],
    },
    { ...quiz, options: ['y', 'x'], answer: 'B' },
    { question: asked(10), answer: '40' },
  ];
  const [tasks, evaluation] = [
    { dataset: write('wrapped.jsonl', ...offered) },
    { dataset: write('doors.jsonl', ...rows, quiz) },
  ];
  const { sets } = (await plan({ config: write('wrapped.yaml', { model: 'any', tasks, evaluation }) })).jobData;
  expect([await questionsOf(sets.training), sets.duplicates]).toEqual([[asked(10).toLowerCase()], 3]);
});

it('measures no task that is an example, or that the checkpoint was trained on', async () => {
  const usual = (await plan({ dataset })).jobData.sets;
  const seen = await store.datasets.tasks(usual.heldOut!.dataset, 0, 4);
  const model = join(folder, 'checkpoint');
  mkdirSync(model);
  await saveTrainedTasks(model, 'some/base', seen);
  const examples = write('examples.jsonl', ...seen.map(({ question, answer }) => ({ question, answer })));
  for (const input of [{ model }, { examples }]) {
    const { sets } = (await plan({ dataset, ...input })).jobData;
    expect([sets.validation!.tasks, sets.heldOut!.tasks]).toEqual([2, 4]);
    expect(await questionsOf(sets.training)).toEqual(expect.arrayContaining(await questionsOf(usual.heldOut)));
  }
});

it('measures no turn of a trace whose answer a later turn shows', async () => {
  const messagesOf = (chat: number) =>
    [`Open ${chat}`, 'Opened', 'Close it', `Closed ${chat}`].map((content, index) => ({
      role: index % 2 ? 'assistant' : 'user',
      content,
    }));
  const traces = write('traces.jsonl', ...sums.map((_, chat) => ({ messages: messagesOf(chat) })));
  const { sets } = (await plan({ dataset: traces, traceTasks: 'all' })).jobData;
  const measuring = [...(await questionsOf(sets.validation)), ...(await questionsOf(sets.heldOut))];
  expect(measuring).toEqual(Array(12).fill(expect.stringContaining('close it')));
});

it("leaves most of a teacher's trajectories to train on, and asks them with their tasks' columns", async () => {
  const rows = sums.map((row, index) => ({ ...row, hint: `Hint ${index}` }));
  const input = { dataset: write('hinted.jsonl', ...rows), prompt: '{hint}: {question}' };
  const { sets: all } = (await plan(input)).jobData;
  const tasks = await Array.fromAsync([all.training, all.validation!, all.heldOut!], (set) =>
    store.datasets.tasks(set.dataset, 0, 20),
  );
  const taught = tasks
    .flat()
    .map(({ question }) => ({ question, response: 'Yes', outcome: 'answered', correct: true }));
  const { settings, jobData } = await plan({ ...input, trajectories: write('taught.jsonl', ...taught) });
  expect(await questionsOf(jobData.sets.training)).toEqual(await questionsOf(all.training));
  const [task] = await store.datasets.tasks(jobData.sets.training.dataset, 0, 1);
  expect((await firstPrompts(store, jobData, settings)(task!))[0]!.content).toMatch(/^Hint (\d+): What is \1 \+ 1\?$/);
  const foreign = write('foreign.jsonl', { ...taught[0], question: 'Another' });
  await expect(plan({ ...input, trajectories: foreign })).rejects.toThrow('columns cannot be filled');
});

it('goes on only with the tasks that it began with', async () => {
  const input = { config: 'miniature', dataset: write('edited.jsonl', ...sums) };
  await registerRun(training, store, 'edited', input, env);
  await registerRun(training, store, 'edited', input, env);
  write('edited.jsonl', ...sums.slice(1));
  await expect(registerRun(training, store, 'edited', input, env)).rejects.toThrow('have changed');
  expect((await registerRun(training, store, 'edited', {}, env)).id).toBe('edited');
});

it('gives a workspace the Python loop, and does not go on in silence with a test that has changed', async () => {
  mkdirSync(join(folder, 'shop'));
  write('shop/environment.yaml', { test: 'test -f done' });
  write('shop/tasks.jsonl', ...sums);
  const { settings } = await plan({ environment: join(folder, 'shop') });
  expect(settings).toMatchObject({ agent: 'python', harness: undefined, benchmarks: [{ scorer: 'environment' }] });

  const input = { config: 'miniature', environment: join(folder, 'shop') };
  await registerRun(training, store, 'shop', input, env);
  await registerRun(training, store, 'shop', input, env);
  write('shop/environment.yaml', { test: 'test -f mended' });
  await expect(registerRun(training, store, 'shop', input, env)).rejects.toThrow('have changed');
});

it('allows in its memory for a prompt that is usually long', async () => {
  const { jobData, settings } = await plan({ dataset, systemPrompt: 'Be careful. '.repeat(1000) });
  expect(trainingLoadOf(jobData, settings).longestSequence).toBeGreaterThan(3000);
});

it("keeps a recipe's way of asking if a flag names its own file again", async () => {
  const config = write('asked.yaml', { model: 'any', tasks: { dataset: 'sums.jsonl', agent: 'python' } });
  expect((await plan({ config, dataset: relative('.', dataset) })).settings.agent).toBe('python');
});

it.each([
  [{ dataset, heldOut: 18 }, 'has 20 distinct tasks: too few'],
  [{ dataset: write('gap.jsonl', ...sums, { question: 'No gold' }) }, 'gap.jsonl:21'],
  [{ dataset: goldless, reward: 'scorer' }, 'has no golds'],
  [{ dataset, trajectories: dataset }, 'sums.jsonl:1: "response" is missing'],
  [{ dataset, trajectories: write('case.jsonl', { question: '?', response: '1', outcome: 'Answered' }) }, '"outcome"'],
  [{ dataset, trajectories: dataset, reward: 'votes' }, 'takes no reward'],
  [{ dataset, scorer: 'contains', reward: 'votes' }, 'read without the gold'],
  [{ dataset: goldless, judge: 'mock' }, 'no golds for the judge'],
  [{ dataset, replicas: 2 }, 'starts no vLLM'],
  [{ config: 'small' }, 'names no tasks'],
])('refuses %j', (input, message) => expect(plan(input)).rejects.toThrow(message));
