import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { createHome, type Environment, PACKAGE_ROOT } from '../config/environment.ts';
import { logPath, openLog } from './logs.ts';
import {
  type Answer,
  readState,
  type Request,
  settingsFingerprint,
  type Stack,
  supervisorIsAlive,
} from './supervisor-state.ts';
import { provisionTemporalCli } from './temporal-cli.ts';
import { usesOwnCluster } from './temporal-target.ts';
import { toolchain } from './toolchain.ts';

const READY_WITHIN_MS = 90_000;

/** While a command is attached, the supervisor does not exit for being idle. */
export interface Attachment {
  stack: Stack;
  /** `stopped` if somebody stopped the supervisor, `lost` if it died or its server moved. */
  ended: Promise<'stopped' | 'lost'>;
  detach(): void;
}

function send(port: number, request: Request): { socket: Socket; next: () => Promise<Answer | undefined> } {
  const socket = connect(port, '127.0.0.1');
  socket.write(`${JSON.stringify(request)}\n`);
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  const next = async (): Promise<Answer | undefined> => JSON.parse((await lines.next()).value as string) as Answer;
  return { socket, next: () => next().catch(() => undefined) };
}

async function spawnSupervisor(environment: Environment, home: string, stay: boolean): Promise<ChildProcess> {
  const temporalCli = usesOwnCluster(environment) ? [] : [await provisionTemporalCli()];
  const script = join(PACKAGE_ROOT, 'dist/programs/supervisor.js');
  const output = openLog(home, 'supervisor');
  // In a process group of its own, so that Ctrl-C reaches the command alone, which then pauses its run.
  const child = spawn(process.execPath, ['--no-warnings', script, stay ? 'stay' : 'on-demand', ...temporalCli], {
    detached: true,
    stdio: ['ignore', output, output],
    env: { ...process.env, NODE_COMPILE_CACHE: join(toolchain.cacheDirectory, 'compiled') },
  });
  closeSync(output);
  child.unref();
  return child;
}

/** Joins the home's supervisor, starting one if there is none, and returns once its worker is polling. */
export async function attach(environment: Environment, { stay = false } = {}): Promise<Attachment> {
  const home = createHome(environment);
  const failed = (what: string): Error => new Error(`The supervisor ${what}. See ${logPath(home, 'supervisor')}.`);
  let spawned: ChildProcess | undefined;
  for (let deadline = Date.now() + READY_WITHIN_MS; Date.now() < deadline; await sleep(20)) {
    if (spawned?.exitCode) throw failed('could not start');
    if (!supervisorIsAlive(home)) {
      if (spawned?.exitCode === null && spawned.signalCode === null) continue;
      spawned = await spawnSupervisor(environment, home, stay);
      deadline = Date.now() + READY_WITHIN_MS;
    }
    const state = readState(home);
    if (!state || !isRunning(state.pid)) continue;

    const { socket, next } = send(state.port, {
      type: 'attach',
      token: state.token,
      stay,
      settings: settingsFingerprint(),
    });
    const answer = await Promise.race([next(), sleep(deadline - Date.now(), undefined, { ref: false })]);
    if (answer?.type === 'ready') {
      const ended = next().then((last) => (last?.type === 'stopping' ? 'stopped' : 'lost'));
      return { stack: answer.stack, ended, detach: () => socket.destroy() };
    }
    socket.destroy();
    if (answer?.type === 'failed') throw new Error(answer.message);
  }
  throw failed('did not become ready');
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Returns once the supervisor, its worker and its server are gone. False if there was none. */
export async function stopSupervisor(home: string): Promise<boolean> {
  if (!supervisorIsAlive(home)) return false;
  let asked: number | undefined;
  while (supervisorIsAlive(home)) {
    const state = readState(home);
    if (state && state.pid !== asked && isRunning(state.pid)) {
      asked = state.pid;
      void send(state.port, { type: 'stop', token: state.token }).next();
    }
    await sleep(20);
  }
  return true;
}
