import { type Cluster, type Estimate, estimateAccuracy } from './interval.ts';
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

/** A task with n samples holds n / k independent tries of k. A task with fewer than k is left out. */
export function estimatePass(clusters: readonly Cluster[], k: number, pass: typeof passAny): Estimate | null {
  return estimateAccuracy(
    clusters
      .filter(({ samples }) => samples >= k)
      .map(({ samples, correct, tasks }) => ({
        samples: samples / k,
        correct: (pass(samples, correct, k) * samples) / k,
        tasks,
      })),
  );
}

export interface Vote {
  /** Null abstains. */
  answer: string | null;
  correct: boolean;
}

/** Spells each answer as the first one that is equivalent to it, so that equal answers vote together. */
export function mergeVotes(votes: readonly Vote[], equivalent: (first: string, second: string) => boolean): Vote[] {
  const leaders: string[] = [];
  const leaderOf = new Map<string | null, string>();
  for (const answer of new Set(votes.flatMap((vote) => vote.answer ?? []))) {
    const leader = leaders.find((other) => equivalent(other, answer));
    if (leader === undefined) leaders.push(answer);
    leaderOf.set(answer, leader ?? answer);
  }
  return votes.map(({ answer, correct }) => ({ answer: leaderOf.get(answer) ?? null, correct }));
}

/** A tie earns what a random pick among the tied answers would earn on average. */
function creditOfVote(votes: readonly Vote[]): number {
  const cast = votes.filter(({ answer }) => answer !== null);
  const camps = [...Map.groupBy(cast, ({ answer }) => answer).values()];
  const most = Math.max(...camps.map((camp) => camp.length));
  const winners = camps.filter((camp) => camp.length === most).flat();
  return winners.length === 0 ? 0 : meanOf(winners, ({ correct }) => Number(correct));
}

/** majority@k of one task: each k of its merged votes in turn hold a ballot. */
export function majorityBallots(votes: readonly Vote[], k: number): Cluster {
  const samples = Math.floor(votes.length / k);
  let correct = 0;
  for (let ballot = 0; ballot < samples; ballot++) correct += creditOfVote(votes.slice(ballot * k, (ballot + 1) * k));
  return { samples, correct, tasks: samples > 0 ? 1 : 0 };
}
