import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type EmbeddedServer, type ServerPorts, startEmbeddedServer, USUAL_PORTS } from './embedded-server.ts';
import { PACKAGE_ROOT } from '../config/environment.ts';
import { log, logPath, openLog } from './logs.ts';

export const PULSE_MS = 1000;
const PULSES_MISSED_WHEN_HUNG = 120;
const STARTS_BEFORE_GIVING_UP = 5;

/** How long a stopping worker may wait for the replies to its calls in flight. */
const DRAIN_MS = 30_000;

export type ToWorker =
  /** A null address means the cluster in the environment. The worker spends only on runs asked for since `servesSince`. */
  { type: 'connect'; address: string | null; servesSince: number } | { type: 'serve-all' };

export type FromWorker = { type: 'ready' } | { type: 'pulse'; busy: boolean } | { type: 'failed'; message: string };

async function end(child: ChildProcess | undefined, graceMs: number): Promise<void> {
  if (!child || child.exitCode !== null || child.signalCode !== null) return;
  const force = setTimeout(() => child.kill('SIGKILL'), graceMs);
  child.kill('SIGTERM');
  await once(child, 'exit');
  clearTimeout(force);
}

/** The embedded server and the worker, each started again when it dies. */
export class Supervised extends EventEmitter<{ change: []; moved: []; failed: [string] }> {
  server: EmbeddedServer | undefined;
  worker: ChildProcess | undefined;
  workerBusy = false;
  private serving = false;
  private polling = false;
  private everReady = false;
  private stopping = false;
  private servesSince: number;
  private readonly home: string;

  /** With no `temporalCli` there is no embedded server. */
  constructor(home: string, temporalCli: string | undefined, servesSince: number) {
    super();
    this.home = home;
    this.servesSince = servesSince;
    this.serving = !temporalCli;
    const fail = (error: unknown): boolean =>
      this.emit('failed', error instanceof Error ? error.message : String(error));
    if (temporalCli) this.keepServer(temporalCli).catch(fail);
    this.keepWorker().catch(fail);
  }

  get ready(): boolean {
    return this.serving && this.polling;
  }

  serveAll(): void {
    this.servesSince = 0;
    this.tellWorker({ type: 'serve-all' });
  }

  async stop(): Promise<void> {
    this.stopping = true;
    await end(this.worker, this.ready ? DRAIN_MS : 1000);
    await end(this.server?.process, 2000);
  }

  private tellWorker(message: ToWorker): void {
    this.worker?.send(message, () => {}); // a dead worker's successor is told again
  }

  private connectWorker(): void {
    if (this.serving)
      this.tellWorker({ type: 'connect', address: this.server?.address ?? null, servesSince: this.servesSince });
  }

  private changed(): void {
    this.everReady ||= this.ready;
    this.emit('change');
  }

  private async keepServer(cli: string): Promise<void> {
    let ports: ServerPorts | undefined;
    await this.keep('temporal', async () => {
      const server = await startEmbeddedServer(cli, this.home, ports ?? USUAL_PORTS);
      const exited = once(server.process, 'exit');
      this.server = server;
      this.changed();
      if (this.stopping) server.process.kill('SIGKILL');
      if (await server.serving) {
        if (ports && ports.grpc !== server.ports.grpc) {
          this.worker?.kill('SIGKILL'); // its address now belongs to somebody else
          this.emit('moved');
        }
        ports = server.ports;
        this.serving = true;
        this.connectWorker();
        this.changed();
      }
      await exited;
      this.serving = false;
    });
  }

  private async keepWorker(): Promise<void> {
    await this.keep('worker', async () => {
      const output = openLog(this.home, 'worker');
      const worker = fork(join(PACKAGE_ROOT, 'dist/programs/worker.js'), {
        stdio: ['ignore', output, output, 'ipc'],
      });
      closeSync(output);
      this.worker = worker;
      this.changed();
      // Counted in ticks, not in time, so that a laptop's sleep is not taken for a hang.
      let missed = 0;
      const watchdog = setInterval(() => ++missed > PULSES_MISSED_WHEN_HUNG && worker.kill('SIGKILL'), PULSE_MS);
      worker.once('message', () => this.connectWorker());
      worker.on('message', (message: FromWorker) => {
        missed = 0;
        if (message.type === 'pulse') this.workerBusy = message.busy;
        if (message.type === 'failed' && !this.everReady && !this.server) this.emit('failed', message.message);
        if (message.type !== 'ready') return;
        this.polling = true;
        this.changed();
      });
      await once(worker, 'exit');
      clearInterval(watchdog);
      this.polling = this.workerBusy = false;
    });
  }

  /** A stack that never came up is reported. One that has worked is tried for as long as it takes. */
  private async keep(name: 'temporal' | 'worker', runOnce: () => Promise<void>): Promise<void> {
    for (let quickDeaths = 0; !this.stopping;) {
      const started = Date.now();
      await runOnce().catch((error: unknown) => log('error', `Could not start ${name}`, { error }));
      if (this.stopping) return;
      quickDeaths = Date.now() - started < 3000 ? quickDeaths + 1 : 0;
      if (!this.everReady && quickDeaths >= STARTS_BEFORE_GIVING_UP) {
        throw new Error(`The ${name} process will not start. See ${logPath(this.home, name)}.`);
      }
      log('warn', `Starting ${name} again`);
      await sleep(Math.min(50 * 2 ** quickDeaths, 3000));
    }
  }
}
