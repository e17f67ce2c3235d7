import { readdirSync, readFileSync } from 'node:fs';

function parentOf(pid: string) {
  try {
    return Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);
  } catch {
    return undefined; // it has just ended
  }
}

/** Parents come before their children. */
export function descendantsOf(ancestor: number): number[] {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const parents = new Map(pids.map((pid) => [Number(pid), parentOf(pid)]));
  const found = [ancestor];
  for (const member of found) found.push(...[...parents.keys()].filter((pid) => parents.get(pid) === member));
  return found.slice(1);
}
