// @module-tag long
// Comparisons in a browser, as a file and in the viewer. The runs are scripted.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { ComparisonRow } from '../src/core/types/comparison.ts';
import { viewerPaths } from '../src/core/viewer-paths.ts';
import { compareMany, comparePair } from '../src/engine/compare/compared.ts';
import { FLIP_LIMITS, packFlips } from '../src/reports/pages/compare/pack-flips.ts';
import { answerFlips } from '../src/reports/pages/compare/read-flips.ts';
import { openStore } from '../src/store/store.ts';
import { hasBrowser } from './support/browser.ts';
import { Installation } from './support/installation.ts';
import { expectLegible, PHONE } from './support/layout.ts';
import { doublings, type ScriptedBenchmark, storeRun } from './support/stored-run.ts';
import { sharedBrowser, startViewer } from './support/viewer.ts';

const agent0 = new Installation();
const open = sharedBrowser();
const MARKUP = '</script><img src=x onerror="document.title=1">';
const tasks = doublings(100);

function answers(name: string, isRight: (index: number, repeat: number) => boolean): ScriptedBenchmark['reply'] {
  return ({ question }, repeat) => {
    const index = Number(/\d+/.exec(question));
    return {
      content: `${MARKUP} ${name} on ${index}, try ${repeat + 1}: \\boxed{${isRight(index, repeat) ? 2 * index : -1}}`,
    };
  };
}

beforeAll(async () => {
  const store = (id: string, isRight: Parameters<typeof answers>[1], more: Partial<ScriptedBenchmark> = {}) =>
    storeRun(agent0.home, id, [{ tasks, reply: answers(id, isRight), ...more }], {
      model: id === 'small' ? MARKUP : id,
    });
  await store('large', (index) => index >= 3 && index < 90);
  await store('near', (index) => index >= 3 && index < 89);
  await store('small', (index) => index < 60);
  // The same questions in another order, under other ids, with one gold corrected.
  const edited = tasks
    .toReversed()
    .map((task, place) => ({ ...task, id: `row-${place}`, answer: task.id === '7' ? '15' : task.answer }));
  await store('edited', (index, repeat) => index >= 3 && index < 90 && (index !== 5 || repeat !== 1), {
    tasks: edited,
    repeats: 3,
  });
  const judged: ScriptedBenchmark['reply'] = () => ({
    content: 'It is as I said.',
    rule: { kind: 0 },
    judge: 1,
  });
  const judge = { model: 'arbiter', endpoint: null, scope: 'undecided' } as const;
  await storeRun(
    agent0.home,
    'judged',
    [
      {
        tasks,
        reply: (task, repeat) => (task.id === '9' ? judged : answers('judged', (index) => index < 60))(task, repeat),
      },
    ],
    { judge },
  );
  await storeRun(agent0.home, 'foreign', [
    { tasks: doublings(9, (index) => ({ question: `Twice ${index}?` })), reply: answers('', () => true) },
  ]);
});
afterAll(() => agent0.remove());

const MEDIA = {
  async file(ids: string[]) {
    await agent0.run('compare', ...ids, '-o', 'page.html');
    return pathToFileURL(join(agent0.folder, 'page.html')).href;
  },
  async viewer(ids: string[]) {
    const { origin, token } = await startViewer(agent0);
    return origin + viewerPaths.compare(ids, { token });
  },
};

const textsOf = (page: Page, selector: string) =>
  expect.poll(() => page.locator(selector).allTextContents(), { timeout: 30_000 });

describe.skipIf(!hasBrowser).each(['file', 'viewer'] as const)('as a %s', (medium) => {
  it("gives two runs' figures as compare does, and every view of their replies has a URL", async () => {
    const [row]: ComparisonRow[] = (await agent0.run('compare', 'large', 'small', '--json')).json;
    const page = await open(await MEDIA[medium](['large', 'small']), PHONE);
    const [low, high] = row!.ci95.map((end) => end.toFixed(1));
    await textsOf(page, '.gain').toEqual([`-27.0 points (95% interval ${low} to ${high})`]);
    await textsOf(page, '.chip').toEqual(['All 33', `A is better ${row!.flipped.worse.length}`, 'B is better 3']);
    await expectLegible(page);

    await page.getByRole('button', { name: 'A is better' }).click();
    await page.getByRole('searchbox').fill('SMALL ON 7');
    await textsOf(page, '.flip h3 a').toEqual(Array.from({ length: 10 }, (_, index) => `Task 7${index}`));
    await page.getByRole('searchbox').fill('');
    await page.getByRole('button', { name: 'Next' }).click();
    await textsOf(page, '.pager span').toEqual(['11–20 of 30']);
    await page.reload();
    await page.getByRole('link', { name: 'Task 71' }).press('Enter');
    await textsOf(page, '.flip h3 a').toEqual(['Task 71']);
    await page.reload();
    await textsOf(page, '.reply .message .passage').toEqual([
      expect.stringContaining(`${MARKUP} large on 71, try 1`),
      expect.stringContaining(`${MARKUP} small on 71, try 1`),
    ]);
    await textsOf(page, '.reply > header .badge').toEqual(['Right', 'Wrong']);
    expect([await page.title(), await page.locator('img').count()]).toEqual([
      expect.stringContaining('From large to small'),
      0,
    ]);
    if (medium === 'file') return;
    await page.getByRole('link', { name: 'Open in its run' }).last().click();
    await page.locator('#detail').getByText('small on 71').waitFor();
  });

  it('ranks more runs, and leads from each pair to its flips', async () => {
    const page = await open(await MEDIA[medium](['small', 'near', 'large', 'foreign']));
    await textsOf(page, '.ranking td:nth-child(3)').toEqual(['large', 'near', 'small']);
    await textsOf(page, '.flip h3 a').toEqual(['Task 89']);
    await page.getByText('it shares no scored task with small').waitFor();
    await expectLegible(page);
    await page.locator('.pairs tbody tr').last().getByRole('link').first().click();
    await textsOf(page, '.chip').toEqual(['All 33', 'C is better 3', 'A is better 30']);
    await page.getByLabel('The run on the right').selectOption('near');
    await page.reload();
    await textsOf(page, '.chip').toEqual(['All 32', 'C is better 3', 'B is better 29']);
  });
});

it('refuses in the viewer what compare refuses, in the same words', async () => {
  const { origin, token } = await startViewer(agent0);
  for (const ids of [
    ['large', 'foreign'],
    ['large', 'small', 'large'],
  ]) {
    const response = await fetch(origin + viewerPaths.compare(ids, { token }), {
      headers: { accept: 'application/json' },
    });
    const { error } = await response.json();
    expect([response.status, await agent0.run('compare', ...ids)]).toMatchObject([
      400,
      { code: 2, stderr: expect.stringContaining(error) },
    ]);
  }
});

async function storedRuns(...ids: string[]) {
  const store = await openStore({ AGENT0_HOME: agent0.home });
  onTestFinished(() => store.close());
  return { store, runs: await Array.fromAsync(ids, (id) => store.runs.get(id)) };
}

async function flipsBetween(first: string, second: string) {
  const { store, runs } = await storedRuns(first, second);
  const compared = await comparePair(store, runs[0]!, runs[1]!);
  return { ...compared.comparison.rows[0]!, ...(await answerFlips(store, compared, new URLSearchParams())) };
}

it("shows each run's own sample of a task that has moved, and the try that made it flip", async () => {
  const { flipped, tasks: shown } = await flipsBetween('large', 'edited');
  expect(shown.map(({ id }) => id)).toEqual(flipped.worse);
  expect(
    shown.map(({ attempts }) => attempts.map(({ transcript: { taskId, repeat, gold } }) => [taskId, repeat, gold])),
  ).toEqual([
    [
      ['5', 0, '10'],
      ['row-94', 1, '10'],
    ],
    [
      ['7', 0, '14'],
      ['row-92', 0, '15'],
    ],
  ]);
});

it("goes by the rule's verdicts where only one run has a judge", async () => {
  const { tasks: shown } = await flipsBetween('small', 'judged');
  expect(shown).toMatchObject([{ id: '9', attempts: [{ score: 100 }, { score: 0, transcript: { value: 1 } }] }]);
});

it('keeps the only flip of a close pair in a file that cannot hold all, and counts all', async () => {
  const { store, runs } = await storedRuns('small', 'near', 'large');
  const compared = await compareMany(store, runs);
  const { flips, wins } = await packFlips(store, compared, { ...FLIP_LIMITS, tasks: 4 });
  expect(flips.map(({ attempts }) => attempts[0]!.id)).toEqual(['0', '1', '60', '89']);
  expect(wins).toEqual([
    [0, 3, 3],
    [29, 0, 0],
    [30, 1, 0],
  ]);
  const small = await packFlips(store, compared, { ...FLIP_LIMITS, bytes: 10_000 });
  expect(small.flips.length).toBeGreaterThan(0);
  expect(JSON.stringify(small.samples).length).toBeLessThan(10_000);
});
