import { once } from 'node:events';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from './browser.ts';
import type { Installation } from './installation.ts';

/** Runs `agent0 view` until the test ends, and returns once it has printed its link. */
export async function startViewer(agent0: Installation, flags = ['--no-open'], env: Record<string, string> = {}) {
  const command = agent0.start(['view', '--json', ...flags], env);
  const stop = () => (command.child.kill('SIGINT'), command.done);
  onTestFinished(() => stop().then(() => {}));
  await Promise.race([once(command.child.stdout, 'data'), command.done]);
  const { stdout, stderr } = command.output;
  if (!stdout) throw new Error(stderr);
  const url = new URL(JSON.parse(stdout).url);
  return { ...command, stop, url: url.href, origin: url.origin, token: url.searchParams.get('token')! };
}

/** One browser for all tests of a file. Each page has cookies of its own, and fails its test by any error or outside request. */
export function sharedBrowser() {
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());
  return async (url: string, options?: BrowserContextOptions) => {
    const context = await (await (browser ??= launchBrowser())).newContext(options);
    context.setDefaultTimeout(90_000);
    const problems: string[] = [];
    context.on('weberror', (error) => problems.push(error.error().message));
    context.on('dialog', (dialog) => (problems.push(dialog.message()), dialog.dismiss()));
    context.on('console', (line) => /Content.Security.Policy/.test(line.text()) && problems.push(line.text()));
    await context.route(
      ({ protocol, hostname }) => protocol !== 'file:' && !['127.0.0.1', 'localhost'].includes(hostname),
      (route) => (problems.push(route.request().url()), route.abort()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(problems).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    return page;
  };
}
