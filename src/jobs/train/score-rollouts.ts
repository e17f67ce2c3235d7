import { isSameText } from '../../scorers/text.ts';
import { seedOf } from '../../stats/seeds.ts';
import { meanOf } from '../../stats/sums.ts';
import { isErrored } from './close-batch.ts';
import type { Group } from './groups.ts';
import { type ScoredBatch, scorePolicyBatch } from './method/policy-batch.ts';
import { rewardByScorer, rewardByVotes, type ScoredAttempt, scorerReward, type VotedGroup } from './method/rewards.ts';
import { sameMath, type SameAnswer } from './method/vote.ts';
import type { TrainingStatistics, VoteTally } from './result-types.ts';
import { coinOf } from './step.ts';
import type { Training } from './stored.ts';
import { isScored } from './source.ts';

/** Answers that are not mathematics are the same only if their words are. */
const sameAnswer: SameAnswer = (label, answer) => {
  if (isSameText(label, answer)) return { decided: true, equal: true };
  const asMath = sameMath(label, answer);
  return asMath.decided || /[\d\\]/.test(label + answer) ? asMath : { decided: true, equal: false };
};

function tallyVotes(sampled: Group[], voted: VotedGroup[]): VoteTally[] {
  const checked = voted.flatMap(({ isLabelRight }, index) =>
    isLabelRight === null ? [] : { level: sampled[index]!.task.level ?? null, isLabelRight },
  );
  return [...Map.groupBy(checked, ({ level }) => level)].map(([level, own]) => ({
    level,
    labels: own.length,
    right: own.filter(({ isLabelRight }) => isLabelRight).length,
  }));
}

/** A step's rewards and advantages. A sample whose scorer failed has neither, whatever the reward is. */
export function scoreRollouts(
  sampled: Group[],
  { recipe, reward, sets }: Training,
  step: number,
): ScoredBatch<TrainingStatistics> {
  const attempts = sampled.map(({ episodes }) =>
    episodes.map((episode): ScoredAttempt => {
      const answer = isScored(sets.training) ? (episode.score?.extracted ?? null) : episode.answer;
      return { ...episode, answer, lost: episode.lost || isErrored(episode) };
    }),
  );
  const voted = reward === 'votes' && attempts.map((group) => rewardByVotes(group, recipe.method.band, sameAnswer));
  const coin = reward === 'random' ? coinOf(seedOf(recipe.seed, 'control', step)) : undefined;
  const { groups, statistics } = scorePolicyBatch(voted || attempts.map(rewardByScorer), recipe.method, coin);
  const values = attempts.flat().flatMap((attempt) => scorerReward(attempt) ?? []);
  return {
    groups,
    statistics: {
      ...statistics,
      errored: sampled.flatMap(({ episodes }) => episodes).filter(isErrored).length,
      meanValue: values.length > 0 ? meanOf(values, (value) => value) : null,
      ...(voted && { votes: tallyVotes(sampled, voted) }),
    },
  };
}
