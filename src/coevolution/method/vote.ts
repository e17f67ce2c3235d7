import { equivalent } from '../../grading/equivalence.ts';

/** One try of the executor at a task. */
export interface Attempt {
  answer: string | null;
  /** Programs that were really run, not fences that were written. */
  toolCalls: number;
}

export interface Majority {
  /** Null when no attempt gave an answer. */
  label: string | null;
  votes: number;
  /** Self-consistency: votes over attempts, the unanswered ones included. */
  p: number;
}

/** Eq. 6. An answer joins the first class whose first member it equals, and a tie goes to the earliest class. */
export function majorityVote(answers: readonly (string | null)[]): Majority {
  const classes: { label: string; votes: number }[] = [];
  for (const answer of answers) {
    if (answer === null || answer.trim() === '') continue;
    const joined = classes.find(({ label }) => equivalent(label, answer));
    if (joined) joined.votes++;
    else classes.push({ label: answer, votes: 1 });
  }
  const [winner] = classes.toSorted((first, second) => second.votes - first.votes);
  return winner ? { ...winner, p: winner.votes / answers.length } : { label: null, votes: 0, p: 0 };
}

/** How many tasks had 0, 1, ... `attempts` votes for their label. */
export function voteHistogram(majorities: readonly Majority[], attempts: number): number[] {
  return Array.from({ length: attempts + 1 }, (_, count) => majorities.filter(({ votes }) => votes === count).length);
}
