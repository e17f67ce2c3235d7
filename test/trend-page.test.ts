// @module-tag long
// A schedule's trend in a browser, as a file and in the viewer. The nights are scripted.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { trendOf } from '../src/engine/schedules/trend.ts';
import { resolveGate } from '../src/engine/gate/resolve.ts';
import { openStore } from '../src/store/store.ts';
import { hasBrowser } from './support/browser.ts';
import { Installation } from './support/installation.ts';
import { expectLegible, PHONE, plotLabels } from './support/layout.ts';
import { storeSchedule, storeScore } from './support/stored-schedule.ts';
import { sharedBrowser, startViewer } from './support/viewer.ts';

const agent0 = new Installation();
const open = sharedBrowser();

beforeAll(async () => {
  await storeScore(agent0.home, 'released', 82);
  await storeSchedule(agent0.home, 'nightly', 'released', [81, { right: 80, saved: 0 }, { right: 80, saved: 30 }, 60]);
  await storeSchedule(agent0.home, 'once', 'once-1', [17]);
});
afterAll(() => agent0.remove());

async function fileOf(name: string) {
  return pathToFileURL(join(agent0.folder, (await agent0.run('schedule', 'trend', name, '--json')).json.file)).href;
}

describe.skipIf(!hasBrowser)('the trend', () => {
  it('can be read on a phone, with a baseline that is none of its nights, and leads into the viewer', async () => {
    const page = await open(await fileOf('nightly'), { ...PHONE, colorScheme: 'dark' });
    await expectLegible(page);
    expect(await page.locator('.legend:visible').innerText()).toContain('baseline 82.0%');
    expect(await page.locator('svg:visible [stroke-dasharray="6 4"] line').count()).toBe(1);
    // The run that stopped at 30 right answers of 30 is no dot at 100%.
    expect(await page.locator('svg circle:visible title').allTextContents()).toEqual([
      expect.stringContaining('81.0%'),
      expect.stringContaining('60.0%'),
    ]);
    const results = page.locator('[data-heading=Result]');
    expect(await results.locator('.badge').allTextContents()).toEqual([
      'regression',
      'incomplete',
      'incomplete',
      'passed',
    ]);
    expect(await results.getByRole('link').count()).toBe(3);

    const viewer = await startViewer(agent0);
    await (await page.context().newPage()).goto(viewer.url);
    await results.getByRole('link').first().click();
    await page.getByRole('heading', { name: 'From released to nightly-4' }).waitFor();
    await page.goBack();
    await page.getByRole('link', { name: '2026-03-02 02:00' }).click();
    await page.waitForURL(`${viewer.origin}/runs/nightly-2`);

    await page.goto(`${viewer.origin}/schedules`);
    await expectLegible(page);
    expect(await page.locator('[data-heading="Latest run"] .badge').allTextContents()).toEqual([
      'regression',
      'baseline',
    ]);
    await page.getByRole('link', { name: 'nightly', exact: true }).click();
    await page.getByText('Regression against released').waitFor();
  });

  it('has sane axes for a single night', async () => {
    const page = await open(await fileOf('once'));
    await expectLegible(page);
    expect((await plotLabels(page)).map(({ text }) => text)).toEqual(expect.arrayContaining(['Mar 1', '20%']));
  });
});

it("takes the score of a baseline's file, and says so of a baseline that is gone", async () => {
  const file = join(agent0.folder, 'baseline.json');
  await agent0.run('export', 'released', '--format', 'baseline', '-o', file);
  const store = await openStore({ AGENT0_HOME: agent0.home });
  const nightly = (await store.schedules.find('nightly'))!;
  const limits = { ...nightly.limits, ...(await resolveGate(store, { baseline: file }, nightly.settings, {})) };
  expect(await trendOf(store, { ...nightly, limits, baseline: file }, 2)).toMatchObject({
    runs: 4,
    nights: [
      { runId: 'nightly-3', comparedWith: null },
      { runId: 'nightly-4', comparedWith: 'released' },
    ],
    baseline: { kind: 'file', scores: [{ name: 'doubling', score: 82 }] },
  });
  expect((await trendOf(store, { ...nightly, baseline: 'gone' })).baseline).toMatchObject({ kind: 'deleted' });
  await store.close();
});
