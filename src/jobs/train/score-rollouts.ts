import { setImmediate as yieldToHeartbeats } from 'node:timers/promises';
import { isSameText } from '../../scorers/text.ts';
import { seedOf } from '../../stats/seeds.ts';
import { meanOf } from '../../stats/sums.ts';
import { blindAnswer } from './blind-answer.ts';
import { isErrored } from './close-batch.ts';
import type { Group } from './groups.ts';
import { type ScoredBatch, scorePolicyBatch } from './method/policy-batch.ts';
import { rewardByScorer, rewardByVotes, type ScoredAttempt, scorerReward, type VotedGroup } from './method/rewards.ts';
import { sameMath, type SameAnswer, sumByLevel, type VoteTally } from './method/vote.ts';
import type { TrainingStatistics } from './result-types.ts';
import { coinOf } from './step.ts';
import type { Training } from './stored.ts';

/** Answers that are not mathematics are the same only if their words are. */
const sameAnswer: SameAnswer = (label, answer) => {
  if (isSameText(label, answer)) return { decided: true, equal: true };
  const asMath = sameMath(label, answer);
  return asMath.decided || /[\d\\]/.test(label + answer) ? asMath : { decided: true, equal: false };
};

function tallyVotes(sampled: Group[], voted: VotedGroup[]): VoteTally[] {
  const checked = voted.flatMap(({ isLabelRight }, index) =>
    isLabelRight === null ? [] : { level: sampled[index]!.task.level ?? null, labels: 1, right: Number(isLabelRight) },
  );
  return sumByLevel(checked);
}

const NO_REPLY: ScoredAttempt = { answer: null, toolCalls: 0, lost: true };

async function attemptsIn({ task, episodes }: Group, { recipe, reward, sets }: Training): Promise<ScoredAttempt[]> {
  const attempts = await Array.fromAsync(episodes, async (episode): Promise<ScoredAttempt> => {
    const answer = reward === 'votes' ? await blindAnswer(sets.training, task, episode) : episode.score?.extracted;
    return { ...episode, answer: answer ?? null, lost: episode.lost || isErrored(episode) };
  });
  await yieldToHeartbeats();
  return Array.from({ length: recipe.groupSize }, (_, index) => attempts[index] ?? NO_REPLY);
}

/** A step's rewards and advantages. An errored sample has neither, whatever the reward is. */
export async function scoreRollouts(
  sampled: Group[],
  training: Training,
  step: number,
): Promise<ScoredBatch<TrainingStatistics>> {
  const { recipe, reward } = training;
  const attempts = await Array.fromAsync(sampled, (group) => attemptsIn(group, training));
  const voted = reward === 'votes' && attempts.map((group) => rewardByVotes(group, recipe.method.band, sameAnswer));
  const coin = reward === 'random' ? coinOf(seedOf(recipe.seed, 'control', step)) : undefined;
  const { groups, statistics } = scorePolicyBatch(voted || attempts.map(rewardByScorer), recipe.method, coin);
  const values = attempts.flat().flatMap((attempt) => scorerReward(attempt) ?? []);
  return {
    groups,
    statistics: {
      ...statistics,
      errored: attempts.flat().filter((attempt) => attempt === NO_REPLY || isErrored(attempt)).length,
      meanValue: values.length > 0 ? meanOf(values, (value) => value) : null,
      ...(voted && { votes: tallyVotes(sampled, voted) }),
    },
  };
}
