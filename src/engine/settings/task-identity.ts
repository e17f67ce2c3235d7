// When two tasks ask the same, whichever files and forms they came in.
import { hash } from 'node:crypto';
import type { Message } from '../../core/types/model.ts';
import type { Task } from '../../core/types/task.ts';
import { withOptions } from '../../datasets/choices.ts';
import { UNSPACED } from '../../scorers/wording.ts';

const WORD = new RegExp(String.raw`[[\p{L}\p{M}]--[${UNSPACED}]]+|\p{N}+|\S`, 'gv');

/** Words, numbers and marks. Letter case, spacing, the width of a character and a final stop make no new text. */
export function wordsIn(text: string): string[] {
  const words = text.normalize('NFKC').toLowerCase().match(WORD) ?? [];
  return words.slice(0, words.findLastIndex((word) => !'.?!'.includes(word)) + 1);
}

function withSortedOptions({ question, options }: Task): string {
  const listed = options && withOptions('', options);
  return listed && question.endsWith(listed)
    ? withOptions(question.slice(0, -listed.length), options.toSorted())
    : question;
}

function conversationOf(task: Task): Message[] {
  const turns = task.userTurns ?? [withSortedOptions(task)];
  const asked = task.messages ?? turns.map((content): Message => ({ role: 'user', content }));
  return task.system ? [{ role: 'system', content: task.system }, ...asked] : asked;
}

function keyOf({ tools, folders, setup }: Task, messages: Message[]): string {
  const said = messages.map(({ content, tool_calls: calls }) => [
    wordsIn(content).join(''),
    calls?.map((call) => call.function),
  ]);
  return hash('sha256', JSON.stringify([said, tools, folders?.workspace, folders?.mcp, setup]), 'base64url').slice(
    0,
    16,
  );
}

/**
 * Equal for tasks that ask the same, whatever their ids, labels, golds and order of options. In an environment the same
 * words may be asked of other files, which makes another task.
 */
export function keyOfTask(task: Task): string {
  return keyOf(task, conversationOf(task));
}

/** The keys of the shorter tasks that a logged conversation holds, each with its answer. */
export function keysOfEarlierTurns(task: Task): string[] {
  const messages = conversationOf(task);
  return messages.flatMap(({ role }, place) => (role === 'assistant' ? keyOf(task, messages.slice(0, place)) : []));
}
