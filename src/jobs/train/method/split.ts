import { setImmediate as yieldToHeartbeats } from 'node:timers/promises';
import type { Task } from '../../../core/types/task.ts';
import { keyOfTask } from '../../../engine/settings/task-identity.ts';
import { quotesOneOf, userTextOf } from './quotes.ts';

/** A shorter question, such as "Hello" or a word to translate, turns up in other tasks by chance. */
const LEAST_QUOTED_WORDS = 8;

export interface SetSizes {
  validation: number;
  heldOut: number;
}

/** `filter`, for a test that would hold up a worker's heartbeats over a large data set. */
export async function filterTasks(tasks: readonly Task[], isKept: (task: Task) => boolean): Promise<Task[]> {
  const kept: Task[] = [];
  for (const [place, task] of tasks.entries()) {
    if (isKept(task)) kept.push(task);
    if (place % 1000 === 0) await yieldToHeartbeats();
  }
  return kept;
}

/** The first of each task, in order, that is no copy of one in `taken`. */
export async function withoutCopies(tasks: readonly Task[], taken: readonly Task[] = []): Promise<Task[]> {
  const seen = new Set<string>();
  const isNew = (task: Task): boolean => seen.size < seen.add(keyOfTask(task)).size;
  await filterTasks(taken, isNew);
  return filterTasks(tasks, isNew);
}

/**
 * The tasks that quote none of `measuring`. `source` is where those came from. Words that several of its tasks share,
 * such as "Mend the failing test", identify none of them.
 */
export function withoutQuotes(tasks: Task[], measuring: Task[], source: Task[]): Promise<Task[]> {
  const byText = Map.groupBy(source, userTextOf);
  const questions = measuring.map(userTextOf).filter((text) => byText.get(text)!.length === 1);
  const quotes = quotesOneOf(questions, LEAST_QUOTED_WORDS);
  return filterTasks(tasks, (task) => !quotes(userTextOf(task)));
}

/** Where the tasks are only for measuring, none is left over for training. */
export function defaultSizes(tasks: number, { trainsOnRest }: { trainsOnRest: boolean }): SetSizes {
  const within = (size: number, most: number): number => Math.min(most, Math.max(2, Math.floor(size)));
  const validation = within(tasks / (trainsOnRest ? 10 : 3), 200);
  return { validation, heldOut: within(trainsOnRest ? tasks / 5 : tasks - validation, 1000) };
}

/**
 * `tasks` are already in a fixed shuffle, so every seed is measured on the same ones. One whose answer the model sees
 * elsewhere goes with the rest.
 */
export function splitTasks<Each>(
  tasks: readonly Each[],
  { validation, heldOut }: SetSizes,
  isSeen: (task: Each) => boolean = () => false,
): Record<keyof SetSizes | 'rest', Each[]> {
  const split: Record<keyof SetSizes | 'rest', Each[]> = { heldOut: [], validation: [], rest: [] };
  for (const task of tasks) {
    const set =
      split.heldOut.length < heldOut ? 'heldOut' : split.validation.length < validation ? 'validation' : 'rest';
    split[set !== 'rest' && isSeen(task) ? 'rest' : set].push(task);
  }
  return split;
}
