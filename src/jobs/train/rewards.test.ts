import { expect, it } from 'vitest';
import { findScorer } from '../../benchmarks/common/find-scorer.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import { scoreColumns } from '../../store/scores.ts';
import { blindAnswer } from './blind-answer.ts';
import type { Group } from './groups.ts';
import { ADPO_DEFAULTS } from './method/settings.ts';
import { scoreRollouts } from './score-rollouts.ts';
import type { Training } from './stored.ts';

const LENIENT = { scorer: 'exact', scorerOptions: { isLenient: true } };

/** One task's replies, scored as a run would. */
async function stepOf(reward: string, scoring: object, gold: string, replies: string[], groupSize = replies.length) {
  const { scorer, scorerOptions } = scoring as BenchmarkSettings;
  const task = { id: '1', question: '?', answer: gold };
  const episodes = await Array.fromAsync(replies, async (text) => {
    const score = await findScorer(scorer).score({ task, outcome: 'answered', output: text }, { ...scorerOptions });
    return { text, outcome: 'answered', toolCalls: 0, score: { ...scoreColumns(score), state: score.kind } };
  });
  const training = { reward, recipe: { groupSize, method: ADPO_DEFAULTS, seed: 0 }, sets: { training: scoring } };
  const { groups, statistics } = await scoreRollouts([{ task, episodes } as unknown as Group], training as Training, 1);
  return { rewards: groups[0]!.map((sample) => sample.reward), statistics };
}

it('gives the same votes whichever answer is the gold', async () => {
  const replies = ['It is Paris.', 'The capital is Paris.', 'That would be Paris.', 'Lyon', 'Answer: Lyon'];
  const [paris, lyon] = [
    await stepOf('votes', LENIENT, 'Paris', replies),
    await stepOf('votes', LENIENT, 'Lyon', replies),
  ];
  expect([paris.rewards, lyon.rewards]).toEqual([
    [0, 0, 0, 1, 1],
    [0, 0, 0, 1, 1],
  ]);
  expect([paris, lyon].map(({ statistics }) => statistics.votes![0]!.right)).toEqual([0, 1]);
});

it.each([
  [{ scorer: 'math' }, {}, 'So it is \\boxed{\\frac{1}{2}}.', '\\frac{1}{2}'],
  [{ scorer: 'math' }, {}, 'The answer is 12.', '12'],
  [{ scorer: 'math' }, { options: ['x', 'y'] }, '\\boxed{B}', 'B'],
  [{ scorer: 'choice' }, { options: ['x', 'y'] }, 'Answer: y', 'B'],
  [LENIENT, {}, 'Well.\nAnswer: 12', '12'],
  [{ scorer: 'f1' }, {}, 'Well.\nAnswer: the old mill', 'the old mill'],
  [{ scorer: 'label', scorerOptions: { labels: ['spam', 'ham'] } }, {}, 'Answer: Spam', 'spam'],
  [{ scorer: 'regex', scorerOptions: { pattern: '^(\\d+)' } }, {}, '83 it is', '83'],
  [{ scorer: 'json' }, {}, 'Here: [1, 2]', '[1, 2]'],
  [{ scorer: 'json', scorerOptions: { fields: ['a'] } }, {}, '{"a": 1}', '{"a": 1}'],
  [{ scorer: 'mmlu-pro' }, { options: ['x', 'y'] }, 'The answer is (B)', 'B'],
  [{ scorer: 'bbeh' }, {}, 'The answer is: proved', 'proved'],
])('reads a vote with no gold under %j', async (scoring, more, text, vote) => {
  const episode = { outcome: 'answered', text, answer: null, score: undefined } as const;
  expect(
    await blindAnswer(scoring as BenchmarkSettings, { id: '1', question: '?', answer: '', ...more }, episode),
  ).toBe(vote);
});

it.each(['scorer', 'votes', 'random'])('gives no %s reward to an episode that got no reply', async (reward) => {
  const { rewards, statistics } = await stepOf(
    reward,
    { scorer: 'math' },
    '1',
    ['\\boxed{1}', '\\boxed{1}', '\\boxed{2}'],
    4,
  );
  expect(rewards.map((each) => each === null)).toEqual([false, false, false, true]);
  expect(statistics).toMatchObject({ errored: 1, leftOut: 1 });
});
