import { meanOf } from '../../stats/sums.ts';
import { hasNoVariance } from './advantages.ts';
import type { Attempt } from './vote.ts';

/** What the batches of both agents report. */
export interface BatchStatistics {
  groups: number;
  zeroVarianceGroups: number;
  meanReward: number;
  /** Over the executor's attempts, as is `unansweredShare`. */
  meanToolCalls: number;
  unansweredShare: number;
}

/** A batch may have no valid task, and NaN does not survive JSON. */
export function meanOrZero<Item>(items: readonly Item[], value: (item: Item) => number): number {
  return items.length === 0 ? 0 : meanOf(items, value);
}

export function batchStatistics(
  groups: readonly (readonly { reward: number }[])[],
  attempts: readonly Attempt[],
): BatchStatistics {
  return {
    groups: groups.length,
    zeroVarianceGroups: groups.filter((group) => hasNoVariance(group.map(({ reward }) => reward))).length,
    meanReward: meanOrZero(groups.flat(), ({ reward }) => reward),
    meanToolCalls: meanOrZero(attempts, ({ toolCalls }) => toolCalls),
    unansweredShare: meanOrZero(attempts, ({ answer }) => Number(answer === null)),
  };
}
