import { BadInput, messageOf, unknownName } from '../../core/errors.ts';
import { homeOf, type ProcessEnv, readProcessEnv } from '../../core/process-env.ts';
import type { RunSummary } from '../../core/types/results.ts';
import { asSeenWithNoWorker } from '../../engine/runs/liveness.ts';
import { summarizeRun } from '../../jobs/list.ts';
import type { Run } from '../../store/runs.ts';
import { openStore, type OwnWorker, type Store } from '../../store/store.ts';
import { attach, OtherSettings } from '../supervisor-client.ts';
import { readState, supervisorIsAlive } from '../supervisor-state.ts';

/** The settings and the store that a command works on. */
export interface Installation {
  env: ProcessEnv;
  home: string;
  store: Store;
}

/** Attaching drains a supervisor of another version and starts one of this version, which migrates the store. */
async function replaceSupervisor(env: ProcessEnv): Promise<void> {
  try {
    (await attach(env)).detach();
  } catch (error) {
    // With no endpoint named, only a supervisor that uses another store refuses. That one is no obstacle.
    if (!(error instanceof OtherSettings)) throw new BadInput(messageOf(error));
  }
}

/** Starts nothing, unless the store must be migrated while an older supervisor runs. */
export async function openInstallation(replace = replaceSupervisor): Promise<Installation> {
  const env = readProcessEnv();
  const home = homeOf(env);
  const findOwnWorker = (): OwnWorker | undefined =>
    supervisorIsAlive(home) ? { checksIn: !readState(home)?.address, replace: () => replace(env) } : undefined;
  return { env, home, store: await openStore(env, findOwnWorker) };
}

export async function requireRun({ store, home }: Installation, runId: string): Promise<Run> {
  const run = await store.runs.find(runId);
  if (run) return run;
  const known = (await store.runs.list()).map(({ id }) => id);
  throw new BadInput(
    `${unknownName('run', runId, known)}${known.length === 0 ? ` There are no runs in ${home}.` : ''}`,
  );
}

/** Whether the run is running and some worker is there to serve it. */
export async function isUnderWay({ store, home }: Installation, { status, askedAt }: Run): Promise<boolean> {
  return (
    status === 'running' &&
    (supervisorIsAlive(home) || (await store.workers.alive()).some(({ servesSince }) => askedAt >= servesSince))
  );
}

export async function asSeenNow(installation: Installation, run: Run, summary: RunSummary): Promise<RunSummary> {
  return (await isUnderWay(installation, run)) ? summary : asSeenWithNoWorker(summary);
}

export async function currentSummary(installation: Installation, run: Run): Promise<RunSummary> {
  return asSeenNow(installation, run, await summarizeRun(installation.store, run));
}
