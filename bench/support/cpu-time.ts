// Processor time from Linux's /proc, for a machine whose wall clock is shared with other work.
import { globSync, readFileSync } from 'node:fs';

const TICKS_A_SECOND = 100;

function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return ''; // it has just ended, and its parent counts it
  }
}

/** A process's time, with that of all its descendants, living or ended. */
export function cpuSeconds(pid: number): number {
  const stat = readOrEmpty(`/proc/${pid}/stat`);
  const ticks = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 16);
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap((file) => readOrEmpty(file).match(/\d+/g) ?? []);
  return [...ticks.map((count) => Number(count) / TICKS_A_SECOND), ...children.map(Number).map(cpuSeconds)].reduce(
    (sum, seconds) => sum + seconds,
    0,
  );
}
