import type { Client } from '@temporalio/client';
import { BadInput, messageOf } from '../../core/errors.ts';
import { clusterTarget, connectClient, embeddedTarget, usesOwnCluster } from '../../engine/temporal/target.ts';
import { jobOf } from '../../jobs/list.ts';
import { command } from '../../reports/terminal.ts';
import type { Run } from '../../store/runs.ts';
import { endpointsOf } from '../expectations.ts';
import { attach, type Attachment, type AttachOptions, OtherSettings } from '../supervisor-client.ts';
import { liveState } from '../supervisor-state.ts';
import type { Installation } from './installation.ts';

/** A command's connection to Temporal, and to the supervisor whose worker serves it. */
export interface Session {
  client: Client;
  /** Absent when standalone workers serve the cluster. */
  supervisor: Attachment | undefined;
}

export interface SessionOptions extends AttachOptions {
  /** The run or schedule for which the command causes model calls. */
  run?: Run | Pick<Run, 'settings'>;
}

/** If the supervisor refuses a new run, the run is marked as failed, so that its id can be used again. */
async function attachFor({ env, store }: Installation, { run, ...options }: SessionOptions): Promise<Attachment> {
  const others = (run && 'job' in run && jobOf(run).otherEndpoints?.(run)) || [];
  try {
    return await attach(env, run ? { ...options, endpoints: [...endpointsOf(run.settings), ...others] } : options);
  } catch (error) {
    const stored = error instanceof OtherSettings && run && 'id' in run ? await store.runs.find(run.id) : undefined;
    if (stored?.status === 'running' && stored.askedAt === 0)
      await store.runs.setState(stored.id, { status: 'failed', reason: messageOf(error) });
    throw error;
  }
}

export async function openSession(installation: Installation, options: SessionOptions = {}): Promise<Session> {
  const { env, store } = installation;
  const onCluster = usesOwnCluster(env);
  const cluster = onCluster ? await connectClient(await clusterTarget(env)) : undefined;
  if (
    cluster &&
    !options.stay &&
    (await store.workers.alive()).some(({ servesSince, callsModels }) => servesSince === 0 && callsModels)
  )
    return { client: cluster, supervisor: undefined };

  const [supervisor] = await Promise.all([attachFor(installation, options), import('@temporalio/client')]);
  const { address } = supervisor.stack;
  if (cluster && address && address !== env.TEMPORAL_ADDRESS?.replace('localhost', '127.0.0.1')) {
    throw new BadInput(
      `This home's supervisor runs the embedded server. Run \`${command('down')}\` before you use TEMPORAL_ADDRESS.`,
    );
  }
  if (!cluster && !address) {
    throw new BadInput(
      `This home's supervisor uses a Temporal cluster. Set TEMPORAL_ADDRESS too, or run \`${command('down')}\`.`,
    );
  }
  return { client: cluster ?? (await connectClient(embeddedTarget(address!))), supervisor };
}

/** For a process that lives on after its request. An open session would keep an idle supervisor from exiting. */
export async function withSession<Result>(
  installation: Installation,
  options: SessionOptions,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await openSession(installation, options);
  try {
    return await work(session);
  } finally {
    session.supervisor?.detach();
    await session.client.connection.close();
  }
}

/** For commands that only read: Temporal if it is there already, and nothing started if it is not. */
export async function connectIfRunning({ env, home }: Pick<Installation, 'env' | 'home'>): Promise<Client | undefined> {
  if (usesOwnCluster(env)) return connectClient(await clusterTarget(env));
  const { address, draining } = liveState(home) ?? {};
  // Nothing keeps an idle supervisor up for a reader, so its server may stop, or still be starting, at this moment.
  return address && !draining ? connectClient(embeddedTarget(address)).catch(() => undefined) : undefined;
}
