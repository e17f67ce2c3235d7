// A process and its descendants, from Linux's /proc.
import { globSync, readFileSync } from 'node:fs';
import { sumOf } from '../../src/stats/sums.ts';

const TICKS_A_SECOND = 100;

function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return ''; // it has just ended
  }
}

/** Parents come before their children. */
export function processTree(pid: number): number[] {
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap((file) => readOrEmpty(file).match(/\d+/g) ?? []);
  return [pid, ...children.map(Number).flatMap(processTree)];
}

/** Includes the descendants that have ended. Unlike the wall clock, it hardly depends on the machine's other work. */
export function cpuSeconds(pid: number): number {
  const ticks = processTree(pid).flatMap((member) => {
    const stat = readOrEmpty(`/proc/${member}/stat`);
    return stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 16);
  });
  return sumOf(ticks, Number) / TICKS_A_SECOND;
}
