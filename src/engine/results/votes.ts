import type { Vote } from '../../stats/repeats.ts';
import type { TaskRange } from '../../store/repository.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';

/** The answer and value of each sample that counts towards the run's score, by the rank of its task. */
export async function votesByTask(store: Store, run: Run, page: TaskRange): Promise<Map<number, Vote[]>> {
  return Map.groupBy(await store.transcripts.answers(run, page), ({ task }) => task);
}
