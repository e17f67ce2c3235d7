import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { hash } from 'node:crypto';

export interface Stack {
  pid: number;
  /** Started by `agent0 up`: it serves every run and does not exit when idle. */
  stays: boolean;
  /** Of the embedded server; null on a cluster. */
  address: string | null;
  uiUrl: string | null;
  serverPid: number | null;
  workerPid: number | null;
}

/** The contents of `supervisor.json`. The token keeps other users of the machine off the control port. */
export interface SupervisorState extends Stack {
  port: number;
  token: string;
}

export type Request = { token: string } & ({ type: 'attach'; stay: boolean; settings: string } | { type: 'stop' });
export type Answer = { type: 'ready'; stack: Stack } | { type: 'stopping' } | { type: 'failed'; message: string };

const stateFile = (home: string): string => join(home, 'supervisor.json');
const lockFile = (home: string): string => join(home, 'supervisor.lock');

export function readState(home: string): SupervisorState | undefined {
  try {
    return JSON.parse(readFileSync(stateFile(home), 'utf8')) as SupervisorState;
  } catch {
    return undefined;
  }
}

export function writeState(home: string, state: SupervisorState): void {
  writeFileSync(`${stateFile(home)}.new`, JSON.stringify(state, null, 2), { mode: 0o600 });
  renameSync(`${stateFile(home)}.new`, stateFile(home));
}

/** Runs SQL on the lock file. SQLite's lock is the operating system's, so it goes with its holder even under kill -9. */
function lockWith(home: string, sql: string, timeout: number): DatabaseSync | undefined {
  const lock = new DatabaseSync(lockFile(home), { timeout });
  try {
    lock.exec(sql);
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode === 5) return undefined; // SQLITE_BUSY
    throw error;
  }
}

/** The lock is held for as long as the result is kept. */
export function takeLock(home: string): DatabaseSync | undefined {
  return lockWith(home, 'pragma journal_mode = memory; begin exclusive', 300);
}

export function supervisorIsAlive(home: string): boolean {
  if (!existsSync(lockFile(home))) return false;
  const read = lockWith(home, 'select 1 from sqlite_schema', 0);
  read?.close();
  return !read;
}

/** Stands for what a supervisor inherits from the command that starts it. */
export function settingsFingerprint(): string {
  const variables = Object.entries(process.env).filter(
    ([name]) => !/^(_|SHLVL|OLDPWD|NODE_COMPILE_CACHE|npm_.*)$/.test(name),
  );
  return hash(
    'sha256',
    JSON.stringify([process.cwd(), variables.toSorted(([left], [right]) => (left < right ? -1 : 1))]),
  );
}
