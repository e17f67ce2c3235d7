import { closeSync, mkdirSync, openSync, readSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

const ROTATE_AT_BYTES = 20 * 2 ** 20;
const TAIL_BYTES = 2 ** 16;

export type LogName = 'supervisor' | 'temporal' | 'worker' | 'models' | 'viewer';

export function logPath(home: string, name: LogName): string {
  return join(home, 'logs', `${name}.log`);
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

/** Opens a log for a child's output. A large log is rotated first, and only one old log is kept. */
export function openLog(home: string, name: LogName): number {
  const file = logPath(home, name);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if (sizeOf(file) > ROTATE_AT_BYTES) renameSync(file, `${file}.old`);
  return openSync(file, 'a', 0o600);
}

/** Returns a function that gives the last lines added to the log since its previous call. */
export function followLog(home: string, name: LogName): () => string {
  const file = logPath(home, name);
  let seen = sizeOf(file);
  return () => {
    const size = sizeOf(file);
    const tail = Buffer.alloc(Math.min(size < seen ? size : size - seen, TAIL_BYTES));
    seen = size;
    if (tail.length === 0) return '';
    const descriptor = openSync(file, 'r');
    readSync(descriptor, tail, { position: size - tail.length });
    closeSync(descriptor);
    return tail.toString();
  };
}

/** One JSON object a line on standard error. `console` ignores write errors, so a full disk cannot crash a process here. */
export function log(level: string, message: string, fields: object = {}): void {
  const withErrors = (_key: string, value: unknown): unknown =>
    value instanceof Error ? (value.stack ?? value.message) : typeof value === 'bigint' ? String(value) : value;
  console.error(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }, withErrors));
}
