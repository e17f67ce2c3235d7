import { afterHashes } from './gsm8k.ts';
import type { ReadTask } from './types.ts';

/** A row of `--dataset`: a question, an answer and perhaps an id. An answer in GSM8K's form is understood. */
export const readUserTask: ReadTask = (row) => {
  const question = row.text('question');
  const answer = row.text('answer');
  return { id: row.optional('id'), question, answer: afterHashes(answer) ?? answer };
};
