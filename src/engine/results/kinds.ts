// The kinds of sample. The viewer, a report and `export --only` all take them from here.
import type { Outcome } from '../../core/types/model.ts';
import type { Cause, SampleKind } from '../../core/types/samples.ts';
import type { ScoreState } from '../../core/types/score.ts';
import type { SampleScore } from '../../store/scores.ts';

/** All of a sample that decides its kinds. */
export interface Verdict {
  outcome: Outcome | 'errored';
  extracted: string | null;
  /** Null until the sample has a reply and the scorer has read it. */
  scoreState: ScoreState | null;
  /** What the run's score counts, from 0 to 1. Null if it leaves the sample out. */
  value: number | null;
  /** Whether `value` is 1. */
  correct: boolean | null;
  /** The value from the benchmark's scorer, ignoring the judge. */
  ruleValue: number | null;
  ruleCorrect: boolean | null;
  standardCorrect: boolean | null;
  officialCorrect: boolean | null;
  judgeAsked: boolean;
  /** Null without a tool. */
  toolCalls: number | null;
  toolErrors: number | null;
}

type Valued = Pick<SampleScore, 'state' | 'value'>;

/** What the store holds of an episode. `score` is the run's, and `own` that of the benchmark's scorer. */
export interface Scored {
  /** Undefined if its calls failed. */
  outcome?: Outcome;
  score?: Valued;
  own?: Valued & Pick<SampleScore, 'extracted'>;
  standard?: Valued;
  official?: Valued;
  tools?: Record<'toolCalls' | 'toolErrors', number>;
  hasAssertions?: boolean;
}

const isCorrect = (value: number | null = null): boolean | null => (value === null ? null : value === 1);

export function verdictOf({ outcome, score, own, standard, official, tools, hasAssertions }: Scored): Verdict {
  // A task with assertions is undecided only once its verifier has passed it, so that is no 0 for a judge to overrule.
  const ruleValue = hasAssertions && own?.state === 'undecided' ? 1 : (own?.value ?? null);
  return {
    outcome: outcome ?? 'errored',
    extracted: ruleValue === null ? null : own!.extracted,
    scoreState: score?.state ?? null,
    value: score?.value ?? null,
    correct: isCorrect(score?.value),
    ruleValue,
    ruleCorrect: isCorrect(ruleValue),
    standardCorrect: isCorrect(standard?.value),
    officialCorrect: isCorrect(official?.value),
    judgeAsked: score?.state === 'judged' || score?.state === 'judge-errored',
    toolCalls: tools?.toolCalls ?? null,
    toolErrors: tools?.toolErrors ?? null,
  };
}

export const FILTERS = {
  right: ({ correct }) => correct === true,
  wrong: ({ correct }) => correct === false,
  partial: ({ value }) => value !== null && !Number.isInteger(value),
  truncated: ({ outcome }) => outcome === 'truncated',
  'no-answer': ({ outcome, ruleCorrect, extracted }) =>
    outcome === 'answered' && ruleCorrect !== null && extracted === null,
  refused: ({ outcome }) => outcome === 'refused',
  crashed: ({ outcome }) => outcome === 'crashed',
  overflow: ({ outcome }) => outcome === 'overflow',
  errored: ({ outcome, scoreState }) => outcome === 'errored' || scoreState === 'errored',
  unscored: ({ scoreState }) => scoreState === 'unscored',
  pending: ({ outcome, scoreState }) =>
    outcome !== 'errored' && (scoreState === null || scoreState === 'judge-waiting'),
  'used-tool': ({ toolCalls }) => Boolean(toolCalls),
  'tool-error': ({ toolErrors }) => Boolean(toolErrors),
  'graders-differ': ({ ruleCorrect, standardCorrect, officialCorrect }) =>
    ruleCorrect !== null && (standardCorrect ?? officialCorrect) === !ruleCorrect,
  'judge-differs': ({ judgeAsked, ruleValue, value }) => judgeAsked && ruleValue !== null && (value ?? 0) > ruleValue,
  'judge-errored': ({ scoreState }) => scoreState === 'judge-errored',
} satisfies Record<SampleKind, (sample: Verdict) => boolean>;

export type Filter = keyof typeof FILTERS;

export const FILTER_NAMES = Object.keys(FILTERS) as Filter[];

export function kindsOf(sample: Verdict): SampleKind[] {
  return FILTER_NAMES.filter((name) => FILTERS[name](sample));
}

/** Null for a sample that is right, or that has no score and no fault. */
export function causeOf(sample: Verdict): Cause | null {
  const { outcome, scoreState, correct } = sample;
  if (outcome === 'errored') return 'errored';
  if (scoreState === 'errored' || scoreState === 'judge-errored') return 'scorer-failed';
  if (correct !== false) return null;
  if (outcome !== 'answered') return outcome;
  return FILTERS['no-answer'](sample) ? 'no-answer' : 'wrong';
}
