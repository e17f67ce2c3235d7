import type { Task } from './types.ts';

export const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';

export function withOptions(question: string, options: string[]): string {
  return [question, '', ...options.map((option, index) => `${LETTERS[index]}. ${option}`)].join('\n');
}

/** A task's options, kept as JSON where its rule accepts an option's text for its letter. */
export function optionsOf({ metadata }: Pick<Task, 'metadata'>): string[] {
  return metadata.options ? (JSON.parse(metadata.options) as string[]) : [];
}
