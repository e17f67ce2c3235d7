import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { type Dialect, type SqliteDatabase, SqliteDialect } from 'kysely';

type Statement = ReturnType<SqliteDatabase['prepare']>;

const MAX_CACHED_STATEMENTS = 200;

/** Kysely's SQLite dialect on Node's own driver, which needs no compiler. */
export function sqliteDialect(file: string): Dialect {
  const database = new DatabaseSync(file, { timeout: 5000 });
  // With NORMAL, a commit survives the death of any process. A power cut may undo the last ones, which are then redone.
  database.exec('pragma journal_mode = wal; pragma synchronous = normal');
  const statements = new Map<string, Statement>();

  function prepare(sql: string): Statement {
    // A deferred transaction that reads first fails at once, without waiting, if another process writes meanwhile.
    const statement = database.prepare(sql === 'begin' ? 'begin immediate' : sql);
    const prepared: Statement = {
      reader: statement.columns().length > 0,
      all: (values) => statement.all(...(values as SQLInputValue[])),
      iterate: (values) => statement.iterate(...(values as SQLInputValue[])),
      // SQLite rolls back by itself on a full disk, and a second rollback would hide that error.
      run: (values) =>
        sql === 'rollback' && !database.isTransaction
          ? { changes: 0, lastInsertRowid: 0 }
          : statement.run(...(values as SQLInputValue[])),
    };
    if (statements.size < MAX_CACHED_STATEMENTS) statements.set(sql, prepared);
    return prepared;
  }

  return new SqliteDialect({
    database: { prepare: (sql) => statements.get(sql) ?? prepare(sql), close: () => database.close() },
  });
}
