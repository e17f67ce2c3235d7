import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import split2 from 'split2';
import { BadInput, excerpt, messageOf } from '../errors.ts';
import type { Row } from './types.ts';

const MAX_LINE_CHARACTERS = 4 * 2 ** 20;

/** Keeps a number as it was written: 27.0 stays 27.0, and a 20-digit answer keeps its digits. */
function keepDigits(_key: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === 'number' ? (context?.source ?? value) : value;
}

function toRow(record: object, place: string): Row {
  const fail = (problem: string): never => {
    throw new BadInput(`${place}: ${problem}.`);
  };
  const optional = (field: string): string | undefined => {
    const matches = Object.entries(record).filter(([key]) => key.trim().toLowerCase() === field);
    if (matches.length > 1)
      fail(`both ${matches.map(([key]) => `"${key}"`).join(' and ')} could be the ${field}; keep one`);
    const value: unknown = matches[0]?.[1] ?? '';
    if (typeof value !== 'string' && typeof value !== 'boolean') return fail(`"${field}" must be text or a number`);
    return String(value).trim() || undefined;
  };
  const text = (field: string): string =>
    optional(field) ??
    fail(`"${field}" is missing or empty (this row has: ${excerpt(Object.keys(record).join(', '), 120)})`);
  return { text, optional, fail };
}

async function* decode(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

async function* readLines(file: string): AsyncGenerator<string> {
  const lines = split2(/\r\n|\n|\r(?=[^\n])/, { maxLength: MAX_LINE_CHARACTERS });
  try {
    yield* pipeline(createReadStream(file), decode, lines, () => {}) as AsyncIterable<string>;
  } catch (error) {
    if (error instanceof TypeError) throw new BadInput(`${file} is not UTF-8 text. Save it as UTF-8.`);
    if (messageOf(error).includes('maximum buffer')) {
      throw new BadInput(`${file} has a line of over ${MAX_LINE_CHARACTERS} characters. Write one task on each line.`);
    }
    throw new BadInput(`Cannot read ${file}: ${messageOf(error)}`);
  }
}

/** Streams a file of one JSON object a line. Field names are matched in any letter case, and blank lines are skipped. */
export async function* readJsonl(file: string): AsyncGenerator<Row> {
  let lineNumber = 0;
  for await (const line of readLines(file)) {
    const place = `${file}:${++lineNumber}`;
    if (line.trim() === '') continue;
    let record: unknown;
    try {
      record = JSON.parse(line.trim(), keepDigits);
    } catch (error) {
      throw new BadInput(
        `${place}: this line is not JSON (${excerpt(messageOf(error), 120)}). Write one object on each line.`,
      );
    }
    if (typeof record !== 'object' || record === null || Array.isArray(record)) {
      throw new BadInput(`${place}: each line must be one JSON object, such as {"question": "…", "answer": "…"}.`);
    }
    yield toRow(record, place);
  }
}
