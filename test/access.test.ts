// Only the owner can use the embedded server. Every port tried here is held by a process that the test started.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { type AddressInfo, connect, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { viewerPort } from '../src/core/viewer-address.ts';
import { providePrivateNetwork } from '../src/runtime/private-network.ts';
import { findTemporalCli } from '../src/runtime/temporal-cli.ts';
import { viewerSecret } from '../src/runtime/viewer-secret.ts';
import { hasBrowser, launchBrowser } from './support/browser.ts';
import { startEndpoint } from './support/endpoint.ts';
import { freshInstallation, type Installation, standingInstallation } from './support/installation.ts';
import { descendantsOf } from './support/processes.ts';

const agent0 = standingInstallation();
const isLinux = process.platform === 'linux';
const portOf = (address: string) => Number(address.split(':').at(-1));

/** The ports of this machine's own network on which these processes listen. */
function portsHeldBy(pids: number[]) {
  const held = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/fd`).map((descriptor) => {
      try {
        return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
      } catch {
        return ''; // it has just been closed
      }
    }),
  );
  return readFileSync('/proc/self/net/tcp', 'utf8')
    .split('\n')
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => row[3] === '0A' && held.includes(`socket:[${row[9]}]`))
    .map((row) => ({ port: parseInt(row[1]!.slice(9), 16), isUsual: row[1]!.startsWith('0100007F') }));
}

/** What a user gets back who sends these words to a port: the start of the answer, or nothing. */
async function answerTo(uid: number, host: string, port: number, words: string) {
  const script = `process.setuid(${uid});
    const socket = require('net').connect(${port}, '${host}', () => socket.write(${JSON.stringify(words)}));
    socket.on('error', () => {}).once('data', (data) => { console.log(data.toString('latin1', 0, 12)); socket.destroy(); });`;
  return (await promisify(execFile)(process.execPath, ['-e', script])).stdout.trim();
}

async function statusOf(url: string, headers: Record<string, string>, body?: string) {
  const [response] = await once(request(url, { method: body ? 'POST' : 'GET', headers }).end(body), 'response');
  return response.resume().statusCode;
}

function startFromAPage(server: string, headers: Record<string, string> = {}) {
  const body = JSON.stringify({ workflowType: { name: 'evaluate' }, taskQueue: { name: 'agent0' } });
  const url = `${server}/api/v1/namespaces/default/workflows/foreign`;
  return statusOf(url, { 'content-type': 'text/plain', origin: 'https://site.example', ...headers }, body);
}

async function expectNoForeignRun(installation: Installation) {
  const { stderr } = await installation.run('temporal', 'workflow', 'describe', '-w', 'foreign');
  expect(stderr).toContain('not found');
}

it('serves another user of the machine on no port', async ({ skip }) => {
  skip(!isLinux || process.getuid!() !== 0, 'acting as another user needs root on Linux');
  skip(!providePrivateNetwork(), 'this system allows no network namespace');
  const { pid, address, uiUrl, port } = agent0.stack() as ReturnType<Installation['stack']> & { port: number };
  const ports = portsHeldBy([pid, ...descendantsOf(pid)]).map((held) => held.port);
  const viewer = viewerPort(agent0.home);
  expect(new Set(ports)).toEqual(new Set([portOf(address), portOf(uiUrl), port, viewer]));

  const { token } = JSON.parse(readFileSync(join(agent0.home, 'supervisor.json'), 'utf8'));
  const greetings: [number, string][] = [
    [portOf(address), 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'],
    [portOf(uiUrl), 'GET /api/v1/namespaces HTTP/1.1\r\nhost: localhost\r\n\r\n'],
    [port, `${JSON.stringify({ type: 'attach', token })}\n`],
    [viewer, `GET /?token=${viewerSecret(agent0.home)} HTTP/1.1\r\nhost: localhost\r\n\r\n`],
  ];
  const answers = (uid: number, host = '127.0.0.1') =>
    Promise.all(greetings.map(([to, words]) => answerTo(uid, host, to, words)));
  expect(await answers(0)).toEqual([expect.stringMatching(/./), 'HTTP/1.1 200', '{"type":"rea', 'HTTP/1.1 200']);
  expect(await answers(65534)).toEqual(['', 'HTTP/1.1 403', '', 'HTTP/1.1 403']);
});

it("refuses a foreign Origin or Host at the web UI's port", async () => {
  const { uiUrl } = agent0.stack();
  const histories = `${uiUrl}/api/v1/namespaces/default/workflows`;
  expect(await statusOf(histories, {})).toBe(200);
  expect(await statusOf(histories, { host: 'rebound.example' })).toBe(403);
  expect(await statusOf(histories, { origin: 'https://site.example' })).toBe(403);
  expect(await startFromAPage(uiUrl)).toBe(403);
  await expectNoForeignRun(agent0);
});

it.skipIf(!hasBrowser)(
  "starts a run from the web UI's form, through a tunnel that ends at another port",
  { tags: ['long'] },
  async () => {
    const endpoint = await startEndpoint();
    const tunnel = createServer((socket) =>
      pipeline(socket, connect(portOf(agent0.stack().uiUrl), '127.0.0.1'), socket, () => {}),
    ).listen(0, '127.0.0.1');
    await once(tunnel, 'listening');
    const browser = await launchBrowser();
    onTestFinished(() => browser.close().finally(() => tunnel.close()));

    const page = await browser.newPage();
    const origin = `http://localhost:${(tunnel.address() as AddressInfo).port}`;
    await page.route(
      (url) => url.origin !== origin,
      (route) => route.abort(),
    );
    await page.goto(`${origin}/namespaces/default/workflows/start-workflow`);
    const input = { dataset: agent0.tasks(4), model: 'scripted', baseUrl: endpoint.url };
    await page.locator('.cm-content').first().fill(JSON.stringify(input));
    await page.locator('#workflowId').fill('from-the-form');
    await page.locator('#taskQueue').fill('agent0');
    await page.locator('#workflowType').fill('evaluate');
    await page.getByText('Task Queue is Active').waitFor(); // it moves the button
    await page.getByRole('button', { name: 'Start Workflow' }).click();
    await expect.poll(() => agent0.storedStatus('from-the-form')).toBe('completed');
    expect(endpoint.taskCalls()).toHaveLength(4);
  },
);

it.skipIf(!isLinux)(
  'with no namespaces, refuses web pages on every HTTP port, and has `doctor` say what is open',
  { tags: ['long'] },
  async () => {
    const hardened = freshInstallation();
    const tools = join(hardened.folder, 'tools');
    for (const name of ['bwrap', 'unshare'])
      chmodSync(hardened.write(`tools/${name}`, '#!/bin/sh\necho "version 0.11"; exit 1'), 0o755);
    symlinkSync(findTemporalCli()!, join(tools, 'temporal'));
    const env = { PATH: tools + delimiter + process.env.PATH, XDG_CACHE_HOME: join(hardened.folder, 'cache') };
    await hardened.start(['up', '--detach'], env).done;

    const inner = portsHeldBy([hardened.stack().serverPid]);
    expect(inner.filter(({ isUsual }) => !isUsual)).toHaveLength(1); // the UI, at an address that a page cannot guess
    const statuses = inner
      .filter(({ isUsual }) => isUsual)
      .map(({ port }) => startFromAPage(`http://127.0.0.1:${port}`).catch(() => 'not HTTP/1'));
    expect(new Set(await Promise.all(statuses))).toEqual(new Set([403, 404, 'not HTTP/1']));
    expect(await startFromAPage(hardened.stack().uiUrl)).toBe(403);
    await expectNoForeignRun(hardened);
    expect((await hardened.run('doctor')).stdout).toContain("this computer's other users can find its ports");
  },
);
