// Runs the Temporal server and relays to it the connections that the supervisor has let in.
// Both run in a private network if there is one. A socket that the supervisor passes in still reaches the machine's.
// Arguments: gRPC port, the UI's address, the UI's port, and the server's command line.
import { spawn } from 'node:child_process';
import { Agent, createServer, request } from 'node:http';
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { isLocalRequest, NOT_LOCAL } from '../core/local-request.ts';
import type { FromServer, ServerPorts } from './embedded-server.ts';
import { LOOPBACK } from './loopback-users.ts';

const STOP_WITHIN_MS = 2000;

const [grpcPort, uiHost, uiPort, cli, ...args] = process.argv.slice(2);
const tell = (message: FromServer): unknown => process.send!(message, () => {});

process.umask(0o077); // for the database that the server creates
const server = spawn(cli!, args, { stdio: ['ignore', 'pipe', 'inherit'] });
server.on('spawn', () => tell({ type: 'started', pid: server.pid! }));
server.on('exit', (code) => process.exit(code ?? 1));
createInterface(server.stdout).on('line', (line) => line.includes(`:${grpcPort}`) && tell({ type: 'serving' }));

function stop(): void {
  server.kill();
  setTimeout(() => server.kill('SIGKILL'), STOP_WITHIN_MS);
}
process.on('disconnect', stop).on('SIGTERM', stop);
if (!process.connected) stop();

const agent = new Agent({ keepAlive: true });
// The web UI sends a run's details in a URL, to have their Markdown rendered.
const ui = createServer({ maxHeaderSize: 2 ** 20 }, (asked, response) => {
  const { method, url: path, headers } = asked;
  if (!isLocalRequest(headers)) return void response.writeHead(403, { 'content-type': 'text/plain' }).end(NOT_LOCAL);
  const forwarded = request({ agent, host: uiHost, port: uiPort, method, path, headers }, (answer) =>
    pipeline(answer, response.writeHead(answer.statusCode!, answer.rawHeaders), () => {}),
  );
  forwarded.on('error', () => response.destroy());
  response.on('close', () => response.writableFinished || forwarded.destroy());
  asked.pipe(forwarded);
});

process.on('message', (port: keyof ServerPorts, handle) => {
  const socket = handle as Socket | undefined;
  if (!socket) return; // it closed on the way
  if (port === 'ui') ui.emit('connection', socket);
  else pipeline(socket, connect({ host: LOOPBACK, port: Number(grpcPort), noDelay: true }), socket, () => {});
});
