import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { type Dialect, type SqliteDatabase, SqliteDialect } from 'kysely';
import { excerpt, messageOf } from '../core/errors.ts';
import { createPrivately } from '../core/home-modes.ts';
import { DamagedStore, isDamage } from './errors.ts';
import { addTextMatch } from './text-match.ts';

type Statement = ReturnType<SqliteDatabase['prepare']>;

const MAX_CACHED_STATEMENTS = 400;

/** Reads a whole database without writing to it, and says what is wrong with it, if anything. */
export function findDamage(file: string, requiredTable: string): string | undefined {
  let database: DatabaseSync | undefined;
  try {
    database = new DatabaseSync(file, { readOnly: true, timeout: 5000 });
    const found = String(database.prepare('pragma quick_check(1)').get()!.quick_check);
    if (found !== 'ok') return excerpt(found.replace(/^\*\*\*.*/, ''), 100);
    const table = database.prepare('select 1 from sqlite_schema where name = ?').get(requiredTable);
    return table ? undefined : 'its tables are missing';
  } catch (error) {
    return isDamage(error) ? messageOf(error) : undefined;
  } finally {
    database?.close();
  }
}

/** Kysely's SQLite dialect on Node's own driver, which needs no compiler. */
export function sqliteDialect(file: string): Dialect {
  /** SQLite finds damage only in the pages that it reads, so any statement may be the first to. */
  function checked<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw isDamage(error) ? new DamagedStore(file, messageOf(error)) : error;
    }
  }

  createPrivately(file);
  const database = new DatabaseSync(file, { timeout: 5000 });
  // With NORMAL, a commit survives the death of any process. A power cut may undo the last ones, which are then redone.
  checked(() => database.exec('pragma journal_mode = wal; pragma synchronous = normal'));
  addTextMatch(database);
  const statements = new Map<string, Statement>();

  function prepare(sql: string): Statement {
    // A deferred transaction that reads first fails at once, without waiting, if another process writes meanwhile.
    const statement = checked(() => database.prepare(sql === 'begin' ? 'begin immediate' : sql));
    const prepared: Statement = {
      reader: statement.columns().length > 0,
      all: (values) => checked(() => statement.all(...(values as SQLInputValue[]))),
      iterate: (values) => prepared.all(values).values(), // Kysely asks for it, but no query is streamed
      // SQLite rolls back by itself on a full disk, and a second rollback would hide that error.
      run: (values) =>
        sql === 'rollback' && !database.isTransaction
          ? { changes: 0, lastInsertRowid: 0 }
          : checked(() => statement.run(...(values as SQLInputValue[]))),
    };
    if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
    statements.set(sql, prepared);
    return prepared;
  }

  return new SqliteDialect({
    database: { prepare: (sql) => statements.get(sql) ?? prepare(sql), close: () => database.close() },
  });
}
