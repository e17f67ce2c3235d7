import { findScorer } from '../../benchmarks/common/find-scorer.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import { applyScorer } from '../../scorers/scorer.ts';
import type { Episode } from './groups.ts';
import { isScored } from './source.ts';

/** Golds that tell a scorer nothing of what to look for, by the form that it expects. */
const BLANK_GOLDS: Record<string, string> = { math: 'x+y', json: '{}', text: 'no gold is given' };

/**
 * A reply's vote: what the scorer reads in it when every task has the same blank gold. With the real one, a scorer may
 * find a right answer inside a sentence and not a wrong one, which would make the right answers agree more.
 */
export async function blindAnswer(
  benchmark: BenchmarkSettings,
  task: Task,
  { outcome, text, answer, score }: Pick<Episode, 'outcome' | 'text' | 'answer' | 'score'>,
): Promise<string | null> {
  if (!isScored(benchmark)) return answer;
  if (task.expectedCalls) return score?.extracted ?? null; // the calls as they were made
  const scorer = findScorer(benchmark.scorer);
  const blank = { ...task, answer: BLANK_GOLDS[scorer.goldForm ?? 'text']!, accepted: undefined };
  const read = await applyScorer(scorer, { task: blank, outcome, output: text }, benchmark.scorerOptions);
  return 'answer' in read ? read.answer : null;
}
