// After an upgrade, a supervisor of the new build is started beside the running one, and takes its place.
import type { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerPorts } from './embedded-server.ts';
import { endWorker, isOfFirstRelease, startTimeOf } from './first-release.ts';
import { endProcess } from './processes.ts';
import { readState, send, SUPERVISOR, type SupervisorState, takeLock } from './supervisor-state.ts';

const LOCK_WITHIN_MS = 5000;

/** What a supervisor starts with: the home's lock, and what it takes over from a predecessor. */
export interface Startup {
  lock: DatabaseSync;
  /** The worker spends only on runs asked for since then. At zero it serves all runs, and stays up when idle. */
  servesSince: number;
  ports?: ServerPorts;
}

function portsOf({ address, uiUrl }: SupervisorState): ServerPorts | undefined {
  const portOf = (text: string): number => Number(text.split(':').at(-1));
  return address && uiUrl ? { grpc: portOf(address), ui: portOf(uiUrl) } : undefined;
}

/** Returns once the predecessor has drained its worker. False if it was told meanwhile to stop for good. */
async function drainPredecessor(predecessor: SupervisorState): Promise<boolean> {
  if (!isOfFirstRelease(predecessor))
    return (await send(predecessor, { type: 'hand-over' }).next())?.type !== 'stopping';
  await endWorker(predecessor, 'SIGTERM');
  // `agent0 up` exits when its supervisor stops in good order, but looks for another when it is killed.
  await endProcess(predecessor.pid, SUPERVISOR, 'SIGKILL');
  return true;
}

/** Undefined if another supervisor was quicker. */
export async function takeOver(home: string, pid: number): Promise<Startup | undefined> {
  const predecessor = readState(home);
  if (predecessor?.pid !== pid) return undefined;
  // `agent0 down` came while this process was loading, and the predecessor may no longer be there to say so.
  if (predecessor.draining && !predecessor.draining.forUpgrade) return undefined;
  const servesSince = predecessor.stays ? 0 : (predecessor.servesSince ?? startTimeOf(pid));
  if (!(await drainPredecessor(predecessor))) return undefined;
  // Try often, or a waiting command may first start a supervisor with its own variables.
  for (const deadline = Date.now() + LOCK_WITHIN_MS; Date.now() < deadline; await sleep(5)) {
    if (readState(home)?.pid !== pid) break;
    const lock = takeLock(home, 0);
    if (lock) return { lock, servesSince, ports: portsOf(predecessor) };
  }
  return undefined;
}
