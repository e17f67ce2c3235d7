// Several machines as plain processes: PostgreSQL, a Temporal server, and workers that each have a home of their own.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import getPort from 'get-port';
import { provisionTemporalCli } from '../../src/runtime/temporal-cli.ts';
import { Postgres } from '../../test/support/postgres.ts';
import { Home } from './rig.ts';

async function untilLine(output: NodeJS.ReadableStream, wanted: string): Promise<boolean> {
  for await (const line of createInterface(output)) {
    if (!line.includes(wanted)) continue;
    setImmediate(() => output.resume());
    return true;
  }
  return false;
}

async function kill(child: ChildProcess | undefined): Promise<void> {
  if (child?.kill('SIGKILL')) await once(child, 'exit');
}

export class Cluster {
  readonly postgres: Postgres;
  readonly databaseUrl: string;
  /** The machine that types the commands. It runs no worker. */
  readonly client: Home;
  readonly machines: { home: Home; roles?: string; worker?: ChildProcess }[];
  private readonly port: number;
  private server: ChildProcess | undefined;

  private constructor(postgres: Postgres, databaseUrl: string, port: number, workers: number, roles: string[]) {
    const env = { AGENT0_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: `127.0.0.1:${port}` };
    [this.postgres, this.databaseUrl, this.port] = [postgres, databaseUrl, port];
    this.client = new Home(env);
    this.machines = Array.from({ length: workers }, (_, index) => ({ home: new Home(env), roles: roles[index] }));
  }

  /** A worker with no entry in `roles` has them all. */
  static async create(workers: number, roles: string[] = []): Promise<Cluster> {
    const postgres = await Postgres.create();
    const cluster = new Cluster(
      postgres,
      await postgres.newDatabase(),
      await getPort({ host: '127.0.0.1' }),
      workers,
      roles,
    );
    await cluster.restartServer();
    await Promise.all(cluster.machines.map((_, index) => cluster.restartWorker(index)));
    return cluster;
  }

  /** kill -9, if it is running, and a new start. */
  async restartServer(): Promise<void> {
    await kill(this.server);
    const flags = [
      '--headless',
      '--ip',
      '127.0.0.1',
      '--port',
      String(this.port),
      '--sqlite-pragma',
      'journal_mode=WAL',
    ];
    const database = ['--db-filename', join(this.client.folder, 'temporal.db')];
    this.server = spawn(await provisionTemporalCli(), ['server', 'start-dev', ...flags, ...database], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    if (!(await untilLine(this.server.stdout!, `:${this.port}`))) throw new Error('The Temporal server did not start');
  }

  async restartWorker(index: number): Promise<void> {
    const machine = this.machines[index]!;
    await kill(machine.worker);
    machine.worker = machine.home.start('worker', ...(machine.roles ? ['--roles', machine.roles] : []));
    if (!(await untilLine(machine.worker.stderr!, '"Polling"'))) throw new Error('A worker did not start');
  }

  /** Workers that ended without being killed. */
  deadWorkers(): number {
    return this.machines.filter(({ worker }) => worker?.exitCode !== null).length;
  }

  async remove(): Promise<void> {
    for (const { home, worker } of this.machines) await kill(worker).then(() => home.remove());
    await kill(this.server);
    await this.client.remove();
    await this.postgres.remove();
  }
}
