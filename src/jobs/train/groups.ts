import { setImmediate as yieldToHeartbeats } from 'node:timers/promises';
import type { Outcome } from '../../core/types/model.ts';
import type { Turn } from '../../core/types/turn.ts';
import { pagesOf } from '../../engine/results/pages.ts';
import { extractBoxedAnswer } from '../../scorers/math/grade.ts';
import type { StoredTask } from '../../store/datasets.ts';
import type { Run } from '../../store/runs.ts';
import type { SampleScore } from '../../store/scores.ts';
import type { Store } from '../../store/store.ts';
import type { Attempt } from './method/vote.ts';

/** Turns are large, with their token ids, and reading them holds up the worker's heartbeats. */
const EPISODES_A_READ = 32;

export interface Episode extends Attempt {
  /** Empty if the reply was cut off, so that it counts as neither a vote nor a proposal. */
  text: string;
  outcome: Outcome;
  score: SampleScore | undefined;
  turns: Turn[];
}

export interface Group {
  task: StoredTask;
  episodes: Episode[];
}

/** A reply that the recipe's cap cut off was a fair try. One that the context or a filter prevented was not. */
export function hadFairTry(outcome: Outcome): boolean {
  return outcome === 'answered' || outcome === 'truncated';
}

const keyOf = ({ task, repeat }: { task: number; repeat: number }): string => `${task}/${repeat}`;

/** A finished batch, task by task, without the episodes that got no reply. An episode's `answer` is what it put in a box. */
export async function* groupsIn(
  store: Store,
  child: Run,
  { withTurns = false, benchmark = child.settings.benchmarks[0]! } = {},
): AsyncGenerator<Group> {
  for (const page of pagesOf(benchmark, withTurns ? EPISODES_A_READ : undefined)) {
    const replies = Map.groupBy(await store.transcripts.replies(child, page), ({ task }) => task);
    const scores = Map.groupBy(await store.transcripts.scores(child, page), keyOf);
    const turns = Map.groupBy(withTurns ? await store.turns.all(child.id, page) : [], keyOf);
    for (const task of await store.datasets.tasks(benchmark.dataset, page.firstTask, page.taskCount)) {
      const inOrder = (replies.get(task.rank) ?? []).toSorted((left, right) => left.repeat - right.repeat);
      const episodes = inOrder.map((reply): Episode => {
        const { outcome, content, toolCalls } = reply;
        const own = turns.get(keyOf(reply)) ?? [];
        const text = outcome === 'answered' ? content : '';
        const last = own.at(-1);
        const written = last?.tokens?.sampled.length ?? last?.completionTokens ?? Infinity;
        // The context may have left less room than the recipe's cap.
        const wasCutEarly =
          outcome === 'truncated' && child.settings.training && written < benchmark.sampling.maxTokens;
        return {
          text,
          outcome,
          answer: extractBoxedAnswer(text),
          score: scores.get(keyOf(reply))?.[0],
          toolCalls,
          lost: Boolean(wasCutEarly) || !hadFairTry(outcome),
          turns: own,
        };
      });
      yield { task, episodes };
    }
    await yieldToHeartbeats();
  }
}

/** For a finished batch that is not trained on. While it ran, each turn needed the ids of those before it. */
export async function forgetTokens(store: Store, child: Run): Promise<void> {
  if (!child.settings.training) return;
  for (const benchmark of child.settings.benchmarks)
    for (const page of pagesOf(benchmark, EPISODES_A_READ)) await store.turns.forgetTokens(child.id, page);
}
