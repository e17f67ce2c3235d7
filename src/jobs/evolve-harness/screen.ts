// The checks that a candidate passes, cheapest first.
import { BadInput } from '../../core/errors.ts';
import type { Task } from '../../core/types/task.ts';
import { readSamples, type Sample } from '../../engine/results/samples.ts';
import { startProblem } from '../../engine/rollout/start-problem.ts';
import { seedOf, shuffled } from '../../stats/seeds.ts';
import type { Store } from '../../store/store.ts';
import { candidatesOf, hashAt, nameOfTask, parentOf, splitOf } from './archive.ts';
import { measure } from './measure.ts';
import { findLeaks } from './method/leaks.ts';
import { harms, SEED_ITERATION } from './method/selection.ts';
import type { Rejection, TaskSet } from './result-types.ts';
import { storeTaskSet } from './split.ts';
import { childRunIdOf, type IterationKey } from './stages.ts';
import { type SearchRun, stageResults } from './stored.ts';

function tasksIn(store: Store, { dataset, tasks }: TaskSet): Promise<Task[]> {
  return store.datasets.tasks(dataset, 0, tasks.length);
}

/** Runs a check unless the candidate is rejected already, and records a rejection. True if it is still unrejected. */
async function passes(store: Store, key: IterationKey, objection: () => Promise<Rejection | null>): Promise<boolean> {
  if (await stageResults(store).find('rejection', key)) return false;
  const rejection = await objection();
  if (rejection) await stageResults(store).save('rejection', key, rejection);
  return rejection === null;
}

export function passesInspection(
  store: Store,
  run: SearchRun,
  iteration: number,
  signal: AbortSignal,
): Promise<boolean> {
  return passes(store, { runId: run.id, iteration }, async () => {
    const files = await store.folders.get(await hashAt(store, run, iteration));
    const seedFiles = await store.folders.get(await hashAt(store, run, SEED_ITERATION));
    // The evolver never sees a held-out task, but may know a public one by heart.
    const sets = (await splitOf(store, run.id)).domains.flatMap(({ validation, heldOut }) => [validation, heldOut]);
    const reason = findLeaks(files, seedFiles, (await Promise.all(sets.map((set) => tasksIn(store, set)))).flat());
    if (reason) return { kind: 'leak', reason };
    const detail = await startProblem(store, run.settings, files, signal);
    return detail ? { kind: 'does-not-load', reason: 'The harness does not load.', detail } : null;
  });
}

/** A few validation tasks, from each domain in turn. Those that the parent solved come first, as they are solvable. */
export async function smokeTasks(store: Store, run: SearchRun, iteration: number): Promise<TaskSet[]> {
  const { seed, smokeTasks: count } = run.jobData.recipe;
  const parent = (await candidatesOf(store, run.id))[(await parentOf(store, run, iteration)).iteration]!;
  const inOrder = shuffled(parent.validation!.scores, seedOf(seed, 'smoke', iteration)).sort(
    (left, right) => right.score - left.score,
  );
  const inTurn = [...Map.groupBy(inOrder, ({ domain }) => domain).values()]
    .flatMap((tasks) => tasks.map((task, turn) => ({ name: nameOfTask(task), turn })))
    .sort((left, right) => left.turn - right.turn);
  const chosen = new Set(inTurn.slice(0, count).map(({ name }) => name));
  return Array.fromAsync((await splitOf(store, run.id)).domains, async ({ domain, validation }) => {
    const tasks = (await tasksIn(store, validation)).filter(({ id }) => chosen.has(nameOfTask({ domain, task: id })));
    return tasks.length > 0 ? storeTaskSet(store, domain, tasks) : { dataset: '', tasks: [] };
  });
}

type Ending = Pick<Sample, 'outcome' | 'reason'> & { name: string };

async function endingsIn(store: Store, childId: string): Promise<Ending[]> {
  const endings: Ending[] = [];
  for await (const { benchmark, taskId, outcome, reason } of readSamples(store, await store.runs.get(childId)))
    if (outcome !== 'errored') endings.push({ name: nameOfTask({ domain: benchmark, task: taskId }), outcome, reason });
  return endings;
}

const SMOKE_FAULTS = [
  { kind: 'crashes', outcome: 'crashed', phrase: 'crashed' },
  { kind: 'loops', outcome: 'truncated', phrase: 'ran until a budget stopped it' },
] as const;

/** It fails on a fault in at least half of the smoke tasks, unless its parent had that fault as often. */
export function passesSmoke(store: Store, run: SearchRun, iteration: number): Promise<boolean> {
  const key = { runId: run.id, iteration };
  return passes(store, key, async () => {
    const own = await endingsIn(store, childRunIdOf({ ...key, batch: 'smoke' }));
    const parent = await parentOf(store, run, iteration);
    const ofParent = await endingsIn(store, childRunIdOf({ ...key, iteration: parent.iteration, batch: 'validation' }));
    const before = ofParent.filter(({ name }) => own.some((ending) => ending.name === name));
    for (const { kind, outcome, phrase } of SMOKE_FAULTS) {
      const faulty = (endings: Ending[]): Ending[] => endings.filter((ending) => ending.outcome === outcome);
      const share = (endings: Ending[]): number => faulty(endings).length / Math.max(1, endings.length);
      if (share(own) < 0.5 || share(own) <= share(before)) continue;
      const reason = `The harness ${phrase} on ${faulty(own).length} of ${own.length} smoke tasks.`;
      return { kind, reason, detail: faulty(own)[0]!.reason ?? undefined };
    }
    return null;
  });
}

/** An evaluation's early stop would catch this too, but a small batch ends before that can act. */
async function requireWorkingSeed(store: Store, key: IterationKey): Promise<void> {
  const childId = childRunIdOf({ ...key, batch: 'validation' });
  const endings = await endingsIn(store, childId);
  if (endings.some(({ outcome }) => outcome !== 'crashed')) return;
  throw new BadInput(
    `The seed harness crashed on all ${endings.length} validation episodes, so the search would measure nothing. \`agent0 view ${childId}\` shows the traceback. Fix the harness, and start a new search.`,
  );
}

/** Puts the candidate into the archive, kept or rejected, which ends its iteration. */
export async function archiveCandidate(store: Store, run: SearchRun, iteration: number): Promise<void> {
  const key = { runId: run.id, iteration };
  const parent = iteration === SEED_ITERATION ? null : await parentOf(store, run, iteration);
  if (!parent) await requireWorkingSeed(store, key);
  const proposal = parent ? await stageResults(store).find('proposal', key) : { hash: run.settings.harness!.hash };
  let rejection = (await stageResults(store).find('rejection', key)) ?? null;
  const validation = rejection ? null : await measure(store, { ...key, batch: 'validation' });
  if (parent && validation) {
    const before = (await candidatesOf(store, run.id))[parent.iteration]!.validation!;
    const reason = harms(before.scores, validation.scores, run.jobData.weights);
    rejection = reason ? { kind: 'harms', reason } : null;
  }
  await stageResults(store).save('candidate', key, { iteration, ...proposal, parent, rejection, validation });
}
