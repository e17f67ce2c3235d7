import { compareAnswers } from '../../../scorers/math/equivalence.ts';
import { sumOf } from '../../../stats/sums.ts';
import { ADPO_DEFAULTS, type Band } from './settings.ts';

/** One try of the executor at a task. */
export interface Attempt {
  answer: string | null;
  /** Programs that were really run, not fences that were written. */
  toolCalls: number;
  /** It had no fair try, as when it did not fit the context. It is neither a vote nor a wrong answer. */
  lost?: boolean;
}

export interface Majority {
  /** Null when no attempt gave an answer. */
  label: string | null;
  votes: number;
  /** Self-consistency: votes over attempts, the unanswered ones included. */
  p: number;
}

export type SameAnswer = (label: string, answer: string) => { decided: boolean; equal: boolean };

export const sameMath: SameAnswer = compareAnswers;

const NO_MAJORITY: Majority = { label: null, votes: 0, p: 0 };

/**
 * Eq. 6. An answer joins the first class whose first member it equals, and a tie goes to the earliest class.
 * Answers that the grader cannot compare with the winner are left out. If they are half or more, there is no label.
 */
export function majorityVote(answers: readonly (string | null)[], compare = sameMath): Majority {
  const classes: { label: string; votes: number }[] = [];
  for (const answer of answers) {
    if (answer === null || answer.trim() === '') continue;
    const joined = classes.find(({ label }) => compare(label, answer).equal);
    if (joined) joined.votes++;
    else classes.push({ label: answer, votes: 1 });
  }
  const [winner] = classes.toSorted((first, second) => second.votes - first.votes);
  if (!winner) return NO_MAJORITY;
  const counted = answers.filter((answer) => answer === null || compare(winner.label, answer).decided).length;
  return counted * 2 > answers.length ? { ...winner, p: winner.votes / counted } : NO_MAJORITY;
}

/** Whether enough of the attempts at a task had a fair try to say anything of it. */
export function isMeasured(attempts: readonly Attempt[]): boolean {
  return attempts.filter(({ lost }) => lost).length * 2 <= attempts.length;
}

export function voteOn(attempts: readonly Attempt[], compare = sameMath): Majority {
  return isMeasured(attempts)
    ? majorityVote(
        attempts.flatMap(({ lost, answer }) => (lost ? [] : [answer])),
        compare,
      )
    : NO_MAJORITY;
}

/** How many tasks had 0, 1, ... `attempts` votes for their label. */
export function voteHistogram(majorities: readonly Majority[], attempts: number): number[] {
  return Array.from({ length: attempts + 1 }, (_, count) => majorities.filter(({ votes }) => votes === count).length);
}

/** The reward for giving the label. Null if the grader cannot tell. */
export function labelReward(answer: string | null, label: string, compare = sameMath): number | null {
  if (answer === null) return 0;
  const { decided, equal } = compare(label, answer);
  return decided ? Number(equal) : null;
}

/** Eq. 7. The bounds are compared directly, because |0.8 - 0.5| <= 0.3 is false in floating point. */
export function inBand(p: number, { low, high }: Band = ADPO_DEFAULTS.band): boolean {
  return low <= p && p <= high;
}

/** Labels that were trained on, and that could be checked against a true answer. */
export interface VoteTally {
  level: string | null;
  labels: number;
  right: number;
}

export function sumByLevel(tallies: readonly VoteTally[]): VoteTally[] {
  return [...Map.groupBy(tallies, ({ level }) => level)]
    .map(([level, own]) => ({
      level,
      labels: sumOf(own, ({ labels }) => labels),
      right: sumOf(own, ({ right }) => right),
    }))
    .sort((left, right) => (left.level ?? '').localeCompare(right.level ?? '', 'en', { numeric: true }));
}
