import { hash } from 'node:crypto';
import { findScorer } from '../../benchmarks/common/find-scorer.ts';
import { imagesOf } from '../../core/images.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import { unlabelledForm } from '../../datasets/canonical-form.ts';
import { columnOf, placeholdersIn } from '../../datasets/placeholders.ts';
import type { Tries } from '../../stats/paired.ts';
import type { StoredTask } from '../../store/datasets.ts';
import type { TaskRange } from '../../store/repository.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { TaskUsage } from '../../store/transcripts.ts';
import { pagesOf } from '../results/pages.ts';
import { attemptsIn, pairByRank } from './by-rank.ts';

export interface Side {
  run: Run;
  benchmark: BenchmarkSettings;
  /** What an answer counts as if the judge has not seen it. By default it is left out. */
  unjudged?: 0 | 1;
  /** Whether a task whose gold has changed counts as another task. */
  isStrict?: boolean;
}

export interface ScoredTask extends Tries {
  id: string;
  subject: string | undefined;
  /** A digest of its gold, where the two runs' data sets differ. */
  gold?: string;
  /** A baseline's file has neither of these. */
  rank?: number;
  usage?: TaskUsage;
}

export interface TaskPair {
  first: ScoredTask;
  second: ScoredTask;
}

type Match = [BenchmarkSettings, BenchmarkSettings];

/** The same tasks, or the same file, which another release may have read in another way. */
export function haveSameSource(first: BenchmarkSettings, second: BenchmarkSettings): boolean {
  return first.dataset === second.dataset || first.fileSha256 === second.fileSha256;
}

/** Matches by name, and then by data: a benchmark is named after its file, which may have been renamed. */
export function matchBenchmarks({ benchmarks: before }: RunSettings, { benchmarks: after }: RunSettings): Match[] {
  const unclaimed = after.filter(({ name }) => !before.some((other) => other.name === name));
  return before.flatMap((benchmark): Match[] => {
    const match =
      after.find(({ name }) => name === benchmark.name) ??
      unclaimed.find((other) => haveSameSource(benchmark, other)) ??
      (before.length === 1 && after.length === 1 ? after[0] : undefined);
    return match ? [[benchmark, match]] : [];
  });
}

/** A user's own scorer is given the whole row, so any column may be its gold. */
const isScoredByRow = ({ scorer }: BenchmarkSettings): boolean => findScorer(scorer).readsRow === true;

/** Whether the task at each rank asks and expects the same in both. */
export function haveSameTasks(first: BenchmarkSettings, second: BenchmarkSettings): boolean {
  return first.dataset === second.dataset && (first.fileSha256 === second.fileSha256 || !isScoredByRow(second));
}

async function tasksToName(store: Store, benchmark: BenchmarkSettings, page: TaskRange): Promise<StoredTask[]> {
  const tasks = await store.datasets.tasks(benchmark.dataset, page.firstTask, page.taskCount);
  if (isScoredByRow(benchmark)) await store.sourceRows.attach(benchmark, tasks);
  return tasks;
}

function cellsOf({ row, id }: Task): string {
  if (row === undefined) return '';
  const cells = Object.entries(JSON.parse(row) as object).filter(
    ([name, value]) => !(/id$/i.test(name) && String(value) === id),
  );
  return JSON.stringify(cells.sort(([left], [right]) => (left < right ? -1 : 1)));
}

/** All that a task asks and expects. Its id, labels and place are left out, and so is the kind of line end. */
export function contentOf(task: Task): string {
  return (unlabelledForm({ ...task, solution: undefined }) + cellsOf(task)).replaceAll('\\r\\n', '\\n');
}

function sharesRanks(first: BenchmarkSettings, second: BenchmarkSettings, isStrict = false): boolean {
  return isStrict ? haveSameTasks(first, second) : first.dataset === second.dataset;
}

export type TaskNamer = (task: Task & { rank: number }) => string;

/**
 * Gives a function that names tasks, so that the same task gets the same name in both runs. Call it in the order of rank.
 * Across data sets, ranks and ids are unreliable, so the name is a hash of the question, files, test and rubric.
 * If both data sets come from one file, or under `isStrict`, the hash also covers the gold and the other fields.
 */
function taskNamer(first: BenchmarkSettings, second: BenchmarkSettings, isStrict = false): TaskNamer {
  if (sharesRanks(first, second, isStrict)) return ({ rank }) => String(rank);
  const isOneFile = first.fileSha256 === second.fileSha256;
  // Prompts that show different columns make different questions of the same row.
  const columnsShown = ({ template, systemColumns = [] }: BenchmarkSettings): string =>
    [placeholdersIn(template).toSorted(), systemColumns.toSorted()].join(';');
  if (isOneFile && columnsShown(first) !== columnsShown(second))
    return ({ id, answer }) => JSON.stringify([id, answer]);
  const copies = new Map<string, number>();
  const inRubric = placeholdersIn(second.rubric ?? '').filter((name) => name !== 'question');
  return (task) => {
    const { folders, testTimeoutMs } = task;
    const test = [folders?.workspace, folders?.checks, testTimeoutMs, inRubric.map((name) => columnOf(task, name))];
    const asRead = (isOneFile || isStrict) && contentOf(task);
    const asked = task.question.trim().replace(/\s+/g, ' ');
    const digest = hash(
      'sha256',
      JSON.stringify([asked, test, asRead, ...imagesOf(task).map((image) => image.hash)]),
      'base64',
    );
    copies.set(digest, (copies.get(digest) ?? 0) + 1);
    return `${digest}/${copies.get(digest)}`;
  };
}

/** The names of the tasks that a run takes from a benchmark. */
export async function namesOfTasks(
  store: Store,
  benchmark: BenchmarkSettings,
  nameOf: TaskNamer,
): Promise<Set<string>> {
  const names = new Set<string>();
  for (const page of pagesOf(benchmark))
    for (const task of await tasksToName(store, benchmark, page)) names.add(nameOf(task));
  return names;
}

/** How many tasks a gate will be able to pair. */
export async function countSharedTasks(store: Store, ...match: Match): Promise<number> {
  const [first, second] = await Array.fromAsync(match, (each) => namesOfTasks(store, each, taskNamer(...match, true)));
  return [...first!].filter((name) => second!.has(name)).length;
}

/** Tasks that get the same name are added up, as repeats are. */
export async function scoredTasks(
  store: Store,
  side: Side,
  scorer: 'rule' | 'judge',
  nameOf: TaskNamer,
): Promise<Map<string, ScoredTask>> {
  const { run, benchmark } = side;
  const scores = await store.results.scores(run, benchmark.name, scorer);
  const scored = new Map<string, ScoredTask>();
  for (const page of pagesOf(benchmark)) {
    const attemptsAt = await attemptsIn(store, side, scores, page);
    for (const task of await tasksToName(store, benchmark, page)) {
      const [name, attempts] = [nameOf(task), attemptsAt(task.rank)];
      if (!attempts) continue;
      const copy = scored.get(name);
      scored.set(name, {
        id: task.id,
        subject: task.subject,
        gold: hash('sha1', task.answer, 'base64'),
        rank: task.rank,
        samples: attempts.samples + (copy?.samples ?? 0),
        total: attempts.total + (copy?.total ?? 0),
        usage: attempts.usage,
      });
    }
  }
  return scored;
}

/** The tasks that both runs have scored. */
export async function pairTasks(
  store: Store,
  first: Side,
  second: Side,
  scorer: 'rule' | 'judge',
): Promise<TaskPair[]> {
  if (sharesRanks(first.benchmark, second.benchmark, first.isStrict || second.isStrict))
    return pairByRank(store, [first, second], scorer);
  const read = (side: Side): ReturnType<typeof scoredTasks> =>
    scoredTasks(store, side, scorer, taskNamer(first.benchmark, second.benchmark, side.isStrict));
  const [before, after] = [await read(first), await read(second)];
  return [...before].flatMap(([key, task]) => (after.has(key) ? { first: task, second: after.get(key)! } : []));
}
