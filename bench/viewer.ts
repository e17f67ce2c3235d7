// The viewer's speed and memory on a large run, and its cost to a live one: npm run bench:viewer [-- large live]
// With KEEP_HOMES=FOLDER the large stores are made there once, and used again.
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { viewerPaths } from '../src/core/viewer-paths.ts';
import { launchBrowser } from '../test/support/browser.ts';
import { RARE_WORDS, storeLargeRun } from './support/large-run.ts';
import { cpuSeconds, processTree } from './support/process-tree.ts';
import { Home, median, record, report, runScenarios, withRig } from './support/rig.ts';
import { ROUNDS, seconds } from './support/timing.ts';

const [SMALL, LARGE, LIVE] = [20_000, 200_000, 25_000];
const RUN = 'scripted';

interface Viewer extends AsyncDisposable {
  pid: number;
  /** The path's address, with the secret. */
  urlOf(path: string): string;
}

async function startViewer(home: Home): Promise<Viewer> {
  const child = home.start('view', '--no-open', '--json');
  const [printed] = (await once(child.stdout!, 'data')) as [Buffer];
  const link = new URL((JSON.parse(String(printed)) as { url: string }).url);
  return {
    pid: processTree(child.pid!).at(-1)!,
    urlOf(path) {
      const url = new URL(path, link);
      url.searchParams.set('token', link.searchParams.get('token')!);
      return url.href;
    },
    async [Symbol.asyncDispose]() {
      if (child.kill()) await once(child, 'exit');
    },
  };
}

/** Checked at every frame, since Playwright's own waits grow to half a second. */
async function untilShown(page: Page, texts: Record<string, string>): Promise<void> {
  await page.waitForFunction(
    (all) => all.every(([selector, text]) => document.querySelector(selector)?.textContent.includes(text)),
    Object.entries(texts),
  );
}

const listOf = (samples: number): Record<string, string> => ({ '#position': `of ${samples.toLocaleString('en-US')}` });

/** The longest that another request waited while the work went on. */
async function longestWait(url: string, work: Promise<unknown>): Promise<number> {
  let [longest, isDone] = [0, false];
  void work.finally(() => (isDone = true));
  for (; !isDone; await sleep(200)) longest = Math.max(longest, await seconds(async () => (await fetch(url)).text()));
  return longest;
}

type Visit = Record<'page' | 'filter' | 'search' | 'wait' | 'link' | 'peakMiB', number>;

/** The viewer and the browser's cache are new, so this is a first visit. Each step ends when the right figures show. */
async function visit(home: Home, page: Page, tasks: number): Promise<Visit> {
  await using viewer = await startViewer(home);
  const open = async (query: Record<string, string>, texts: Record<string, string>): Promise<void> => {
    await page.goto(viewer.urlOf(viewerPaths.run(RUN, query)), { waitUntil: 'commit' });
    await untilShown(page, { '#scores': '80.0%', '#plots svg': '', ...texts });
  };
  const opening = await seconds(() => open({}, { ...listOf(tasks), '#detail': 'Scripted reply' }));
  const filter = await seconds(async () => {
    await page.locator('.chip', { hasText: /^Wrong/ }).dispatchEvent('click');
    await untilShown(page, listOf(tasks / 5));
  });
  await page.locator('.chip', { hasText: /^All/ }).click();
  await untilShown(page, listOf(tasks));
  const searching = seconds(async () => {
    await page.fill('#search', RARE_WORDS.toUpperCase());
    await untilShown(page, { '#position': `–${tasks / 10_000} of ${tasks / 10_000}` });
  });
  const wait = await longestWait(viewer.urlOf(`${viewerPaths.run(RUN)}/progress`), searching);
  const link = await seconds(() => open({ sample: String(tasks - 7) }, { '#detail': `Task ${tasks - 7}:` }));
  const peakMiB = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${viewer.pid}/status`, 'utf8'))![1]) / 1024;
  return { page: opening, filter, search: await searching, wait, link, peakMiB };
}

async function visitsTo(tasks: number): Promise<Visit[]> {
  const kept = process.env.KEEP_HOMES && join(process.env.KEEP_HOMES, String(tasks));
  if (kept) mkdirSync(kept, { recursive: true });
  const home = new Home({}, kept || undefined);
  try {
    await storeLargeRun(home, { runId: RUN, tasks, characters: 4000 });
    await using browser = await launchBrowser();
    return await Array.fromAsync({ length: ROUNDS }, async () => {
      await using page = await browser.newPage();
      return await visit(home, page, tasks);
    });
  } finally {
    if (!kept) await home.remove();
  }
}

async function large(): Promise<void> {
  const [few, many] = [await visitsTo(SMALL), await visitsTo(LARGE)];
  const steps = {
    page: "a run's page, on a first visit (target 1 s)",
    filter: 'a filter (target 0.5 s)',
    search: 'a search (target 3 s)',
    wait: "another request's longest wait during the search",
    link: 'a link to one sample',
  };
  for (const [step, name] of Object.entries(steps) as [keyof Visit, string][]) {
    const times = many.map((each) => each[step]);
    report(
      `200,000 samples of 4 kB, ${name}`,
      `${median(times).toFixed(2)} s (${times.map((time) => time.toFixed(2)).join(', ')})`,
    );
  }
  const [low, high] = [few, many].map((visits) => median(visits.map(({ peakMiB }) => peakMiB))) as [number, number];
  report(
    "the viewer's peak memory, beside that for 20,000 (target 1.5)",
    `${(high / low).toFixed(2)} times (${high.toFixed(0)}/${low.toFixed(0)} MiB)`,
  );
}

/** With no latency the run is bound by the processor, which is where a viewer costs it most. */
async function timeRun(isWatched: boolean): Promise<{ took: number; viewerCpu: number }> {
  let cost = { took: 0, viewerCpu: 0 };
  await withRig({}, async (home, endpoint) => {
    await using browser = await launchBrowser();
    const page = await browser.newPage();
    await using viewer = await startViewer(home);
    await home.json(...home.evalArgs(endpoint, LIVE, '--run-id', RUN, '--detach'));
    if (isWatched) await page.goto(viewer.urlOf(viewerPaths.run(RUN)));
    // The clock starts once the page is open, and at the same call whether or not it is.
    while ((await endpoint.stats()).requests < LIVE / 5) await sleep(100);
    const [before, first] = [cpuSeconds(viewer.pid), await endpoint.stats()];
    while ((await endpoint.stats()).requests <= LIVE) await sleep(500);
    const last = await endpoint.stats();
    const window = (last.lastRequestMs - first.lastRequestMs) / 1000;
    cost = {
      took: (window * LIVE) / (last.requests - first.requests),
      viewerCpu: (cpuSeconds(viewer.pid) - before) / window,
    };
    const { score } = (await home.untilAtRest(RUN)).results[0]!;
    if (score !== 80) record('the score', String(score), false);
  });
  return cost;
}

async function live(): Promise<void> {
  const rounds = await Array.fromAsync({ length: ROUNDS }, async (_, round) => {
    const order = round % 2 === 0 ? [false, true] : [true, false];
    const costs = await Array.fromAsync(order, timeRun);
    return { alone: costs[order.indexOf(false)]!, watched: costs[order.indexOf(true)]! };
  });
  const ratio = median(rounds.map(({ alone, watched }) => watched.took / alone.took));
  const times = rounds.map(({ alone, watched }) => `${watched.took.toFixed(1)}/${alone.took.toFixed(1)} s`).join(', ');
  report(
    '25,000 calls at no latency, with their page open (target 1.05)',
    `${ratio.toFixed(3)} times as long (${times})`,
  );
  const share = median(rounds.map(({ watched }) => watched.viewerCpu));
  report("the viewer's CPU meanwhile", `${(100 * share).toFixed(1)}% of a core`);
}

await runScenarios({ large, live }, 'Scripted replies, a real viewer and Chromium. The stores are in the page cache.');
