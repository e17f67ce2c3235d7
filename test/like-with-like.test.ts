// Runs that an earlier release scored, against today's. The runs are scripted, and written straight into a real store.
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { compareRuns } from '../src/engine/compare/compare.ts';
import { settleGate } from '../src/engine/gate/gate.ts';
import { requireBaseline } from '../src/engine/gate/resolve.ts';
import { summarize } from '../src/engine/results/summary.ts';
import { trendOf } from '../src/engine/schedules/trend.ts';
import { measurementsOf } from '../src/jobs/coevolve/measure.ts';
import { describeGate } from '../src/reports/gate-phrases.ts';
import { GRADER_VERSION } from '../src/scorers/math/grade.ts';
import type { Schedule } from '../src/store/schedules.ts';
import { openStore } from '../src/store/store.ts';
import { scratch } from './support/scratch.ts';
import { doublings, type Episode, type ScriptedBenchmark, storeRun } from './support/stored-run.ts';

const judge = { model: 'arbiter', endpoint: null, scope: 'undecided' } as const;
const RIGHT = (answer: string): Episode => ({ content: `\\boxed{${answer}}` });
const WRONG = (): Episode => ({ content: '\\boxed{-1}' });
const UNDECIDED = (): Episode => ({ content: 'It is as I said.' });

type Reply = (answer: string) => Episode;

/** As an earlier grader scored it, rightly or not. */
const earlier =
  (reply: Reply, correct: 0 | 1): Reply =>
  (answer) => ({ ...reply(answer), rule: { grader: '0', value: correct, kind: 1 } });

/** 100 tasks, of which the first `count` get one kind of reply and the rest another. */
const mixOf = (count: number, first: Reply, rest: Reply): ScriptedBenchmark => ({
  tasks: doublings(100),
  reply: ({ id, answer }) => (Number(id) < count ? first : rest)(answer),
});

async function homeWith(runs: Record<string, ScriptedBenchmark>, settings = {}) {
  const home = scratch().folder;
  for (const [id, benchmark] of Object.entries(runs)) await storeRun(home, id, [benchmark], settings);
  const store = await openStore({ AGENT0_HOME: home });
  onTestFinished(() => store.close());
  const gateOf = async (id: string, baseline: string) => {
    const run = await store.runs.get(id);
    await settleGate(store, { ...run, limits: { ...run.limits, baseline } });
    return (await store.runs.get(id)).gate!;
  };
  return { home, store, gateOf };
}

describe('a baseline of an earlier grader', () => {
  it('does not mask a regression by having read right answers as wrong, and keeps its own score', async () => {
    const { store, gateOf } = await homeWith({
      old: mixOf(40, earlier(RIGHT, 0), earlier(RIGHT, 1)),
      new: mixOf(40, WRONG, RIGHT),
    });
    const gate = await gateOf('new', 'old');
    expect(gate).toMatchObject({ regressed: true, comparisons: [{ difference: -40 }] });
    expect(describeGate(gate)).toContain(`scored by grader 0. Its replies are compared as grader ${GRADER_VERSION}`);
    expect(await summarize(store, await store.runs.get('old'))).toMatchObject({
      grader: '0',
      revision: 0,
      results: [{ score: 60 }],
    });
  });

  it('does not trip the gate by having read wrong answers as right, for several gates at once', async () => {
    const same = mixOf(40, WRONG, RIGHT);
    const { gateOf } = await homeWith({ old: mixOf(40, earlier(WRONG, 1), earlier(RIGHT, 1)), a: same, b: same });
    const unchanged = { regressed: false, comparisons: [{ difference: 0 }] };
    expect(await Promise.all([gateOf('a', 'old'), gateOf('b', 'old')])).toMatchObject([unchanged, unchanged]);
  });

  it.each([
    ['passes if it would with all of them right', 2, 2, { regressed: false }, false],
    ['trips if it would with all of them wrong', 10, 50, { regressed: true }, false],
    ['is undecided if they could turn it', 40, 40, { regressed: false }, true],
    ['is undecided if they are all of its answers', 100, 100, { regressed: false }, true],
  ])('with answers that its judge never saw, %s', async (_, unseen, wrongNow, expected, isUndecided) => {
    const { store, gateOf } = await homeWith(
      { old: mixOf(unseen, earlier(UNDECIDED, 0), earlier(RIGHT, 1)), new: mixOf(wrongNow, WRONG, RIGHT) },
      { judge },
    );
    const gate = await gateOf('new', 'old');
    expect(gate).toMatchObject(expected);
    expect(gate.unchecked?.includes('agent0 rescore') ?? false).toBe(isUndecided);
    expect((await store.runs.get('old')).status).toBe('completed');
  });

  it("is set against a resumed co-evolution's later executors as today reads it", async () => {
    const old = mixOf(40, earlier(RIGHT, 0), earlier(RIGHT, 1));
    const [first, later] = ['co/baseline/evaluation', 'co/iteration-1/evaluation'];
    const { home, store } = await homeWith({
      [first]: old,
      'co/baseline/without-tool': old,
      [later]: mixOf(20, WRONG, RIGHT),
    });
    new DatabaseSync(join(home, 'store.db')).exec(
      "update runs set parent = 'co', stage = iif(id like '%tool', 'without-tool', 'evaluation')",
    );
    const recorded = {
      baseline: { evaluationRunId: first, score: 60, greedy: null, withoutTool: { score: 60 } },
      iteration: { iteration: 1, evaluationRunId: later, score: 80, greedy: null, gain: { difference: 20 } },
    };
    await store.stageResults.save('baseline', { runId: 'co', iteration: 0 }, recorded.baseline);
    await store.stageResults.save('iteration', { runId: 'co', iteration: 1 }, recorded.iteration);
    expect(await measurementsOf(store, 'co')).toMatchObject({
      baseline: { score: 100, withoutTool: { score: 100 } },
      iterations: [{ score: 80, gain: { difference: -20 } }],
    });
  });

  it('is drawn in a trend as today reads it', async () => {
    const { home, store } = await homeWith({
      old: mixOf(40, earlier(RIGHT, 0), earlier(RIGHT, 1)),
      new: mixOf(0, WRONG, RIGHT),
    });
    new DatabaseSync(join(home, 'store.db')).exec("update runs set schedule = 'nightly'");
    const schedule = { ...(await store.runs.get('new')), name: 'nightly', createdAt: 0, baseline: null };
    expect((await trendOf(store, schedule as unknown as Schedule)).nights).toMatchObject([
      { runId: 'old', regradedFrom: '0', revision: 0, results: [{ score: 100 }] },
      { runId: 'new', regradedFrom: null, results: [{ score: 100 }] },
    ]);
  });
});

describe('a baseline that read the same file in another way', () => {
  const reworded = (count: number): ScriptedBenchmark => ({
    ...mixOf(count, WRONG, RIGHT),
    fileSha256: 'one file',
    tasks: doublings(100).map((task, index) => (index < count ? { ...task, question: ` ${task.question}` } : task)),
  });

  it('gates on the tasks whose prompt is the same', async () => {
    const { store, gateOf } = await homeWith({ old: reworded(0), new: reworded(10) });
    await requireBaseline(store, 'old', (await store.runs.get('new')).settings);
    const gate = await gateOf('new', 'old');
    expect(gate).toMatchObject({ regressed: false, comparisons: [{ difference: 0 }] });
    expect(describeGate(gate)).toContain('only 90 tasks are scored in both runs');
  });

  it('is refused if most prompts changed, and leaves a gate that was set earlier undecided', async () => {
    const { store, gateOf } = await homeWith({ old: reworded(0), new: reworded(80) });
    const remedy = /only 20 of 100 tasks.*Make a new baseline/;
    await expect(requireBaseline(store, 'old', (await store.runs.get('new')).settings)).rejects.toThrow(remedy);
    expect(describeGate(await gateOf('new', 'old'))).toMatch(/^The gate could not be decided[^]*Make a new baseline/);
  });
});

it("compares a judged run with an unjudged one on the rule's verdicts, and says so", async () => {
  const accepted: Reply = () => ({ ...UNDECIDED(), rule: { kind: 0 }, judge: 1 });
  const { home, store } = await homeWith({ plain: mixOf(50, UNDECIDED, RIGHT) });
  await storeRun(home, 'judged', [mixOf(50, accepted, RIGHT)], { judge });
  const { rows, notes } = await compareRuns(store, await store.runs.get('plain'), await store.runs.get('judged'));
  expect(rows).toMatchObject([{ scorer: 'rule', difference: 0, scores: { first: 50, second: 50 } }]);
  expect(notes.join()).toContain("on the rule's verdicts alone, since one run has no judge");
});

it.each([
  ['judged', { judge }],
  ['unjudged', {}],
])('refuses to gate without a judge on a mostly undecided, %s baseline', async (_, settings) => {
  const accepted: Reply = () => ({ ...UNDECIDED(), rule: { kind: 0 }, judge: 1 });
  const { home, store, gateOf } = await homeWith(
    { half: mixOf(50, accepted, RIGHT), less: mixOf(49, accepted, RIGHT) },
    settings,
  );
  await storeRun(home, 'new', [mixOf(50, WRONG, RIGHT)]);
  const run = await store.runs.get('new');
  const why = 'the scorer could not decide 50 of the 100 answers of run half';
  await expect(requireBaseline(store, 'half', run.settings)).rejects.toThrow(new RegExp(`${why}.*--judge`));
  expect((await gateOf('new', 'half')).unchecked).toContain(why);
  expect((await compareRuns(store, await store.runs.get('half'), run)).notes.join()).toContain(why);
  await expect(requireBaseline(store, 'less', run.settings)).resolves.toBeUndefined();
});

it('pairs tasks that share a question by their own workspaces', async () => {
  const from = (first: number): ScriptedBenchmark => ({
    tasks: [0, 1, 2, 3].map((n) => ({
      id: `${first + n}`,
      question: 'Copy it.',
      answer: '1',
      folders: { workspace: `${first + n}` },
    })),
    reply: ({ id }) => (Number(id) < 3 ? RIGHT('1') : WRONG()),
  });
  const { store } = await homeWith({ a: from(0), b: from(2) });
  const { rows } = await compareRuns(store, await store.runs.get('a'), await store.runs.get('b'));
  expect(rows).toMatchObject([{ pairedTasks: 2, difference: 0 }]);
});

it('lets a baseline of the mock gate the mock, and no real model', async () => {
  const { home, store } = await homeWith({ real: mixOf(50, WRONG, RIGHT) });
  await storeRun(home, 'scripted', [mixOf(50, WRONG, RIGHT)], { model: 'mock', endpoint: null });
  const gate = async (id: string) => requireBaseline(store, 'scripted', (await store.runs.get(id)).settings);
  await expect(gate('real')).rejects.toThrow('made with the mock');
  await expect(gate('scripted')).resolves.toBeUndefined();
});
