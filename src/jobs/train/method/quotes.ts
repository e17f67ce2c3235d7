// Finds a question inside a longer text, as when a data set wraps a benchmark's questions in its own instructions.
import type { Task } from '../../../core/types/task.ts';
import { wordsIn } from '../../../engine/settings/task-identity.ts';

/** Questions are indexed by this many of their first words, which bounds the memory. */
const INDEXED_WORDS = 16;

interface Branch {
  next: Map<string, Branch>;
  questions: string[][];
}

/** What the user says in a task. */
export function userTextOf({ question, messages, userTurns }: Task): string {
  const turns = messages?.flatMap(({ role, content }) => (role === 'user' ? content : [])) ?? userTurns;
  return turns?.join('\n') ?? question;
}

/** Makes a test of whether a text is one of the questions, or holds one that has at least `leastWords`. */
export function quotesOneOf(questions: string[], leastWords: number): (text: string) => boolean {
  const root: Branch = { next: new Map(), questions: [] };
  for (const words of questions.map(wordsIn)) {
    let branch = root;
    for (const word of words.slice(0, INDEXED_WORDS)) {
      if (!branch.next.has(word)) branch.next.set(word, { next: new Map(), questions: [] });
      branch = branch.next.get(word)!;
    }
    branch.questions.push(words);
  }
  return (text) => {
    const words = wordsIn(text);
    return words.some((_, start) => {
      const isHere = (question: string[]): boolean =>
        question.length >= Math.min(leastWords, words.length) &&
        question.every((word, place) => word === words[start + place]);
      let branch: Branch | undefined = root;
      for (let place = start; (branch = branch.next.get(words[place]!)); place++)
        if (branch.questions.some(isHere)) return true;
      return false;
    });
  };
}
