// A resources server on loopback, in NeMo Gym's protocol: a counter for each session, which a tool adds to.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Received {
  route: string;
  headers: IncomingHttpHeaders;
  text: string;
}

type Answer = { status?: number; headers?: Record<string, string>; body?: unknown };

export const ADD_TOOL = {
  type: 'function',
  name: 'add',
  description: 'Adds to the counter.',
  parameters: { type: 'object', properties: { amount: { type: 'integer', minimum: 1 } }, required: ['amount'] },
  strict: false,
};

export function counterRow(start: number, amount: number) {
  return {
    responses_create_params: { input: [{ role: 'user', content: `Add ${amount}.` }], tools: [ADD_TOOL] },
    start,
    goal: start + amount,
    note: 'MARKER-OF-THE-ROW',
  };
}

/** `interfere` may answer in the server's place. */
export async function startGymServer(
  interfere: (received: Received) => Answer | void | Promise<Answer | void> = () => {},
) {
  const counters: number[] = [];
  const usual = ({ route, headers, text }: Received): Answer => {
    const body = JSON.parse(text);
    if (route === 'seed_session')
      return { headers: { 'set-cookie': `session=${counters.push(body.start) - 1}; path=/; httponly` }, body: {} };
    const session = Number(/session=(\d+)/.exec(headers.cookie ?? '')?.[1]);
    if (route === 'verify') return { body: { ...body, reward: counters[session] === body.goal ? 1 : 0.25 } };
    if (typeof body.amount !== 'number') return { status: 422, body: { detail: 'amount is required' } };
    return { body: { count: (counters[session] += body.amount) } };
  };
  const answer = async (request, response) => {
    const received = { route: request.url!.slice(1), headers: request.headers, text: await readText(request) };
    gym.received.push(received);
    const { status = 200, headers, body = '' } = (await gym.interfere(received)) ?? usual(received);
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  };
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  const gym = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received: [] as Received[],
    interfere,
    close,
  };
  return gym;
}
