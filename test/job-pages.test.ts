// @module-tag long
// The pages of training, a co-evolution, a search and a matrix, in each state that a run can be in.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { viewerPaths } from '../src/core/viewer-paths.ts';
import { jobOf, JOBS, summarizeRun } from '../src/jobs/list.ts';
import { registerRun } from '../src/jobs/register.ts';
import { renderFile } from '../src/reports/pages/file.tsx';
import { openStore, type Store } from '../src/store/store.ts';
import { hasBrowser } from './support/browser.ts';
import { Installation } from './support/installation.ts';
import { expectLegible, PHONE } from './support/layout.ts';
import { sharedBrowser, startViewer } from './support/viewer.ts';

const agent0 = new Installation();
const open = sharedBrowser();
let store: Store;

beforeAll(async () => {
  agent0.write('home/store.db', gunzipSync(readFileSync(join(import.meta.dirname, 'fixtures/format-1/store.db.gz'))));
  store = await openStore({ AGENT0_HOME: agent0.home });
});
afterAll(async () => {
  await store.close();
  await agent0.remove();
});

/** What `report` would write, less its style and scripts. */
async function textOf(runId: string) {
  const run = await store.runs.get(runId);
  const viewed = { store, home: agent0.home, run, summary: await summarizeRun(store, run) };
  const file = renderFile(await jobOf(run).views.page(viewed, { medium: 'file' }));
  return file.replace(/<(style|script)[^]*?<\/\1>/g, '');
}

it.each([
  ['train', { config: 'miniature' }, '0 of'],
  ['coevolve', { config: 'miniature' }, 'has not been measured'],
  ['evolveHarness', { config: 'miniature', model: 'mock' }, 'No gain is shown yet'],
  ['matrix', { model: ['mock', 'mock:accuracy=0.5'], dataset: 'tasks' }, 'it is unfinished'],
])('shows a %s that has just begun, and why it stopped', async (name, input, begun) => {
  const job = JOBS.find((each) => each.name === name)!;
  const given = 'dataset' in input ? { ...input, dataset: agent0.tasks(4) } : input;
  await registerRun(job, store, name, job.parseInput(given), { AGENT0_HOME: agent0.home });
  expect(await textOf(name)).toContain(begun);
  for (const status of ['paused', 'failed'] as const) {
    await store.runs.setState(name, { status, reason: `It is <${status}>.` });
    const text = await textOf(name);
    expect(text).toContain(`It is &lt;${status}>.`);
    expect(text).not.toMatch(/undefined|NaN/);
  }
});

it.each(['coevolved', 'searched'])('shows %s as it was after each of its stages', async (runId) => {
  const database = new DatabaseSync(join(agent0.home, 'store.db'), { timeout: 5000 });
  database.exec('create temporary table kept as select * from milestones order by rowid');
  onTestFinished(() => {
    database.exec('delete from milestones; insert into milestones select * from kept');
    database.close();
  });
  const undoLast = database.prepare(
    'delete from milestones where rowid = (select max(rowid) from milestones where run_id = ?)',
  );
  const pages = new Set<string>();
  do pages.add(await textOf(runId));
  while (undoLast.run(runId).changes > 0);
  expect(pages.size).toBeGreaterThan(3);
  expect([...pages].filter((page) => /undefined|NaN/.test(page))).toEqual([]);
});

describe.skipIf(!hasBrowser)('of the first release', () => {
  it("a search's file opens at the candidate that its address names", async () => {
    const { file } = (await agent0.run('report', 'searched', '--json')).json;
    const page = await open(`${pathToFileURL(file).href}#candidate-2`, PHONE);
    await expectLegible(page);
    expect(await page.locator('.candidate .badge').allTextContents()).toEqual(['seed', 'frozen', 'rejected']);
    await page.locator('#candidate-2 .diff .added').first().waitFor();
    expect(await page.locator('#candidate-0').isVisible()).toBe(false);
  });

  it('a search and a co-evolution lead to their transcripts in the viewer', async () => {
    const { origin, token } = await startViewer(agent0);
    const page = await open(origin + viewerPaths.run('searched', { token }), PHONE);
    await page.locator('#candidate-1').getByRole('link', { name: 'Compare with its parent' }).click();
    await page.locator('.flip .reply').first().waitFor();
    await page.goto(origin + viewerPaths.run('coevolved'));
    await expectLegible(page);
    await page.getByRole('link', { name: 'base', exact: true }).first().click();
    await page.waitForURL(origin + viewerPaths.run('coevolved/baseline/evaluation'));
  });
});
