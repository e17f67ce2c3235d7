import { type Cluster, type Estimate, estimateMean } from './interval.ts';
import { meanOf } from './sums.ts';

/** The values of k worth reporting: the powers of two below the number of repeats, and that number. */
export function triesUpTo(repeats: number): number[] {
  const powers = Array.from({ length: Math.ceil(Math.log2(repeats)) }, (_, exponent) => 2 ** exponent);
  return [...powers, repeats];
}

/** pass^k: the chance that k samples drawn without replacement are all right, C(correct, k) / C(samples, k). */
export function passAll(samples: number, correct: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, correct - drawn) / (samples - drawn);
  return chance;
}

/** pass@k: the chance that at least one of them is right. */
export function passAny(samples: number, correct: number, k: number): number {
  return 1 - passAll(samples, samples - correct, k);
}

/** For the interval, a task's n samples count as n / k independent groups of k. A task with under k is left out. */
export function estimatePass(
  clusters: readonly Required<Omit<Cluster, 'total'>>[],
  k: number,
  pass: typeof passAny,
): Estimate | null {
  return estimateMean(
    clusters
      .filter(({ samples }) => samples >= k)
      .map(({ samples, correct, tasks }) => ({
        samples: samples / k,
        total: (pass(samples, correct, k) * samples) / k,
        tasks,
      })),
  );
}

export interface Vote {
  /** Null if the sample has no answer, and so casts no vote. */
  answer: string | null;
  /** Its score, from 0 to 1. */
  value: number;
}

/** Spells each answer as the first one that is equivalent to it, so that equal answers vote together. */
export function mergeVotes(votes: readonly Vote[], equivalent: (first: string, second: string) => boolean): Vote[] {
  const leaders: string[] = [];
  const leaderOf = new Map<string | null, string>();
  for (const { answer } of votes) {
    if (answer === null || leaderOf.has(answer)) continue;
    const leader = leaders.find((other) => equivalent(other, answer));
    if (leader === undefined) leaders.push(answer);
    leaderOf.set(answer, leader ?? answer);
  }
  return votes.map(({ answer, value }) => ({ answer: leaderOf.get(answer) ?? null, value }));
}

/** A tie earns what a random pick among the tied answers would earn on average. */
function creditOfVote(votes: readonly Vote[]): number {
  if (votes.length === 1) return votes[0]!.answer === null ? 0 : votes[0]!.value;
  const sizes = new Map<string | null, number>();
  let most = 0;
  for (const { answer } of votes) {
    if (answer === null) continue;
    sizes.set(answer, (sizes.get(answer) ?? 0) + 1);
    most = Math.max(most, sizes.get(answer)!);
  }
  const winners = votes.filter(({ answer }) => sizes.get(answer) === most);
  return most === 0 ? 0 : meanOf(winners, ({ value }) => value);
}

/** majority@k of one task. Its merged votes are split into groups of k, and each group's majority is one sample. */
export function majorityBallots(votes: readonly Vote[], k: number): Cluster {
  const samples = Math.floor(votes.length / k);
  let total = 0;
  for (let ballot = 0; ballot < samples; ballot++) total += creditOfVote(votes.slice(ballot * k, (ballot + 1) * k));
  // A tie between a right and a wrong answer is a fraction too, but it is not partial credit.
  const hasPartialCredit = votes.some(({ value }) => !Number.isInteger(value));
  return { samples, total, tasks: samples > 0 ? 1 : 0, ...(hasPartialCredit && { correct: 0 }) };
}
