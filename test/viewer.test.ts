// @module-tag long
// The viewer that `agent0 up` serves, in a real browser. Only the model is scripted.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { describe, expect, it } from 'vitest';
import { viewerPaths } from '../src/core/viewer-paths.ts';
import { hasBrowser } from './support/browser.ts';
import { apiError, completion, startEndpoint, usualText } from './support/endpoint.ts';
import { standingInstallation } from './support/installation.ts';
import { descendantsOf } from './support/processes.ts';
import { doublings, rightWhen, storeRun } from './support/stored-run.ts';
import { sharedBrowser } from './support/viewer.ts';

const agent0 = standingInstallation();
const browse = sharedBrowser();
let link: Promise<URL> | undefined;

/** Under a supervisor, `view` returns once it has printed the link. */
const signedLink = () => (link ??= agent0.run('view', '--no-open', '--json').then(({ json }) => new URL(json.url)));

async function open(path: string, options?: Parameters<typeof browse>[1]) {
  const { origin, search } = await signedLink();
  return browse(origin + path + (path.includes('?') ? search.replace('?', '&') : search), options);
}

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const panelOf = (page: Page) => page.getByRole('region', { name: 'Progress' });
const untilStatus = (page: Page, status: string) => panelOf(page).getByRole('status').getByText(status).waitFor();
const listed = (page: Page) => page.locator('.run-table .run > a').allTextContents();
const isTooWide = (page: Page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

/** Answers each task only once it has been allowed. */
async function gatedEndpoint() {
  let allowed = 0;
  const endpoint = await startEndpoint(async ({ task }) => {
    while (task && endpoint.taskCalls().findIndex((call) => call.task === task) >= allowed)
      await new Promise((resolve) => setTimeout(resolve, 20));
  });
  return { endpoint, allow: (count: number) => (allowed = count) };
}

describe.skipIf(!hasBrowser)('the viewer', () => {
  it('follows a run from an empty store, and pauses, resumes and cancels it', async () => {
    const page = await open('/');
    await page.getByRole('heading', { name: 'No runs yet' }).waitFor();
    const { endpoint, allow } = await gatedEndpoint();
    await agent0.evaluate(endpoint, 20, '--run-id', 'steered', '--concurrency', '2', '--detach');
    allow(4);
    await page.getByRole('row', { name: /steered.*running.*Waiting for replies.*4 of 20/ }).waitFor();

    await page.getByRole('link', { name: 'steered' }).click();
    await button(page, 'Pause').press('Enter');
    await page.getByText('Pausing. Waiting for the calls in flight to end.').waitFor();
    await expect
      .poll(async () => (await agent0.run('temporal', 'workflow', 'show', '-w', 'steered')).stdout)
      .toContain('UpdateAccepted');
    allow(8);
    await untilStatus(page, 'paused');
    const paused = await agent0.status('steered');
    expect([paused.status, endpoint.taskCalls().length]).toEqual(['paused', paused.progress.saved]);

    await page.keyboard.press('Enter'); // the same button, which has kept the focus
    await untilStatus(page, 'running');
    await button(page, 'Cancel…').click();
    await button(page, 'Keep it').click();
    allow(12);
    await panelOf(page).getByText('12 of 20').waitFor();
    await button(page, 'Cancel…').click();
    await button(page, 'Cancel the run').click();
    await untilStatus(page, 'cancelled');
    expect(await agent0.status('steered')).toMatchObject({ status: 'cancelled', progress: { saved: 12 } });

    allow(Infinity);
    await button(page, 'Resume').click();
    await untilStatus(page, 'completed');
    await page.locator('[data-page=content]').getByText('15 of 20 right').first().waitFor();
    const workflow = await page.getByRole('link', { name: 'Workflow in Temporal' }).getAttribute('href');
    expect(workflow).toBe(`${agent0.stack().uiUrl}/namespaces/default/workflows/steered`);
  });

  it('keeps the focus, the scroll and the open sample while a run goes on and ends', async () => {
    const { endpoint, allow } = await gatedEndpoint();
    await agent0.evaluate(endpoint, 12, '--run-id', 'read', '--concurrency', '1', '--detach');
    allow(3);
    await expect.poll(() => agent0.query("select saved from runs where id = 'read'")[0]!.saved).toBe(3);
    const page = await open(viewerPaths.run('read'), { viewport: { width: 1280, height: 500 } });
    await page.locator('#list .row').nth(1).click();
    await page.locator('#detail').getByText(`Double ${endpoint.taskCalls()[1]!.task}.`).first().waitFor();
    await page.getByRole('searchbox').focus();
    const state = () =>
      page.evaluate(() => ({
        address: location.href,
        focus: document.activeElement!.id,
        top: Math.round(document.activeElement!.getBoundingClientRect().top),
        sample: document.querySelector('#detail h3 ')!.firstChild!.textContent,
      }));
    const before = await state();
    allow(Infinity);
    await untilStatus(page, 'completed');
    expect(await state()).toEqual(before);
    await button(page, 'Show newer results').click();
    await page.locator('[data-page=content]').getByText('9 of 12 right').first().waitFor();
    expect(page.url()).toBe(before.address);
  });

  it('retries one failed shard and then the rest, and pays for nothing else', async () => {
    const endpoint = await startEndpoint(({ task }) => (task && task % 40 === 0 ? apiError(500, 'Cursed') : undefined));
    const { json } = await agent0.evaluate(endpoint, 200, '--run-id', 'cursed', '--retry-for', '1s');
    const [first, second] = json.failedShards.map(({ shard }) => shard);
    endpoint.script = () => {};
    const sent = endpoint.taskCalls().length;
    const page = await open(viewerPaths.run('cursed'));
    await page.getByRole('list', { name: 'Failed shards' }).getByText('Cursed').first().waitFor();
    expect(endpoint.taskCalls()).toHaveLength(sent);

    await button(page, `Retry ${first}`).click();
    await panelOf(page).getByText('1 of 2 done, 1 failed').waitFor();
    await untilStatus(page, 'incomplete');
    expect((await agent0.status('cursed')).failedShards).toMatchObject([{ shard: second }]);
    await button(page, 'Retry what is missing').click();
    await untilStatus(page, 'completed');
    expect(endpoint.taskCalls()).toHaveLength(sent + 5);
  });

  it('asks for a larger budget, and works with no script', async () => {
    await agent0.run(
      'eval',
      '--dataset',
      agent0.tasks(20),
      '--model',
      'mock',
      '--run-id',
      'thrifty',
      '--budget-usd',
      '0.03',
    );
    const page = await open(viewerPaths.run('thrifty'));
    await page.getByLabel('New budget').fill('plenty');
    await button(page, 'Resume').click();
    await panelOf(page).getByText('The budget must be').waitFor();

    const plain = await open(viewerPaths.run('thrifty'), { javaScriptEnabled: false });
    await plain.getByLabel('New budget').fill('$2');
    await button(plain, 'Resume').click();
    await untilStatus(page, 'completed');
    expect(
      JSON.parse(agent0.query("select limits from runs where id = 'thrifty'")[0]!.limits as string).budgetUsd,
    ).toBe(2);
  });

  it('filters and pages the runs in its address, and compares those chosen on any page', async () => {
    for (let number = 0; number < 27; number++) {
      const benchmark = {
        name: 'halving',
        tasks: doublings(8),
        reply: rightWhen((index) => index > 0 || number === 0),
      };
      await storeRun(agent0.home, `old-${number}`, [benchmark], { model: number % 9 ? 'small' : 'large' });
    }
    const page = await open('/');
    await page.getByLabel('Benchmark').selectOption('halving');
    await page.getByText(/^27 of \d+ runs/).waitFor();
    await page.getByLabel('Choose old-26').check();
    await page.getByRole('link', { name: 'Older' }).click();
    await expect.poll(() => listed(page)).toEqual(['old-1', 'old-0']);

    await page.getByLabel('Model').selectOption('large');
    await page.getByRole('searchbox').pressSequentially('OLD-');
    await page.reload();
    expect(new URL(page.url()).search).toBe('?benchmark=halving&pick=old-26&model=large&search=OLD-');
    expect([await listed(page), await page.getByLabel('Model').inputValue()]).toEqual([
      ['old-18', 'old-9', 'old-0'],
      'large',
    ]);
    await page.setViewportSize({ width: 390, height: 800 });
    expect(await isTooWide(page)).toBe(false);

    await page.getByLabel('Choose old-0').press('Space');
    await button(page, 'Compare').press('Enter');
    await page.getByText('\\boxed{-1}').first().waitFor({ state: 'attached' });
    expect(new URL(page.url()).search).toMatch(/^\?run=old-0&run=old-26/);
    expect(await isTooWide(page)).toBe(false);
  });

  it("leads from a schedule's regressed run to its comparison, and from a matrix to a cell", async () => {
    const endpoint = await startEndpoint();
    await agent0.run('schedule', 'create', 'nightly', '--cron', '0 2 1 1 *', ...agent0.evalArgs(endpoint, 40).slice(1));
    const night = async () => {
      const { runId } = (await agent0.run('schedule', 'trigger', 'nightly', '--json')).json;
      await agent0.run('watch', runId);
      return runId as string;
    };
    const baseline = await night();
    endpoint.script = (call) => completion(call, 'Surely \\boxed{0}');
    const worse = await night();

    const page = await open('/?status=regressed');
    expect(await listed(page)).toEqual([worse]);
    await page.getByRole('link', { name: 'Schedules' }).click();
    await page.getByRole('link', { name: 'nightly', exact: true }).click();
    await page.locator('.chart svg:visible').first().waitFor();
    await page
      .locator(`a[href="${viewerPaths.run(worse)}"]:visible`)
      .last()
      .click();
    await untilStatus(page, 'regressed');
    await page.getByRole('link', { name: 'Compare with its baseline' }).click();
    await page.getByText('Surely').first().waitFor();
    expect(new URL(page.url()).searchParams.getAll('run')).toEqual([baseline, worse]);

    await agent0.run(
      'eval',
      '--dataset',
      agent0.tasks(20),
      '--model',
      'mock',
      '--model',
      'mock:accuracy=0.5',
      '--run-id',
      'both',
    );
    await page.goto(new URL(viewerPaths.run('both'), page.url()).href);
    await panelOf(page).getByText('Child runs (2)').click();
    await panelOf(page).getByRole('link', { name: 'cell-2' }).click();
    await page.getByText('10 of 20 right').first().waitFor();
    await page.getByRole('link', { name: 'Parent run' }).click();

    // The list and the open page both follow a rescore, which changes only the cells.
    await page.locator('.ranking').waitFor();
    const listedScore = async () => {
      const listing = await page.request.get(new URL('/api/runs?search=both', page.url()).href);
      return (await listing.json()).rows[0].scores[0].name;
    };
    expect(await listedScore()).toContain('50.0% to 80.0%');
    await agent0.run('rescore', 'both', '--pattern', 'in no reply');
    expect(await listedScore()).toContain(' 0.0% to 0.0%');
    await page
      .locator('.ranking')
      .getByText(/^0\.0% /)
      .first()
      .waitFor();
  });

  it("shows a hostile reply, model's name and run's id as text", async () => {
    const hostile = [
      '</script><script>alert(1)</script><img src="https://site.example/a.png" onerror="alert(2)">',
      '![](https://site.example/b.png) [here](javascript:alert(3)) <a href="javascript:alert(4)">here</a>',
    ].join('\n');
    const name = `"><img src=x onerror=alert(5)> 100%25 é?#`;
    const endpoint = await startEndpoint((call) => completion(call, `${hostile}\n${usualText(call)}`));
    await agent0.evaluate(endpoint, 2, '--run-id', name, '--model', name);
    const page = await open('/');
    await page.getByRole('link', { name }).click();
    await page.locator('#detail').getByText('Twice that is').first().waitFor();
    expect(await page.locator('#detail').textContent()).toContain(hostile);
    expect(await page.title()).toBe(`${name} · agent0`);
    expect(await page.locator('main img, main a[href^="javascript"], main script:not([type])').count()).toBe(0);
  });

  it.skipIf(process.platform !== 'linux')('comes back after it dies, and writes its secret nowhere', async () => {
    const url = await signedLink();
    const commandOf = (pid: number) => readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    const { pid, workerPid } = agent0.stack();
    process.kill(
      descendantsOf(pid).find((child) => commandOf(child).includes('programs/viewer.js'))!,
      'SIGKILL',
    );
    await expect.poll(() => fetch(url).catch(() => {})).toMatchObject({ status: 200 });
    expect(agent0.stack().workerPid).toBe(workerPid);

    const files = readdirSync(agent0.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const token = url.searchParams.get('token')!;
    const holders = files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(token));
    expect(holders.map(({ name }) => name)).toEqual(['viewer.secret']);
  });
});
