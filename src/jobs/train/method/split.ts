import type { Task } from '../../../core/types/task.ts';
import { keyOfTask } from '../../../engine/settings/task-identity.ts';
import { quotesOneOf, userTextOf } from './quotes.ts';

/** A shorter question, such as "Hello" or a word to translate, turns up in other tasks by chance. */
const LEAST_QUOTED_WORDS = 8;

export interface SetSizes {
  validation: number;
  heldOut: number;
}

/** The first of each task, in order, that is no copy of one in `taken`. */
export function withoutCopies<Each extends Task>(tasks: readonly Each[], taken: readonly Task[] = []): Each[] {
  const seen = new Set(taken.map(keyOfTask));
  return tasks.filter((task) => seen.size < seen.add(keyOfTask(task)).size);
}

/**
 * The tasks that quote none of `measuring`. `source` is where those came from. Words that several of its tasks share,
 * such as "Mend the failing test", identify none of them.
 */
export function withoutQuotes(tasks: Task[], measuring: Task[], source: Task[]): Task[] {
  const byText = Map.groupBy(source, userTextOf);
  const questions = measuring.map(userTextOf).filter((text) => byText.get(text)!.length === 1);
  const quotes = quotesOneOf(questions, LEAST_QUOTED_WORDS);
  return tasks.filter((task) => !quotes(userTextOf(task)));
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
