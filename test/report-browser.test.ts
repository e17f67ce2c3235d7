// @module-tag long
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { hasBrowser, launchBrowser } from './support/browser.ts';
import { Installation } from './support/installation.ts';
import { storeAgentRun } from './support/stored-agent-run.ts';
import { doublings, type Episode, storeRun } from './support/stored-run.ts';
import { startViewer } from './support/viewer.ts';

const MARKUP =
  '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!--<script> ![a](http://127.0.0.1:9/a.png) ' +
  '<a href="javascript:window.ran=1">b</a> [c](javascript:window.ran=1)';

const LOSSY = '\\(25% of 80 = 20\\) costs $5, or 6$. \\(4\\phantom{2}\\) and $\\oops$';

const SPECIAL: Record<string, Episode> = {
  4001: { content: `${MARKUP} $\\href{javascript:window.ran=1}{link}$ \\boxed{8002}` },
  4002: { content: `${LOSSY}, 1\u200b2, $x^2$ and \\[\\frac{1}{2}\\] give \\boxed{8004}` },
  4003: { content: '\\boxed{8006}', rule: { value: 0, extracted: '6' } },
  4004: { outcome: 'errored' },
  4005: { content: 'A note', rule: { kind: 3, value: 0 } },
  4006: { content: '\\boxed{1}', rule: { kind: 2, value: 0, reason: 'The scorer timed out' } },
};

function reply({ id, answer }: { id: string; answer: string }): Episode {
  const index = Number(id);
  const working = 'We add the number to itself, and check the sum. '.repeat(30);
  if (index % 100 === 10) return { outcome: 'truncated', content: working };
  if (index % 250 === 25) return { content: '' };
  return (
    SPECIAL[id] ?? { content: `${working}\\boxed{${index % 10 === 9 ? -1 : answer}}`, tokens: 100 + (index % 300) }
  );
}

describe.skipIf(!hasBrowser)('the report of 5,000 tasks in a browser (needs chromium on PATH)', () => {
  let agent0: Installation;
  let browser: Browser;
  let page: Page;
  let url: string;
  let agentUrl: string;
  const problems: string[] = [];

  const reportOf = async (runId: string) => pathToFileURL((await agent0.run('report', runId, '--json')).json.file).href;
  const settled = () => page.locator('.sample-browser[aria-busy=false]').waitFor();
  const textOf = async (selector: string) => {
    await settled();
    return page.locator(selector).innerText();
  };
  const expectNoProblem = () => expect(problems.splice(0)).toEqual([]);
  const choose = (label: string) => page.locator('.chip', { hasText: label }).click();

  beforeAll(async () => {
    agent0 = new Installation();
    const tasks = doublings(5000, (index) => ({ subject: index % 2 ? '</text><img src=x>' : 'even' }));
    await storeRun(agent0.home, 'big', [{ tasks, reply }], { model: MARKUP, protocol: 'opencompass' });
    await storeAgentRun(agent0.home, 'agent');
    [url, agentUrl] = await Promise.all([reportOf('big'), reportOf('agent')]);
    browser = await launchBrowser();
    page = await browser.newPage({ offline: true });
    page.on('pageerror', ({ message }) => problems.push(message));
    page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
    page.on('request', (request) => request.isNavigationRequest() || problems.push(request.url()));
  });
  beforeEach(({ onTestFinished }) => onTestFinished(expectNoProblem));
  afterAll(async () => {
    await browser?.close();
    await agent0.remove();
  });

  it('draws plots, and filters, pages and searches the transcripts', async () => {
    await page.goto(url);
    expect(await page.locator('#plots svg').count()).toBe(3);
    expect(await textOf('#position')).toBe('1–50 of 5,000');
    expect(await page.locator('.row').count()).toBe(50);
    await choose('Truncated');
    expect(await textOf('#position')).toBe('1–50 of 50');
    await choose('Graders differ');
    expect(await textOf('#detail dl')).toMatch(/Scorer\s+6 wrong[^]*Standard grader\s+8006 right/);
    await choose('Wrong');
    await page.locator('#next').click();
    expect(await textOf('#position')).toBe('51–100 of 571');
    await page.getByLabel('Subject', { exact: true }).selectOption('even');
    expect(await textOf('#position')).toBe('1–50 of 50');
    await page.getByLabel('Search').fill('double 4910.');
    expect(await textOf('#detail h3')).toContain('4910');
    expect(await textOf('mark')).toBe('Double 4910.');
    await page.getByLabel('Search').fill('nowhere');
    expect(await textOf('#detail')).toBe('No sample matches.');
  });

  it('groups the failures by cause, and a count leads to its samples', async () => {
    await page.goto(url);
    await settled();
    const causes = (await page.locator('.cause').allInnerTexts()).map((text) => text.split('\n')[0]);
    expect(causes).toEqual(['1 Errored', '1 Scorer failed', '50 Cut off', '20 No answer', '501 Wrong answer']);
    await page.locator('.cause', { hasText: 'Scorer failed' }).click();
    expect(await textOf('#detail')).toMatch(/^4006\s+Errored[^]*Scorer\s+errored: The scorer timed out/);
    await page.locator('.cause', { hasText: 'Errored' }).click();
    expect(await textOf('#detail')).toMatch(/^4004\s+Errored[^]*Error\s+HTTP 500/);
  });

  it('moves through the list and across its pages by the arrow keys', async () => {
    await page.goto(`${url}?page=2`);
    await page.locator('.row').first().press('ArrowUp');
    expect([await textOf('#position'), await textOf('.row:focus b'), await textOf('#detail h3')]).toEqual([
      '1–50 of 5,000',
      '49',
      expect.stringMatching(/^49\s/),
    ]);
    for (const next of ['50', '51']) {
      await page.keyboard.press('ArrowDown');
      expect(await textOf('.row:focus[aria-current=true] b')).toBe(next);
    }
    await page.keyboard.press('Tab');
    expect(await textOf(':focus')).toBe('Previous');
  });

  it('finds a task by its id, links to it, keeps the filters over a reload, and marks an unscored reply', async () => {
    await page.goto(url);
    await page.getByLabel('Task id').fill('40');
    expect([await textOf('#position'), await textOf('.row b')]).toEqual(['1–1 of 1', '40']);
    await page.getByLabel('Task id').fill('4005');
    expect([await textOf('.row .badges'), await textOf('#detail .badges')]).toEqual(['Unscored', 'Unscored']);
    await page.getByRole('link', { name: 'Link to this sample' }).click();
    await page.waitForURL(`${url}?sample=4005&of=doubling`);
    expect(await textOf('#detail')).toMatch(/^4005[^]*A note/);

    await choose('Wrong');
    await page.getByLabel('Search').fill('check the sum');
    await page.locator('#next').click();
    await settled();
    await page.locator('.row').nth(3).click();
    const state = () =>
      Promise.all(['#position', '#detail h3', '[aria-pressed=true]', '[aria-current=true]'].map(textOf));
    const before = await state();
    expect(before[0]).toBe('51–100 of 550');
    await page.reload();
    expect(await state()).toEqual(before);
    expect(await page.getByLabel('Search').inputValue()).toBe('check the sum');

    await page.goto(`${url}?sample=nobody&kind=constructor&page=-1`);
    expect(await textOf('#detail')).toBe('This file holds no sample of task nobody in doubling.');
    expect(await textOf('#position')).toBe('1–50 of 5,000');
  });

  it('keeps markup in a reply, a subject and a model name as text', async () => {
    await page.goto(`${url}?search=<script>`);
    expect(await textOf('#detail')).toContain(MARKUP);
    expect(await page.locator('h1').textContent()).toContain(MARKUP);
    expect(await page.locator('img, main script, .transcript a, h1 a').count()).toBe(0);
    expect(await page.evaluate('window.ran')).toBeUndefined();
  });

  it('typesets only the formulas that lose nothing, and shows the raw text on request', async () => {
    await page.goto(`${url}?task=4002`);
    expect(await textOf('#detail')).toContain(`${LOSSY}, 1U+200B2, `);
    expect(await page.locator('#detail .katex').count()).toBe(3);
    await page.getByLabel('Raw text').check();
    await page.reload();
    expect(await textOf('#detail')).toContain(SPECIAL[4002]!.content!.replace('\u200b', 'U+200B'));
  });

  it('shows all that an episode has, within the width of a phone', async () => {
    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto(agentUrl);
    const expectInOrder = async (parts: string[]) => {
      const text = (await textOf('#detail')).replace(/\s+/g, ' ');
      let from = 0;
      for (const part of parts) expect((from = text.indexOf(part, from)), `${part} in ${text}`).not.toBe(-1);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
    };
    await expectInOrder([
      'Gold 35',
      'right: the state is as expected',
      'Assertion It names the fee. Judge wrong: scripted',
      'The agent did not see it You want a refund of order 7. System Be fair.',
      'Simulated user, turn 1 1,200 tokens in, 34 out Hello, I would like my money back.',
      'From the harness Look the order up first.',
      'Reasoning The policy wants the order checked. One moment.',
      'Call of find_order {"id": 7} Output {"total": "$40"} Call of shell sleep 999 Output error U+001B[31mKilled',
      'You get $40 back, less $5 for the post. 20 tokens in, 10 out · 0.1 s · $0.00003',
    ]);
    await page.getByLabel('Benchmark').selectOption('pictures');
    await expectInOrder([
      'Scorer errored: score.py raised KeyError By contains Crimson wrong: it lacks "red"',
      "The task's tools User What colour is snow? Assistant White User What colour is this? Answer in a word.",
      'Reply Crimson',
    ]);
    await expect.poll(() => page.locator('#detail img').evaluate((image) => image.naturalWidth)).toBe(1);
  });

  it('shows the same samples in the viewer as in the file, and says so when the viewer has stopped', async () => {
    const viewer = await startViewer(agent0);
    const served = await browser.newPage({ viewport: page.viewportSize() });
    const browserOf = async (tab: Page, address: string) => {
      await tab.goto(address);
      return tab.locator('.sample-browser[aria-busy=false]').innerText();
    };
    await served.goto(viewer.url);
    for (const [runId, file, query] of [
      ['big', url, 'cause=wrong&search=CHECK+the&page=2&sample=4001'],
      ['agent', agentUrl, 'search=killed'],
      ['agent', agentUrl, 'task=picture'],
    ])
      expect(await browserOf(served, `${viewer.origin}/runs/${runId}?${query}`)).toBe(
        await browserOf(page, `${file}?${query}`),
      );
    await expect.poll(() => served.locator('#detail img').evaluate((image) => image.naturalWidth)).toBe(1);

    await viewer.stop();
    await served.getByLabel('Task id').fill('other');
    expect(await served.locator('.sample-browser .notice').innerText()).toContain('Start it with `agent0 view`');
  });
});
