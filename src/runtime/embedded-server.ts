import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort, { clearLockedPorts } from 'get-port';
import { allKeys } from '../config/endpoints.ts';
import { readEnvironment, withoutKeys } from '../config/environment.ts';
import { SEARCH_ATTRIBUTES } from '../workflows/messages.ts';
import { openLog } from './logs.ts';

const HOST = '127.0.0.1';
const ATTRIBUTE_TYPES = { KEYWORD: 'Keyword', KEYWORD_LIST: 'KeywordList' };

export interface ServerPorts {
  grpc: number;
  ui: number;
}

export const USUAL_PORTS: ServerPorts = { grpc: 7233, ui: 8233 };

export interface EmbeddedServer {
  process: ChildProcess;
  ports: ServerPorts;
  address: string;
  uiUrl: string;
  /** True once it serves, false if it exits first, as when another home took its port. */
  serving: Promise<boolean>;
}

function databaseOf(home: string): string {
  return join(home, 'temporal.db');
}

/** Starts the Temporal CLI's server on the home's SQLite file, on the wished ports if they are free. */
export async function startEmbeddedServer(cli: string, home: string, wished: ServerPorts): Promise<EmbeddedServer> {
  clearLockedPorts();
  const ports = {
    grpc: await getPort({ host: HOST, port: wished.grpc }),
    ui: await getPort({ host: HOST, port: wished.ui }),
  };
  const flags = [
    ['--db-filename', databaseOf(home)],
    ['--ip', HOST],
    ['--port', ports.grpc],
    ['--ui-port', ports.ui],
    ['--sqlite-pragma', 'journal_mode=WAL'],
    ...Object.values(SEARCH_ATTRIBUTES).map(({ name, type }) => [
      '--search-attribute',
      `${name}=${ATTRIBUTE_TYPES[type]}`,
    ]),
  ];
  const log = openLog(home, 'temporal');
  const env = withoutKeys(allKeys(readEnvironment()));
  const server = spawn(cli, ['server', 'start-dev', ...flags.flat().map(String)], {
    stdio: ['ignore', 'pipe', log],
    env,
  });
  closeSync(log);

  // The server cannot watch its parent. This shell ends it if the supervisor dies, which closes the shell's input.
  const guard = spawn('/bin/sh', ['-c', 'read line; kill "$0"', String(server.pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {},
  });
  server.once('exit', () => guard.kill('SIGKILL'));

  const serving = new Promise<boolean>((resolve) => {
    createInterface(server.stdout!).on('line', (line) => line.includes(`:${ports.grpc}`) && resolve(true));
    void once(server, 'exit')
      .catch(() => {})
      .then(() => resolve(false));
  });
  return { process: server, ports, address: `${HOST}:${ports.grpc}`, uiUrl: `http://${HOST}:${ports.ui}`, serving };
}

/** Two servers must never share a file, so one left by a killed supervisor is ended first. */
export async function endStrayServer(home: string, pid: number): Promise<void> {
  const isOurs = (): boolean =>
    spawnSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).stdout?.includes(databaseOf(home));
  if (!isOurs()) return;
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    return; // it ended by itself meanwhile
  }
  while (isOurs()) await sleep(20);
}
