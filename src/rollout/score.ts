import { setImmediate as yieldToCalls } from 'node:timers/promises';
import { excerpt } from '../errors.ts';
import { grade, GRADER_VERSION } from '../grading/grade.ts';
import type { Outcome } from '../models/types.ts';
import { settingsOf } from '../runs/settings.ts';
import type { Shard } from '../runs/types.ts';
import type { Score } from '../store/episodes.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

const PAGE = 200;

const UNANSWERED: Record<Exclude<Outcome, 'answered'>, string> = {
  truncated: 'cut off at the token cap',
  overflow: 'the prompt does not fit the context',
  refused: 'refused',
};

/** Only a finished answer reaches the grader. The other outcomes are wrong, and stay in the denominator. */
function verdictOf(
  gold: string,
  outcome: Outcome,
  content: string,
): Pick<Score, 'correct' | 'decided' | 'extracted' | 'reason'> {
  if (outcome !== 'answered') return { correct: 0, decided: 1, extracted: null, reason: UNANSWERED[outcome] };
  const { correct, decided, extracted, reason } = grade(gold, content);
  return {
    correct: correct ? 1 : 0,
    decided: decided ? 1 : 0,
    extracted: extracted && excerpt(extracted, 2000),
    reason,
  };
}

/** Scores the shard's replies that have no score yet. */
export async function scoreShard(store: Store, run: Run, shard: Shard): Promise<void> {
  const tasks = await store.datasets.tasks(
    settingsOf(run.settings, shard.benchmark).dataset,
    shard.firstTask,
    shard.taskCount,
  );
  for (;;) {
    const replies = await store.episodes.unscored(run.id, run.revision, shard, PAGE);
    const scores = replies.map(({ content, ...reply }) => ({
      ...reply,
      revision: run.revision,
      scorer: 'rule' as const,
      grader: GRADER_VERSION,
      ...verdictOf(tasks[reply.task - shard.firstTask]!.answer, reply.outcome, content),
    }));
    await store.episodes.saveScores(scores);
    if (replies.length < PAGE) return;
    await yieldToCalls();
  }
}
