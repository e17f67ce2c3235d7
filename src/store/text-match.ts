// Lets the database find what `patternOf` finds. Its own LIKE and lower() differ with its build and its locale.
import type { DatabaseSync } from 'node:sqlite';
import { type RawBuilder, sql, SqliteAdapter } from 'kysely';
import { patternOf } from '../core/sample-search.ts';
import type { Database } from './tables.ts';

/** No later character has a letter case. */
const LAST_CASED = 0x1e943;

let casedLetters: string | undefined;

/** The characters that a search for this one finds. */
function spellingsOf(character: string): string[] {
  casedLetters ??= Array.from({ length: LAST_CASED + 1 }, (_, code) => String.fromCodePoint(code))
    .filter((each) => /\p{Cased}/u.test(each))
    .join('');
  return casedLetters.match(patternOf(character, 'g')) ?? [character];
}

/** A regular expression over UTF-8's bytes, since decoding a reply takes longer than searching it. */
function bytePattern(characters: string[]): string {
  const bytesOf = (spelling: string): string => Buffer.from(spelling).toString('hex').replace(/../g, '\\x$&');
  return characters.map((character) => `(?:${spellingsOf(character).map(bytesOf).join('|')})`).join('');
}

function postgresPattern(characters: string[]): string {
  const escaped = (spelling: string): string => `\\U${spelling.codePointAt(0)!.toString(16).padStart(8, '0')}`;
  return characters.map((character) => `[${spellingsOf(character).map(escaped).join('')}]`).join('');
}

export function addTextMatch(database: DatabaseSync): void {
  let last = { source: '', pattern: /(?:)/ };
  database.function('matches_bytes', { deterministic: true }, (source, blob) => {
    if (source !== last.source) last = { source: source as string, pattern: new RegExp(source as string) };
    const buffer = (blob as Uint8Array).buffer as ArrayBuffer;
    const text = Buffer.from(buffer).toString('latin1');
    buffer.transfer(0); // frees it now, as the garbage collector would let hundreds of megabytes gather
    return Number(last.pattern.test(text));
  });
}

/** Gives the condition that any of some columns holds the text. */
export function holding(db: Database, text: string): (...columns: string[]) => RawBuilder<boolean> {
  const characters = Array.from(text.toWellFormed());
  const isSqlite = db.getExecutor().adapter instanceof SqliteAdapter;
  const pattern = isSqlite ? bytePattern(characters) : postgresPattern(characters);
  const holds = (column: RawBuilder<unknown>): RawBuilder<unknown> =>
    sql`octet_length(${column}) >= ${characters.length} and
      ${isSqlite ? sql`matches_bytes(${pattern}, cast(${column} as blob))` : sql`${column} ~ ${pattern}`}`;
  return (...columns) =>
    sql`(${sql.join(
      columns.map((column) => holds(sql.ref(column))),
      sql` or `,
    )})`;
}
