import { expect, test } from 'vitest';
import type { ScoreState } from '../../../core/types/score.ts';
import { largerNumberTasks } from '../larger-number.ts';
import { placesOfStep } from './order.ts';
import { scorePolicyBatch } from './policy-batch.ts';
import { rewardByScorer, rewardByVotes, type ScoredAttempt } from './rewards.ts';
import { ADPO_DEFAULTS } from './settings.ts';
import { withoutCopies } from './split.ts';

const attempt = (answer: string | null, value: number | null, state: ScoreState = 'scored'): ScoredAttempt => ({
  answer,
  toolCalls: 0,
  score: { state, value },
});

test('a reward is the value of a sample that had a fair try and a scorer that decided', () => {
  const group = rewardByScorer([
    attempt('a', 0.25),
    attempt('b', 1, 'judged'),
    attempt(null, 0, 'undecided'),
    attempt('c', 0, 'undecided'),
    attempt(null, null, 'errored'),
    attempt('d', null, 'judge-errored'),
    { ...attempt(null, 0), lost: true },
  ]);
  expect(group.rewards).toEqual([0.25, 1, 0, null, null, null, null]);
  const [scored] = scorePolicyBatch([group]).groups;
  expect(scored!.map(({ advantage }) => Math.sign(advantage))).toEqual([-1, 1, -1, 0, 0, 0, 0]);
  expect(scored![0]!.epsHigh).toBe(0.2);
});

test('votes reward the majority even where it is wrong, and say that it was', () => {
  const wrong = [attempt('7', 0), attempt('7.0', 0), attempt('5', 1), attempt(null, 0)];
  expect(rewardByVotes(wrong, ADPO_DEFAULTS.band)).toMatchObject({
    p: 0.5,
    rewards: [1, 1, 0, 0],
    isLabelRight: false,
  });
  const unscored = wrong.map(({ answer }) => attempt(answer, null, 'unscored'));
  expect(rewardByVotes(unscored, ADPO_DEFAULTS.band)).toMatchObject({ rewards: [1, 1, 0, 0], isLabelRight: null });
  const tie = ['1', '2', '3'].map((answer) => attempt(answer, 0));
  expect(rewardByVotes(tie, ADPO_DEFAULTS.band).rewards).toEqual([null, null, null]);
});

test('a copy differs only in its id, labels, gold, case, spacing or last mark', async () => {
  const task = (question: string, more = {}) => ({ id: question, question, answer: '1', ...more });
  const copies = [task('what is\n2+2'), task('What is ２ + 2 ?', { answer: '5', level: 'hard' })];
  const others = [task('What is 2 - 2?'), task('What is 2 + 2?', { folders: { workspace: 'other files' } })];
  expect(await withoutCopies([...copies, ...others, ...others], [task('What is 2 + 2?')])).toEqual(others);
});

test('each pass uses every training task once, in an order of its own', () => {
  const drawn = [1, 2, 3, 4, 5].flatMap((step) => placesOfStep(step, 4, 10, 0));
  expect([new Set(drawn.slice(0, 10)).size, new Set(drawn.slice(10)).size]).toEqual([10, 10]);
  expect(drawn.slice(0, 10)).not.toEqual(drawn.slice(10));
  expect(placesOfStep(1, 4, 10, 1)).not.toEqual(drawn.slice(0, 4));
});

test('the generated task has no pair twice, and its answer comes first half of the time', () => {
  const tasks = largerNumberTasks();
  const pairs = tasks.map(({ question }) => question.match(/\d+/g)!.map(Number));
  expect(new Set(pairs.map((pair) => pair.toSorted((left, right) => left - right).join())).size).toBe(tasks.length);
  expect(tasks.map(({ answer }) => Number(answer))).toEqual(pairs.map((pair) => Math.max(...pair)));
  expect(pairs.filter(([first, second]) => first! > second!).length / tasks.length).toBeCloseTo(0.5, 1);
});
