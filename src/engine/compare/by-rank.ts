// Reads a run's results by the rank of their tasks.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { ScoreState } from '../../core/types/score.ts';
import type { TaskRange } from '../../store/repository.ts';
import { groupOf } from '../../store/sample-groups.ts';
import type { Store } from '../../store/store.ts';
import type { ScoreGroups } from '../../store/tallies.ts';
import { pagesOf } from '../results/pages.ts';
import type { ScoredTask, Side, TaskPair } from './pairing.ts';

const awaitsJudge = (state: ScoreState): boolean => state === 'judge-waiting' || state === 'judge-errored';

/** A task's samples that count, and what they used. Undefined if it has none. */
type Attempts = (rank: number) => Pick<ScoredTask, 'rank' | 'samples' | 'total' | 'usage'> | undefined;

export async function attemptsIn(
  store: Store,
  { run, unjudged }: Side,
  scores: ScoreGroups,
  page: TaskRange,
): Promise<Attempts> {
  await yieldToOthers();
  const usage = new Map((await store.transcripts.usage(run, page)).map((row) => [row.task, row]));
  return (rank) => {
    let [samples, total] = [0, 0];
    for (let place = rank * scores.repeats; place < (rank + 1) * scores.repeats; place++) {
      const score = groupOf(scores, place);
      const value = score && awaitsJudge(score.state) ? unjudged : score?.value;
      if (typeof value === 'number') [samples, total] = [samples + 1, total + value];
    }
    return samples > 0 ? { rank, samples, total, usage: usage.get(rank) } : undefined;
  };
}

/** In one data set a rank names a task, so no task is read. */
export async function pairByRank(store: Store, sides: [Side, Side], scorer: 'rule' | 'judge'): Promise<TaskPair[]> {
  const { benchmark } = sides[0];
  const ids = await store.taskOutlines.ids(benchmark.dataset, benchmark.tasks);
  const { labels, labelAt } = await store.results.labels(benchmark);
  const scores = await Array.fromAsync(sides, (side) => store.results.scores(side.run, side.benchmark.name, scorer));
  const pairs: TaskPair[] = [];
  for (const page of pagesOf(benchmark)) {
    const [firstAt, secondAt] = await Array.fromAsync(sides, (side, index) =>
      attemptsIn(store, side, scores[index]!, { ...page, benchmark: side.benchmark.name }),
    );
    for (let rank = page.firstTask; rank < page.firstTask + page.taskCount; rank++) {
      const [first, second] = [firstAt!(rank), secondAt!(rank)];
      const [id, { subject }] = [ids[rank]!, labels[labelAt[rank] ?? 0]!];
      if (first && second) pairs.push({ first: { id, subject, ...first }, second: { id, subject, ...second } });
    }
  }
  return pairs;
}
