import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerPorts } from './embedded-server.ts';
import { createOwnersServer, LOOPBACK, refuseBrowser } from './loopback-users.ts';

const USUAL_PORTS: ServerPorts = { grpc: 7233, ui: 8233 };

/** How long a predecessor may take to let go of its ports. */
const RELEASED_WITHIN_MS = 2000;

async function listen(server: Server, preferred: number, timeoutMs: number): Promise<number> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(Math.min(timeoutMs, 20))) {
    const isListening = await once(server.listen(preferred, LOOPBACK), 'listening').catch(() => false);
    if (isListening) break;
    if (Date.now() < deadline) continue;
    await once(server.listen(0, LOOPBACK), 'listening');
    break;
  }
  return (server.address() as AddressInfo).port;
}

/** Opens the two ports by which the owner reaches the embedded server: a predecessor's, the usual ones, or any. */
export async function openServerPorts(
  inherited: ServerPorts | undefined,
  accept: (port: keyof ServerPorts, socket: Socket) => void,
): Promise<ServerPorts> {
  const [preferred, timeoutMs] = inherited ? [inherited, RELEASED_WITHIN_MS] : [USUAL_PORTS, 0];
  const grpc = createOwnersServer((socket) => accept('grpc', socket));
  const ui = createOwnersServer((socket) => accept('ui', socket), refuseBrowser);
  return { grpc: await listen(grpc, preferred.grpc, timeoutMs), ui: await listen(ui, preferred.ui, timeoutMs) };
}
