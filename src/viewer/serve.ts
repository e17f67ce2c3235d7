// Opens the viewer's port. The pages are loaded at the first visit, since most homes under `agent0 up` get few.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Server as SocketServer, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput, messageOf } from '../core/errors.ts';
import { log } from '../core/logs.ts';
import { createHome, type ProcessEnv } from '../core/process-env.ts';
import {
  anotherViewerPort,
  type Listening,
  viewerListening,
  viewerPortFile,
  viewerUrl,
} from '../core/viewer-address.ts';
import { storeOf } from '../runtime/expectations.ts';
import { createOwnersServer, LOOPBACK, refuseBrowser } from '../runtime/loopback-users.ts';
import { takeLock } from '../runtime/supervisor-state.ts';
import {
  ANSWER_HEADER,
  type FoundViewer,
  QUESTION_HEADER,
  signed,
  textOf,
  WARM_PATH,
} from '../runtime/viewer-client.ts';
import { isSame, viewerSecret } from '../runtime/viewer-secret.ts';

const STAND_BY_MS = 250;

/** How long a predecessor may take to let go of the port. */
const RELEASED_WITHIN_MS = 1000;

/** Longer than the time between two polls of a page, because each new connection is checked for its user. */
const KEEP_ALIVE_MS = 65_000;

/** A cookie goes to every port of its host, so another user's server may learn it. Here it is of no use to them. */
function frontOf(http: Server, host: string): SocketServer {
  const accept = (socket: Socket): void => {
    http.emit('connection', socket);
    socket.resume();
  };
  return host === LOOPBACK ? createOwnersServer(accept, refuseBrowser) : http;
}

/** If another program has the home's port, the home gets a new one for good. */
async function listen(server: SocketServer, { host, port, isChosen }: Listening): Promise<number> {
  for (const deadline = Date.now() + RELEASED_WITHIN_MS; ; await sleep(50)) {
    try {
      await once(server.listen(port, host), 'listening');
      return (server.address() as AddressInfo).port;
    } catch (error) {
      if (Date.now() < deadline) continue;
      if (!isChosen && (error as NodeJS.ErrnoException).code === 'EADDRINUSE')
        return listen(server, { host, port: anotherViewerPort(), isChosen });
      throw new BadInput(
        `The viewer cannot listen at ${host}:${port} (${messageOf(error)}). Set AGENT0_VIEWER_LISTEN to a free port.`,
      );
    }
  }
}

/** A home has one viewer. A second stands by, and this settles once it has taken over. */
export async function serveViewer(env: ProcessEnv, { isLasting }: Pick<FoundViewer, 'isLasting'>): Promise<void> {
  const home = createHome(env);
  let lock;
  while (!(lock = takeLock(home, 0, 'viewer'))) await sleep(STAND_BY_MS);

  let app: Promise<RequestListener> | undefined;
  const loadApp = (): Promise<RequestListener> =>
    (app ??= import('./app.tsx').then(({ openApp }) => openApp(isLasting)));

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [question, secret] = [request.headers[QUESTION_HEADER], viewerSecret(home)];
    if (typeof question !== 'string' || !isSame(question, signed(secret, 'question', textOf(question))))
      return (await loadApp())(request, response);
    if (request.url === WARM_PATH) await loadApp();
    const found: FoundViewer = { url: viewerUrl(env), store: storeOf(env), isLasting };
    const text = encodeURIComponent(JSON.stringify(found));
    response.writeHead(204, { [ANSWER_HEADER]: signed(secret, 'answer', text, question) }).end();
  }

  const http = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    answer(request, response).catch((error: unknown) => {
      app = undefined;
      log('error', 'The viewer could not start its pages', { error });
      response.writeHead(503, { 'content-type': 'text/plain' }).end('The viewer cannot start. Run `agent0 doctor`.\n');
    });
  });
  const listening = viewerListening(env);
  const front = frontOf(http, listening.host).on('close', () => lock.close());
  writeFileSync(viewerPortFile(home), `${await listen(front, listening)}\n`, { mode: 0o600 });
}
