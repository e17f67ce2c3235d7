import { mkdirSync, openSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

const ROTATE_AT_BYTES = 20 * 2 ** 20;

export type LogName = 'supervisor' | 'temporal' | 'worker' | 'models';

export function logPath(home: string, name: LogName): string {
  return join(home, 'logs', `${name}.log`);
}

/** A descriptor for a child's output. A large log is set aside first, in place of the one set aside before. */
export function openLog(home: string, name: LogName): number {
  const file = logPath(home, name);
  mkdirSync(dirname(file), { recursive: true });
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > ROTATE_AT_BYTES) renameSync(file, `${file}.old`);
  return openSync(file, 'a');
}

/** One JSON object a line on standard error. `console` ignores write errors, so a full disk cannot crash a process here. */
export function log(level: string, message: string, fields: object = {}): void {
  const withErrors = (_key: string, value: unknown): unknown =>
    value instanceof Error ? (value.stack ?? value.message) : typeof value === 'bigint' ? String(value) : value;
  console.error(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }, withErrors));
}
