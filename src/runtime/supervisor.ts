// The supervisor process: one for each home. Arguments: stay|on-demand [path of the Temporal CLI].
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { createHome, readEnvironment } from '../config/environment.ts';
import { openStore } from '../store/store.ts';
import { endStrayServer } from './embedded-server.ts';
import { log } from './logs.ts';
import { Supervised } from './supervised.ts';
import {
  type Answer,
  readState,
  type Request,
  settingsFingerprint,
  type Stack,
  takeLock,
  writeState,
} from './supervisor-state.ts';

/** Long enough for a script's next command to find the stack warm. */
const EXIT_WHEN_IDLE_MS = 5000;

/** Long enough for a workflow that was just started to reach the worker. */
const SETTLED_MS = 500;

const environment = readEnvironment();
const home = createHome(environment);
const lock = takeLock(home);
if (!lock) process.exit(0);

const startedAt = Date.now();
const token = randomBytes(24).toString('hex');
const [mode, temporalCli] = process.argv.slice(2);
let stays = mode === 'stay';
let stopping = false;
let activeAt = startedAt;
const attached = new Set<Socket>();
const waiting = new Set<Socket>();

const strayServer = readState(home)?.serverPid;
if (strayServer) await endStrayServer(home, strayServer);

const control = createServer((socket) => {
  socket.on('error', () => {});
  createInterface(socket)
    .on('error', () => {})
    .once('line', (line) => void handle(socket, line).catch(() => socket.destroy()));
}).listen(0, '127.0.0.1');
await once(control, 'listening');

const children = new Supervised(home, temporalCli, stays ? 0 : startedAt);
children.on('change', publish);
children.on('moved', () => attached.forEach((socket) => socket.destroy()));
children.on('failed', (message) => {
  for (const socket of waiting) answer(socket, { type: 'failed', message });
  void stop(message);
});
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void stop(signal));
publish();

const store = await openStore(environment);
setInterval(() => void exitIfIdle().catch((error: unknown) => log('warn', 'Could not read the store', { error })), 250);

function answer(socket: Socket, message: Answer): void {
  waiting.delete(socket);
  socket.write(`${JSON.stringify(message)}\n`);
}

function publish(): void {
  const { server, worker } = children;
  const stack: Stack = {
    pid: process.pid,
    stays,
    address: server?.address ?? null,
    uiUrl: server?.uiUrl ?? null,
    serverPid: server?.process.pid ?? null,
    workerPid: worker?.pid ?? null,
  };
  try {
    writeState(home, { ...stack, port: (control.address() as AddressInfo).port, token });
  } catch (error) {
    log('warn', 'Could not write supervisor.json', { error });
  }
  if (children.ready) for (const socket of waiting) answer(socket, { type: 'ready', stack });
}

async function handle(socket: Socket, line: string): Promise<void> {
  const request = JSON.parse(line) as Request;
  if (request.token !== token) throw new Error('Wrong token');
  if (request.type === 'stop') return stop('agent0 down');
  // An idle supervisor gives way to a command with other variables, which may hold a new key.
  if (request.settings !== settingsFingerprint() && !(await isNeeded())) {
    await new Promise((resolve) => setTimeout(resolve, activeAt + SETTLED_MS - Date.now()));
    if (!(await isNeeded())) void stop('other settings');
  }
  if (stopping) return answer(socket, { type: 'stopping' });
  if (socket.destroyed) return;

  attached.add(socket);
  waiting.add(socket);
  socket.once('close', () => {
    attached.delete(socket);
    waiting.delete(socket);
    activeAt = Date.now();
  });
  if (request.stay && !stays) children.serveAll();
  stays ||= request.stay;
  publish();
}

async function isNeeded(): Promise<boolean> {
  const running = await store.runs.list(['running']);
  return stays || attached.size > 0 || children.workerBusy || running.some(({ askedAt }) => askedAt >= startedAt);
}

async function exitIfIdle(): Promise<void> {
  if (stays || (await isNeeded())) activeAt = Date.now();
  else if (Date.now() - activeAt > EXIT_WHEN_IDLE_MS) await stop('idle');
}

async function stop(why: string): Promise<void> {
  if (stopping) return;
  stopping = true;
  log('info', 'Stopping', { why });
  for (const socket of attached) answer(socket, { type: 'stopping' });
  await children.stop();
  lock?.close();
  process.exit(0);
}
