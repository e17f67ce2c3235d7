import { lastBoxed } from './boxes.ts';

export const GRADER_VERSION: string = '0';

export interface Verdict {
  correct: boolean;
  extracted: string | null;
  reason: string;
  /** False when the rules could not tell, so that a judge may be asked. */
  decided: boolean;
}

export interface GradeOptions {
  /** Only for benchmarks that define one. The default is exact equality. */
  tolerance?: { relative?: number; absolute?: number };
}

export function grade(gold: string, response: string, _options: GradeOptions = {}): Verdict {
  const extracted = lastBoxed(response) ?? response.match(/-?\d[\d,]*(?:\.\d+)?/g)?.at(-1) ?? null;
  if (extracted === null) return { correct: false, extracted, reason: 'no answer found', decided: true };
  const [left, right] = [gold, extracted].map((answer) => answer.replace(/[\s,$]/g, ''));
  const correct = left === right || Number(left) === Number(right);
  return { correct, extracted, reason: correct ? 'same value' : 'different values', decided: true };
}
