// @module-tag long
// The viewer on a store of the first release, and on PostgreSQL.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { viewerPaths } from '../src/core/viewer-paths.ts';
import { hasBrowser } from './support/browser.ts';
import { withCallsInFlight } from './support/held-calls.ts';
import { freshInstallation, isAlive } from './support/installation.ts';
import { findPostgres, Postgres } from './support/postgres.ts';
import { sharedBrowser, startViewer } from './support/viewer.ts';

const RELEASE = join(import.meta.dirname, 'fixtures/format-1');
const open = sharedBrowser();

describe.skipIf(!hasBrowser)('the viewer', () => {
  it('shows every run of a format 1 store, with its child runs and its schedule', async () => {
    const agent0 = freshInstallation();
    agent0.write('home/store.db', gunzipSync(readFileSync(join(RELEASE, 'store.db.gz'))));
    const recorded = JSON.parse(readFileSync(join(RELEASE, 'runs.json'), 'utf8'));
    const { url, origin } = await startViewer(agent0);
    const page = await open(url, { viewport: { width: 390, height: 800 } });
    expect(await page.locator('.run-table .run > a').allTextContents()).toEqual(recorded.map(({ runId }) => runId));

    for (const { runId, status, results, progress } of recorded) {
      expect((await page.goto(origin + viewerPaths.run(runId)))!.status(), runId).toBe(200);
      expect(await page.getByRole('region', { name: 'Progress' }).getByRole('status').textContent()).toContain(status);
      const isEvaluation = !['coevolved', 'searched'].includes(runId);
      if (isEvaluation && progress.saved > 0) await page.locator('#detail').getByText('Double').first().waitFor();
      const text = await page.locator('[data-page=content]').textContent();
      for (const { score } of isEvaluation ? results : []) expect(text, runId).toContain(score?.toFixed(1) ?? '');
      expect(text, runId).not.toMatch(/undefined|NaN/);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), runId).toBe(390);
    }

    const children = agent0.query('select id from runs where parent is not null').map(({ id }) => id as string);
    const paths = children.flatMap((id) => [viewerPaths.run(id), `${viewerPaths.run(id)}/samples`]);
    expect(children.length).toBeGreaterThan(5);
    for (const path of [...paths, '/?parent=searched', viewerPaths.schedules(), viewerPaths.schedule('nightly')])
      expect((await page.request.get(origin + path)).status(), path).toBe(200);
  });

  it.skipIf(!findPostgres())('says that the worker has stopped, and resumes the run, on PostgreSQL', async () => {
    const postgres = await Postgres.create();
    onTestFinished(() => postgres.remove());
    const agent0 = freshInstallation({ AGENT0_DATABASE_URL: await postgres.newDatabase() });
    const { endpoint, release } = await withCallsInFlight(agent0, 2);
    await agent0.run('down', '--now');
    release();

    const service = await startViewer(agent0, ['--service']);
    const page = await open((await agent0.run('view', '--no-open', '--json')).json.url);
    await page.getByText('No worker is running, so 1 run cannot go on').waitFor();
    await page.getByRole('link', { name: 'held' }).click();
    await page.getByRole('button', { name: 'Resume' }).click();
    await page.locator('.notice.wrong').getByText('agent0 worker').waitFor();
    const elsewhere = await agent0.start(['view', '--no-open'], { AGENT0_DATABASE_URL: '' }).done;
    expect([elsewhere.code, elsewhere.stderr]).toEqual([2, expect.stringContaining('shows another store')]);
    await service.stop();
    await page.getByText('The viewer does not answer').waitFor();

    await startViewer(agent0);
    await page.getByText('Resume starts a worker for this run').waitFor();
    expect(endpoint.taskCalls()).toHaveLength(2);
    await page.getByRole('button', { name: 'Resume' }).click();
    await page.locator('[data-page=content]').getByText('6 of 8 right').first().waitFor();
    await page.getByRole('searchbox').fill('Double 7.');
    await page.locator('#detail').getByText('Double 7.').first().waitFor();
    await expect.poll(() => isAlive(agent0.stack().pid)).toBe(false); // the viewer does not keep an idle worker up

    await postgres.kill();
    expect((await page.reload())!.status()).toBe(500);
    await page.getByText('agent0 doctor').waitFor();
    await postgres.start();
    expect((await page.reload())!.status()).toBe(200);
  });
});
