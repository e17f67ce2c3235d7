import { hash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { DatabaseSync } from 'node:sqlite';
import { createPrivately } from '../core/home-modes.ts';
import type { Expectations } from './expectations.ts';
import { LOOPBACK } from './loopback-users.ts';
import { isRunning } from './processes.ts';
import type { Installed } from './spawn-supervisor.ts';

export interface Stack {
  pid: number;
  /** Started by `agent0 up`: it serves every run and does not exit when idle. */
  stays: boolean;
  /** The embedded server's address. Null on an external cluster. */
  address: string | null;
  uiUrl: string | null;
  serverPid: number | null;
  workerPid: number | null;
}

/** The contents of `supervisor.json`. The token keeps other users of the machine off the control port. */
export interface SupervisorState extends Stack {
  port: number;
  token: string;
  // The first release wrote none of the following.
  build?: string | null;
  servesSince?: number;
  privateNetwork?: boolean;
  /** Set once it is stopping. */
  draining?: { calls: number; forUpgrade: boolean };
  /** It stopped because Temporal's database is damaged. */
  damaged?: boolean;
}

export interface AttachRequest {
  type: 'attach';
  stay: boolean;
  settings: string;
  /** The command's build. A supervisor of another build hands over to it. */
  installed?: Installed;
  expects?: Expectations;
}

/** Commands and supervisors of different versions speak these to each other, so fields may only be added. */
export type Request = AttachRequest | { type: 'stop'; now: boolean } | { type: 'hand-over' };
export type Answer =
  | { type: 'ready'; stack: Stack }
  | { type: 'stopping' }
  | { type: 'failed'; message: string }
  | { type: 'refused'; difference: string; folder: string };

/** Part of every supervisor's command line. */
export const SUPERVISOR = 'programs/supervisor.js';

const stateFile = (home: string): string => join(home, 'supervisor.json');
const lockFile = (home: string, holder = 'supervisor'): string => join(home, `${holder}.lock`);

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

/** Runs SQL on the lock file. The operating system releases SQLite's lock even if its holder is killed. */
function lockWith(file: string, sql: string, timeout: number): DatabaseSync | undefined {
  createPrivately(file);
  const lock = new DatabaseSync(file, { timeout });
  try {
    lock.exec(sql);
    return lock;
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode === 5) return undefined; // SQLITE_BUSY
    throw error;
  }
}

/** Keep the returned connection open: closing it releases the lock. */
export function takeLock(home: string, timeoutMs = 300, holder?: 'viewer'): DatabaseSync | undefined {
  return lockWith(lockFile(home, holder), 'pragma journal_mode = memory; begin exclusive', timeoutMs);
}

export function supervisorIsAlive(home: string): boolean {
  if (!existsSync(lockFile(home))) return false;
  const read = lockWith(lockFile(home), 'select 1 from sqlite_schema', 0);
  read?.close();
  return !read;
}

/** The state of the supervisor that is running, once it has written it. */
export function liveState(home: string): SupervisorState | undefined {
  const state = supervisorIsAlive(home) ? readState(home) : undefined;
  return state && isRunning(state.pid, SUPERVISOR) ? state : undefined;
}

/** `next` gives the supervisor's next answer, or nothing once it has hung up. */
export function send(
  { port, token }: SupervisorState,
  request: Request,
): { socket: Socket; next: () => Promise<Answer | undefined> } {
  const socket = connect(port, LOOPBACK);
  socket.write(`${JSON.stringify({ ...request, token })}\n`);
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  const next = async (): Promise<Answer | undefined> => JSON.parse((await lines.next()).value as string) as Answer;
  return { socket, next: () => next().catch(() => undefined) };
}

/** Hashes the working directory and the variables, to notice a command whose settings differ from the supervisor's. */
export function settingsFingerprint(): string {
  const variables = Object.entries(process.env).filter(
    ([name]) => !/^(_|SHLVL|OLDPWD|NODE_COMPILE_CACHE|npm_.*)$/.test(name),
  );
  return hash(
    'sha256',
    JSON.stringify([process.cwd(), variables.toSorted(([left], [right]) => (left < right ? -1 : 1))]),
  );
}
