// @module-tag long
// `compare` of many stored runs. The runs are scripted.
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { Ranking } from '../src/core/types/ranking.ts';
import { Installation } from './support/installation.ts';
import { doublings, rightWhen, storeRun } from './support/stored-run.ts';

const agent0 = new Installation();
const tasks = doublings(100);

beforeAll(async () => {
  const rightBelow = (count: number, tokens: number) => (task: (typeof tasks)[number], repeat: number) => ({
    ...rightWhen((index) => index < count)(task, repeat),
    tokens,
  });
  await storeRun(agent0.home, 'large', [{ tasks, reply: rightBelow(90, 500) }], { model: 'large' });
  await storeRun(agent0.home, 'wordy', [{ tasks, reply: rightBelow(89, 900) }], { model: 'wordy' });
  await storeRun(agent0.home, 'small', [{ tasks, reply: rightBelow(60, 10) }], { model: 'small' });
  const cutAt70 = (task: (typeof tasks)[number]) =>
    Number(task.id) < 70 ? rightBelow(70, 10)(task, 0) : ({ outcome: 'truncated' } as const);
  await storeRun(agent0.home, 'subset', [{ tasks: tasks.slice(50), reply: cutAt70 }]);
  await storeRun(
    agent0.home,
    'stopped',
    [{ tasks, reply: (task) => (Number(task.id) < 20 ? rightBelow(100, 1)(task, 0) : undefined) }],
    { status: 'paused' },
  );
  await storeRun(agent0.home, 'foreign', [
    { tasks: doublings(9, (index) => ({ question: `Twice ${index}?` })), reply: rightBelow(9, 1) },
  ]);
});
afterAll(() => agent0.remove());

const rank = async (...ids: string[]): Promise<Ranking> => (await agent0.run('compare', ...ids, '--json')).json;

it('ties runs that are not told apart, and ranks none that is unfinished or on other tasks', async () => {
  const { runs, unranked, pairs } = await rank('small', 'stopped', 'wordy', 'large', 'foreign');
  expect(runs.map(({ runId, rank: place, score, onFront }) => [runId, place, score, onFront])).toEqual([
    ['large', 1, 90, true],
    ['wordy', 1, 89, false],
    ['small', 3, 60, true],
  ]);
  expect(unranked.map(({ why }) => why)).toEqual([
    'it is unfinished, with 20 of 100 samples saved',
    'it shares no scored task with small',
  ]);
  const [alone] = (await agent0.run('compare', 'small', 'large', '--json')).json;
  const pair = pairs.find(({ higher, lower }) => higher === 'large' && lower === 'small')!;
  expect([pair.difference, pair.ci95, pair.pValue]).toEqual([30, alone.ci95, 3 * alone.pValue]);
});

it('scores every run on the tasks that all of them have, and says so', async () => {
  const { tasks: count, runs, notes } = await rank('large', 'small', 'subset');
  expect([count, ...runs.map(({ score }) => score)]).toEqual([50, 80, 40, 20]);
  expect(notes).toContainEqual(expect.stringContaining('only 50 tasks are scored in every run'));
  expect(notes).toContainEqual(expect.stringContaining('run subset include 30 truncated'));
});

it.each([
  [['large'], 'at least two runs'],
  [['large', 'small', 'large'], 'named twice'],
  [['stopped', 'large', 'foreign'], 'Fewer than two of these runs can be ranked'],
])('refuses %j', async (ids, message) => {
  expect(await agent0.run('compare', ...ids)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
