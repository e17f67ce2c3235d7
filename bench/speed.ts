// The whole command beside a bare fetch loop, in one run: npm run bench [-- latency fast tail cold scale]
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  CONCURRENCY,
  type Home,
  median,
  record,
  runScenarios,
  type ScriptedEndpoint,
  TOOLS,
  withRig,
} from './support/rig.ts';

const ROUNDS = 3;

async function seconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

async function evaluate(home: Home, endpoint: ScriptedEndpoint, tasks: number, ...flags: string[]): Promise<void> {
  const { score } = (await home.json(...home.evalArgs(endpoint, tasks, ...flags))).results[0]!;
  if (score !== 80) throw new Error(`The score is ${score}`);
}

/** Each round has a new home, so it pays for importing the tasks, and the endpoint is reset so both meet the same slow replies. */
async function besideBareLoop(
  name: string,
  flags: string,
  tasks: number,
  target: number,
  { cold = false } = {},
): Promise<void> {
  const rounds: { ours: number; bare: number }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await withRig(flags, async (home, endpoint) => {
      const bareLoop = [join(TOOLS, 'bare-loop.mjs'), home.tasks(tasks), endpoint.url, String(CONCURRENCY)];
      const bare = await seconds(() => promisify(execFile)(process.execPath, bareLoop));
      await fetch(new URL('/reset', endpoint.url), { method: 'POST' });
      if (!cold) await home.json('up', '--detach');
      rounds.push({ bare, ours: await seconds(() => evaluate(home, endpoint, tasks)) });
    });
  }
  const ratio = median(rounds.map(({ ours, bare }) => ours / bare));
  const times = rounds.map(({ ours, bare }) => `${ours.toFixed(1)}/${bare.toFixed(1)} s`).join(', ');
  record(name, `${ratio.toFixed(2)} times the bare loop, target ${target} (${times})`, ratio <= target);
}

interface Cost {
  seconds: number;
  peakMiB: number;
  workerCpuSeconds: number;
  longestHistory: number;
}

/** Reads the worker's figures from /proc, so it needs Linux. */
async function costOf(tasks: number): Promise<Cost> {
  let cost: Cost | undefined;
  await withRig('', async (home, endpoint) => {
    home.tasks(tasks);
    await home.json('up', '--detach');
    const proc = (file: string): string => readFileSync(`/proc/${home.stack().workerPid}/${file}`, 'utf8');
    const cpuSeconds = (): number =>
      proc('stat')
        .split(' ')
        .slice(13, 15)
        .reduce((sum, ticks) => sum + Number(ticks) / 100, 0);
    const before = cpuSeconds();
    const took = await seconds(() => evaluate(home, endpoint, tasks));
    const workerCpuSeconds = cpuSeconds() - before;
    const workflows = await home.json<{ historyLength?: string }[]>('temporal', 'workflow', 'list');
    const longestHistory = Math.max(...workflows.map(({ historyLength }) => Number(historyLength ?? 0)));
    cost = {
      seconds: took,
      peakMiB: Number(/VmHWM:\s+(\d+)/.exec(proc('status'))![1]) / 1024,
      workerCpuSeconds,
      longestHistory,
    };
  });
  return cost!;
}

async function scale(): Promise<void> {
  const rounds: { small: Cost; large: Cost }[] = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({ small: await costOf(20_000), large: await costOf(200_000) });
  for (const [field, target] of [
    ['seconds', 12],
    ['peakMiB', 1.5],
  ] as const) {
    const growth = median(rounds.map(({ small, large }) => large[field] / small[field]));
    const figures = rounds
      .map(({ small, large }) => `${large[field].toFixed(1)}/${small[field].toFixed(1)}`)
      .join(', ');
    record(
      `20,000 to 200,000 tasks, ${field}`,
      `${growth.toFixed(2)} times, target ${target} (${figures})`,
      growth <= target,
    );
  }
  const longest = Math.max(...rounds.map(({ large }) => large.longestHistory));
  record('longest history', `${longest} events`, longest <= 10_000);
  console.log(
    `The worker's CPU a call: ${(median(rounds.map(({ large }) => large.workerCpuSeconds)) / 200).toFixed(2)} ms`,
  );
}

await runScenarios({
  latency: () => besideBareLoop('2,000 tasks at 200 ms', '--latency-ms 200', 2000, 1.3),
  fast: () => besideBareLoop('20,000 tasks at no latency', '', 20_000, 2),
  tail: () =>
    besideBareLoop(
      '2,000 tasks at 200 ms, 2% of them 20 times as long',
      '--latency-ms 200 --long-tail 0.02:20',
      2000,
      1.3,
    ),
  cold: () => besideBareLoop('2,000 tasks at 200 ms, from a cold stack', '--latency-ms 200', 2000, 2, { cold: true }),
  scale,
});
