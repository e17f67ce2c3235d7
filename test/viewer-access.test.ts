// @module-tag long
// `agent0 view` with no supervisor, and who may use it. Every port here is held by a process that the test started.
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer, type RequestListener, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { viewerUrl } from '../src/core/viewer-address.ts';
import { hasBrowser } from './support/browser.ts';
import { freshInstallation, Installation } from './support/installation.ts';
import { doublings, rightWhen, storeRun } from './support/stored-run.ts';
import { sharedBrowser, startViewer } from './support/viewer.ts';

const agent0 = new Installation();
const open = sharedBrowser();
const RUN = 'private-run';

beforeAll(() =>
  storeRun(agent0.home, RUN, [{ tasks: doublings(4), reply: rightWhen(() => true) }], { status: 'paused' }),
);
afterAll(() => agent0.remove());

async function ask(url: string, headers: Record<string, string> = {}, method = 'GET') {
  const [response] = await once(request(url, { method, headers }).end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

it('shows its link to a client that keeps no cookie, and refuses any other request', async () => {
  const { url, origin, token, output, stop } = await startViewer(agent0, [RUN, '--no-open']);
  expect(url).toBe(`${viewerUrl(agent0.env)}/runs/${RUN}?token=${token}`);
  expect(statSync(join(agent0.home, 'viewer.secret')).mode & 0o077).toBe(0);
  const page = await ask(url);
  expect(page).toMatchObject({ status: 200, body: expect.stringContaining('100.0%') });
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  const cookie = page.headers['set-cookie'][0].split(';')[0];
  expect(JSON.stringify([page, output.stderr])).not.toContain(token);

  const asset = /src="(\/assets[^"]+)"/.exec(page.body)![1];
  const paths = [
    '/',
    '/api/runs',
    `/runs/${RUN}`,
    `/runs/${RUN}/samples`,
    `/runs/${RUN}/progress`,
    '/schedules',
    asset,
  ];
  for (const path of paths) {
    expect((await ask(origin + path, { cookie })).status, path).toBe(200);
    for (const query of ['', '?token=', `?token=${token.slice(1)}`]) {
      const { status, body } = await ask(origin + path + query);
      expect([status, body.includes('agent0 view'), body.includes(RUN)], path).toEqual([401, true, false]);
    }
  }
  const cancel = `${origin}/runs/${RUN}/cancel`;
  const foreign: Record<string, string>[] = [
    { host: 'rebound.example' },
    { host: `127.0.0.1.rebound.example:${new URL(url).port}` },
    { origin: 'https://site.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' },
  ];
  for (const headers of foreign) {
    expect((await ask(url, { cookie, ...headers })).status, JSON.stringify(headers)).toBe(403);
    expect((await ask(`${cancel}?token=${token}`, { cookie, ...headers }, 'POST')).status).toBe(403);
  }
  expect([(await ask(cancel, {}, 'POST')).status, (await ask(cancel, { cookie })).status]).toEqual([401, 404]);
  expect([agent0.storedStatus(RUN), existsSync(join(agent0.home, 'supervisor.json'))]).toEqual(['paused', false]);

  rmSync(join(agent0.home, 'viewer.secret'));
  expect([(await ask(url)).status, (await ask(origin, { cookie })).status]).toEqual([401, 401]);
  expect((await stop()).code).toBe(0);
});

it.skipIf(!hasBrowser)(
  "signs a browser in for links from other sites, but not for another page's requests",
  async () => {
    const { url, origin, token } = await startViewer(agent0);
    const link = `${origin}/runs/${RUN}`;
    const seen: string[] = [];
    const port = await serve(({ url: path, headers }, response) => {
      seen.push(JSON.stringify([path, headers]));
      const form = `<form method="post" action="${link}/cancel"><button>Send</button></form>`;
      response.setHeader('content-type', 'text/html').end(`<a href="${link}">The run</a>${form}`);
    });
    const page = await open(link);
    await page.getByRole('heading', { name: 'Sign in to see this page' }).waitFor();
    await page.goto(url);
    expect(page.url()).toBe(`${origin}/`);

    // Another home's viewer, on another port, leaves this one signed in.
    await page.goto((await startViewer(freshInstallation())).url);
    await page.getByRole('heading', { name: 'No runs yet' }).waitFor();

    for (const site of [`http://localhost:${port}`, `http://127.0.0.1:${port}`]) {
      await page.goto(site);
      await page.getByRole('link').click();
      await page.getByRole('button', { name: 'Resume' }).waitFor();
      await page.evaluate((to) => location.assign(to), site);
      await page.getByRole('button', { name: 'Send' }).click();
      await page.getByRole('heading', { name: 'Refused' }).waitFor();
    }
    expect(agent0.storedStatus(RUN)).toBe('paused');
    expect(seen.filter((each) => each.includes(token) || each.includes(RUN))).toEqual([]);
  },
);

it.skipIf(process.platform !== 'linux')(
  'gives the browser a ticket that works once, and never the secret',
  async () => {
    const file = join(agent0.folder, 'opened');
    const browser = agent0.write('browser', `#!/bin/sh\necho "$1" > "${file}.new" && mv "${file}.new" "${file}"\n`);
    chmodSync(browser, 0o755);
    const desktop = { XDG_CURRENT_DESKTOP: 'X-Generic', DISPLAY: '', WAYLAND_DISPLAY: '' };
    const { token } = await startViewer(agent0, [], { BROWSER: browser, ...desktop });
    await expect.poll(() => existsSync(file)).toBe(true);
    const opened = readFileSync(file, 'utf8').trim();
    expect(opened).not.toContain(token);
    expect([(await ask(opened)).status, (await ask(opened)).status]).toEqual([200, 401]);
  },
);

it('keeps its address, stands by beside another viewer, and tells another program on its port nothing', async () => {
  const own = freshInstallation();
  const seen: string[] = [];
  const taken = await serve(
    ({ url, headers }, response) => (seen.push(JSON.stringify([url, headers])), response.end()),
  );
  own.write('home/viewer.port', String(taken));
  const first = await startViewer(own);
  expect([first.origin, first.origin.endsWith(`:${taken}`)]).toEqual([viewerUrl(own.env), false]);
  expect([seen.length > 0, seen.join().includes(first.token)]).toEqual([true, false]);

  const second = await startViewer(own);
  expect(second.url).toBe(first.url);
  await first.stop();
  await expect.poll(() => ask(second.url).catch(() => {})).toMatchObject({ status: 200 });
  await second.stop();

  const refused = await own.start(['view', '--no-open'], { AGENT0_VIEWER_LISTEN: String(taken) }).done;
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('Set AGENT0_VIEWER_LISTEN')]);
});

it('answers to its public name as a service, and prints no secret', async () => {
  const own = freshInstallation({ AGENT0_VIEWER_URL: 'https://evals.example' });
  const service = await startViewer(own, ['--service']);
  expect(service.url).toBe('https://evals.example/');
  const { search } = new URL((await own.run('view', '--no-open', '--json')).json.url);
  const behindProxy = viewerUrl({ AGENT0_HOME: own.home }) + search;
  const { status, headers } = await ask(behindProxy, { host: 'evals.example', origin: 'https://evals.example' });
  expect([status, headers['set-cookie'][0]]).toEqual([200, expect.stringContaining('Secure')]);
  expect((await ask(behindProxy, { host: 'other.example' })).status).toBe(403);
});

it('says what to do about an unknown run, schedule or address', async () => {
  const { code, stderr } = await agent0.run('view', 'private-rum', '--no-open');
  expect([code, stderr]).toEqual([2, expect.stringContaining(`Did you mean "${RUN}"?`)]);
  const { origin, token } = await startViewer(agent0);
  for (const [path, status, words] of [
    ['/runs/private-rum?', 404, `Did you mean &quot;${RUN}&quot;?`],
    ['/runs/%3Cb%3E%E0%00?', 404, 'Unknown run &quot;&lt;b'],
    ['/schedules/nightly?', 404, 'Unknown schedule'],
    ['/nowhere?', 404, 'See all runs'],
    ['/compare?', 400, 'Choose at least two runs'],
    [`/compare?run=${RUN}&run=gone&`, 404, 'Unknown run &quot;gone'],
    ['/?page=-3&status=odd&', 200, 'No run passes these filters'],
  ] as const) {
    expect(await ask(`${origin}${path}token=${token}`), path).toMatchObject({
      status,
      body: expect.stringContaining(words),
    });
  }
});
