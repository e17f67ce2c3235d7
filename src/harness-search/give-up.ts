import { summarize } from '../runs/summary.ts';
import { sumOf } from '../stats/sums.ts';
import type { Store } from '../store/store.ts';
import { candidatesOf } from './archive.ts';
import { SEED_ITERATION } from './method/selection.ts';
import { partIdOf, type Stage } from './stages.ts';

/**
 * Whether the search can leave behind a batch that a working endpoint keeps failing. The evolver is then shown less,
 * and a candidate is rejected with no score. A second such candidate in a row points elsewhere, and waits for a `retry`.
 */
export async function goesOnWithout(store: Store, stage: Stage): Promise<boolean> {
  const { runId, iteration, batch } = stage;
  const part = await store.runs.get(partIdOf(stage));
  if (iteration === SEED_ITERATION || part.pauseCause !== 'errors') return false;
  const { results, failedShards } = await summarize(store, part);
  const errored = sumOf(results, (result) => result.errored + (result.judge?.errored ?? 0));
  if (errored === 0) return false;
  if (batch === 'evolver') {
    await store.milestones.save('evolverStep', stage, { kind: 'overflow', reply: '', feedback: '' });
    return true;
  }
  if (batch !== 'smoke' && batch !== 'validation') return false;
  const wasRetried = part.askedAt > part.createdAt;
  if ((await candidatesOf(store, runId)).at(-1)!.rejection?.kind === 'errors' && !wasRetried) return false;
  const reason = `${errored} of its ${batch} episodes failed on every try, although the endpoint works.`;
  await store.milestones.save('rejection', { runId, iteration }, { kind: 'errors', reason });
  await store.notes.warn(
    runId,
    `errors/${iteration}`,
    `Iteration ${iteration} has no score: ${failedShards[0]?.error}`,
  );
  return true;
}
