import { BadInput } from '../../core/errors.ts';
import type { Compared, ComparedMany, ComparedPair } from '../../engine/compare/compared.ts';
import { MOST_CELLS } from '../../jobs/matrix/input.ts';
import { jobOf } from '../../jobs/list.ts';
import type { Run } from '../../store/runs.ts';
import { currentSummary, type Installation, requireRun } from './installation.ts';

const SAME_TASKS = 'Compare two runs of the same tasks, scored in the same way.';

async function standingFor(installation: Installation, runId: string): Promise<Run[]> {
  const run = await requireRun(installation, runId);
  const job = jobOf(run);
  if (job.cells) return job.cells(installation.store, run);
  const child = job.views.scoredRunId?.(await currentSummary(installation, run));
  return [child ? await installation.store.runs.get(child) : run];
}

/** The evaluations that ids stand for: a run itself, a matrix's cells, or the child run with a job's score. */
export async function scoredRuns(installation: Installation, runIds: readonly string[]): Promise<Run[]> {
  return (await Array.fromAsync(runIds, (runId) => standingFor(installation, runId))).flat();
}

export async function compareTwo({ store }: Installation, first: Run, second: Run): Promise<ComparedPair> {
  const { comparePair } = await import('../../engine/compare/compared.ts');
  const compared = await comparePair(store, first, second);
  const { comparison } = compared;
  if (comparison.rows.length > 0) return compared;
  const [was, now] = [first, second].map(({ settings }) => settings.benchmarks.map(({ name }) => name).join(', '));
  const problem = `Runs "${first.id}" (${was}) and "${second.id}" (${now}) share no scored task. ${SAME_TASKS}`;
  throw new BadInput([problem, ...comparison.notes].join('\n'));
}

/** Refuses runs of which fewer than two can be ranked. */
export async function rankAll({ store }: Installation, runs: Run[]): Promise<ComparedMany> {
  const repeated = runs.find(({ id }, index) => runs.findIndex((other) => other.id === id) < index);
  if (repeated) throw new BadInput(`Run "${repeated.id}" is named twice. Name each run, or its matrix, once.`);
  if (runs.length < 2) throw new BadInput('Name at least two runs, or a matrix.');
  if (runs.length > 2 * MOST_CELLS)
    throw new BadInput(`A table has at most ${2 * MOST_CELLS} runs, and these are ${runs.length}. Name fewer.`);
  const { compareMany } = await import('../../engine/compare/compared.ts');
  const ranked = await compareMany(store, runs);
  if (ranked.ranking.runs.length > 1) return ranked;
  const reasons = ranked.ranking.unranked.map(({ runId, why }) => `  ${runId}: ${why}`);
  throw new BadInput(
    [
      'Fewer than two of these runs can be ranked. They must be complete, and have scored the same tasks in the same way.',
      ...reasons,
    ].join('\n'),
  );
}

/** What `compare` makes of these ids: the difference of two runs, or a ranking of more or of a matrix. */
export async function comparedOf(installation: Installation, ids: readonly string[]): Promise<Compared> {
  const runs = await scoredRuns(installation, ids);
  return ids.length === 2 && runs.length === 2
    ? compareTwo(installation, runs[0]!, runs[1]!)
    : rankAll(installation, runs);
}
