// @module-tag long
// The viewer gives no stale or partial figure as a final one. The runs are scripted, and no worker is started.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { viewerPaths } from '../src/core/viewer-paths.ts';
import { openStore } from '../src/store/store.ts';
import { hasBrowser } from './support/browser.ts';
import { Installation } from './support/installation.ts';
import { doublings, rightWhen, storeRun } from './support/stored-run.ts';
import { storeSchedule, storeScore } from './support/stored-schedule.ts';
import { sharedBrowser, startViewer } from './support/viewer.ts';

const agent0 = new Installation();
const open = sharedBrowser();
afterAll(() => agent0.remove());

describe.skipIf(!hasBrowser)('the viewer', () => {
  it('marks partial scores and averages, and shows no sample in place of one that it cannot load', async () => {
    const [tasks, reply] = [doublings(4), rightWhen(() => true)];
    await storeRun(
      agent0.home,
      '..',
      [
        { name: 'whole', tasks, reply },
        { name: 'few', tasks, reply, totalTasks: 9 },
        { name: 'holed', tasks, reply: (task, repeat) => (task.id === '0' ? undefined : reply(task, repeat)) },
      ],
      { status: 'incomplete', averages: { clean: ['whole'], inner: ['holed'], outer: ['inner', 'few'] } },
    );
    const viewer = await startViewer(agent0);
    const page = await open(viewer.url);
    await page.getByRole('link', { name: '..', exact: true }).click();
    await page.locator('#detail h3').waitFor();
    const badges = await page
      .locator('#scores .card:has(.score)')
      .evaluateAll((cards) =>
        cards.map((card) => [...card.querySelectorAll('h3, .badge')].map((each) => each.textContent).join()),
      );
    expect(badges).toEqual(['clean', 'inner,partial', 'outer,subset,partial', 'whole', 'few,subset', 'holed,partial']);
    const { stdout } = await agent0.run('status', '..');
    expect(stdout.match(/^\w+(?=: .*, partial$)/gm)).toEqual(['holed', 'inner', 'outer']);
    expect((await page.request.get(`${viewer.origin}/?parent=nobody`)).status()).toBe(404);

    await viewer.stop();
    await page.locator('#list .row').nth(1).click();
    await expect.poll(() => page.locator('#detail h3').count()).toBe(0);
    await page.locator('.sample-browser').getByText('The viewer does not answer').waitFor();
  });

  it('lists the schedules while the cluster is down, with a night that has no worker as paused', async () => {
    await storeScore(agent0.home, 'released', 82);
    await storeSchedule(agent0.home, 'nightly', 'released', [{ right: 80, saved: 30 }]);
    const store = await openStore({ AGENT0_HOME: agent0.home });
    await store.runs.setState('nightly-1', { status: 'running' });
    await store.close();
    expect((await agent0.run('status', 'nightly-1', '--json')).json.status).toBe('paused');

    const cluster = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    onTestFinished(() => void cluster.close());
    await once(cluster, 'listening');
    const TEMPORAL_ADDRESS = `127.0.0.1:${(cluster.address() as AddressInfo).port}`;
    const { url, origin } = await startViewer(agent0, ['--no-open'], { TEMPORAL_ADDRESS });
    const page = await open(url);
    expect((await page.goto(origin + viewerPaths.schedules()))!.status()).toBe(200);
    expect(await page.locator('.notice').innerText()).toContain(TEMPORAL_ADDRESS);
    expect(await page.locator('td .badge').allTextContents()).toEqual(['paused', 'unknown']);
    await page.getByRole('link', { name: 'nightly', exact: true }).click();
    expect(await page.locator('[data-heading=Result] .badge').innerText()).toBe('paused');
  });
});
