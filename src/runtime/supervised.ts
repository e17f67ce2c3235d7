import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { followLog, log, logPath } from '../core/logs.ts';
import { type EmbeddedServer, type ServerPorts, type ServerSettings, startEmbeddedServer } from './embedded-server.ts';
import { LOOPBACK } from './loopback-users.ts';
import { providePrivateNetwork } from './private-network.ts';
import { openServerPorts } from './server-ports.ts';
import { SupervisedViewer } from './supervised-viewer.ts';
import { SupervisedWorker } from './supervised-worker.ts';
import type { Startup } from './takeover.ts';
import { SIGN_OF_DAMAGE, temporalDamage } from './temporal-database.ts';

const STARTS_BEFORE_GIVING_UP = 5;
const READ_LOG_MS = 1000;

/** The embedded server, the worker and, under `agent0 up`, the viewer, each started again when it dies. */
export class Supervised extends EventEmitter<{ change: []; failed: [string]; damaged: [string] }> {
  worker: SupervisedWorker | undefined;
  serverSettings: ServerSettings | undefined;
  serverPid: number | undefined;
  servesSince: number;
  private server: EmbeddedServer | undefined;
  private viewer: SupervisedViewer | undefined;
  private serving: boolean;
  private everReady: boolean;
  private stopping = false;
  private readonly home: string;

  /** With no `temporalCli` there is no embedded server. A replacement never gives up on starting. */
  constructor(home: string, temporalCli: string | undefined, { servesSince, ports }: Startup, replaces: boolean) {
    super();
    this.home = home;
    this.servesSince = servesSince;
    this.serving = !temporalCli;
    this.everReady = replaces;
    const fail = (error: unknown): boolean => this.emit('failed', messageOf(error));
    this.keep('worker', () => this.runWorker(!temporalCli)).catch(fail);
    if (temporalCli) this.keepServer(temporalCli, ports).catch(fail);
    if (servesSince === 0) this.viewer = new SupervisedViewer(home);
  }

  get ready(): boolean {
    return this.serving && Boolean(this.worker?.polling);
  }

  get address(): string | null {
    return this.serverSettings ? `${LOOPBACK}:${this.serverSettings.ports.grpc}` : null;
  }

  serveAll(): void {
    this.servesSince = 0;
    this.worker?.tell({ type: 'serve-all' });
    this.viewer ??= new SupervisedViewer(this.home);
  }

  async stop(): Promise<void> {
    this.stopping = true;
    await this.worker?.drain(this.serving);
    await this.viewer?.stop();
    await this.server?.stop();
  }

  private connectWorker(): void {
    if (this.serving) this.worker?.tell({ type: 'connect', address: this.address, servesSince: this.servesSince });
  }

  private changed(): void {
    this.everReady ||= this.ready;
    this.emit('change');
  }

  /** The ports stay open from one server to the next, so its address never changes. */
  private async keepServer(cli: string, inherited: ServerPorts | undefined): Promise<void> {
    const ports = await openServerPorts(inherited, (port, socket) =>
      this.serving ? this.server!.accept(port, socket) : socket.destroy(),
    );
    const settings = (this.serverSettings = { cli, home: this.home, ports, privateNetwork: providePrivateNetwork() });
    await this.keep('temporal', () => this.runServer(settings));
  }

  private async runServer(settings: ServerSettings): Promise<void> {
    const newOutput = followLog(this.home, 'temporal');
    const server = (this.server = await startEmbeddedServer(settings, (news) => {
      if (news.type === 'started') this.serverPid = news.pid;
      else this.serving = true;
      this.connectWorker();
      this.changed();
    }));
    if (this.stopping) return server.stop();
    const watch = setInterval(() => SIGN_OF_DAMAGE.test(newOutput()) && this.checkDatabase(), READ_LOG_MS);
    await server.exited.finally(() => clearInterval(watch));
    if (!this.serving) this.checkDatabase();
    this.serving = false;
  }

  private checkDatabase(): void {
    const damage = !this.stopping && temporalDamage(this.home);
    if (!damage) return;
    this.serving = false;
    this.emit('damaged', damage);
  }

  private async runWorker(onCluster: boolean): Promise<void> {
    const worker = (this.worker = new SupervisedWorker(this.home));
    worker.once('loaded', () => this.connectWorker());
    worker.on('change', () => this.changed());
    worker.on('failed', (message) => onCluster && !this.everReady && this.emit('failed', message));
    this.changed();
    await worker.exited;
  }

  /** Restarts a process whenever it dies. Gives up only if the stack has never been ready. */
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
