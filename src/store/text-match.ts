// Lets the database find what a report's search finds. Its own LIKE and lower() differ with its build and its locale.
import type { DatabaseSync } from 'node:sqlite';
import { type RawBuilder, sql, SqliteAdapter } from 'kysely';
import { byteMatcherOf, spellingsOf } from './byte-search.ts';
import type { Database } from './tables.ts';

function postgresPattern(characters: string[]): string {
  const escaped = (spelling: string): string => `\\U${spelling.codePointAt(0)!.toString(16).padStart(8, '0')}`;
  return characters.map((character) => `[${spellingsOf(character).map(escaped).join('')}]`).join('');
}

export function addTextMatch(database: DatabaseSync): void {
  let last: { text: unknown; matches: (bytes: Uint8Array) => boolean } | undefined;
  database.function('holds_text', { deterministic: true }, (blob, text) => {
    if (last?.text !== text) last = { text, matches: byteMatcherOf(JSON.parse(text as string) as string) };
    const isFound = last.matches(blob as Uint8Array);
    // Freed now, because the garbage collector would let hundreds of megabytes gather.
    ((blob as Uint8Array).buffer as ArrayBuffer).transfer(0);
    return Number(isFound);
  });
}

export const isSqlite = (db: Database): boolean => db.getExecutor().adapter instanceof SqliteAdapter;

/** Gives the condition that any of some columns holds the text. */
export function holding(db: Database, text: string): (...columns: string[]) => RawBuilder<boolean> {
  const characters = Array.from(text.toWellFormed());
  // As JSON, because a function's argument would end at a NUL.
  const pattern = isSqlite(db) ? JSON.stringify(text) : postgresPattern(characters);
  const holds = (column: RawBuilder<unknown>): RawBuilder<unknown> =>
    sql`octet_length(${column}) >= ${characters.length} and
      ${isSqlite(db) ? sql`holds_text(cast(${column} as blob), ${pattern})` : sql`${column} ~ ${pattern}`}`;
  return (...columns) =>
    sql`(${sql.join(
      columns.map((column) => holds(sql.ref(column))),
      sql` or `,
    )})`;
}
