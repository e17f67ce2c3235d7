// What each view shows of a run. The runs are scripted, and written straight into a real store.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import type { RunSettings } from '../src/core/types/settings.ts';
import { analyze } from '../src/engine/results/analysis.ts';
import { readSamples } from '../src/engine/results/samples.ts';
import { summarize } from '../src/engine/results/summary.ts';
import { manifestOf } from '../src/engine/runs/manifest.ts';
import { writePromotion } from '../src/jobs/promote.ts';
import { asCsv } from '../src/reports/export.ts';
import { formatLiveFrame } from '../src/reports/live.ts';
import { markdownSummary } from '../src/reports/markdown.ts';
import { writeWorkDir } from '../src/reports/opencompass-work-dir.ts';
import { evaluationPage } from '../src/reports/pages/evaluation/evaluation-page.tsx';
import { renderFile } from '../src/reports/pages/file.tsx';
import { trendPage } from '../src/reports/pages/schedules/trend-page.tsx';
import { formatAnalysis, formatRuns } from '../src/reports/terminal.ts';
import type { Schedule } from '../src/store/schedules.ts';
import { openStore, type Store } from '../src/store/store.ts';
import { scratch } from './support/scratch.ts';
import { doublings, rightWhen, type ScriptedBenchmark, storeRun } from './support/stored-run.ts';

async function viewsOf(
  benchmark: ScriptedBenchmark,
  settings: Partial<RunSettings> = {},
  { prepare, unconfirmedUsd = 0 }: { prepare?: (store: Store) => Promise<void>; unconfirmedUsd?: number } = {},
) {
  const home = scratch().folder;
  await storeRun(home, 'run', [benchmark], settings);
  const store = await openStore({ AGENT0_HOME: home });
  onTestFinished(() => store.close());
  await prepare?.(store);
  const run = await store.runs.get('run');
  const summary = await summarize(store, run);
  const analysis = await analyze(store, run, { ...summary, usage: { ...summary.usage, unconfirmedUsd } });
  const manifest = await manifestOf(store, run);
  const promoted = { results: analysis, markdown: markdownSummary, manifest, note: null };
  const now = { at: 0, saved: 0, completionTokens: 0, costUsd: 1 };
  const schedule = { name: 'nightly', cron: '', timeZone: '', settings: run.settings, limits: run.limits } as Schedule;
  const summaries = join(await writeWorkDir(store, run, join(home, 'work')), 'summary');
  const body = (page: string) => page.slice(page.indexOf('<body')).replace(/<script[^]*?<\/script>/g, '');
  const night = { ...analysis, modelChange: null, regradedFrom: null, comparedWith: null };
  return {
    analysis,
    samples: await Array.fromAsync(readSamples(store, run)),
    csv: (await Array.fromAsync(asCsv(readSamples(store, run)))).join(''),
    workDir: readFileSync(
      join(
        summaries,
        readdirSync(summaries).find((name) => name.endsWith('.csv'))!,
      ),
      'utf8',
    ),
    index: readFileSync((await writePromotion(join(home, 'reports'), promoted, {})).index, 'utf8'),
    views: {
      status: formatAnalysis(analysis),
      markdown: markdownSummary(analysis, manifest).replaceAll('\\', ''),
      report: body(renderFile(await evaluationPage(store, run, analysis, { medium: 'file' }))),
      runs: formatRuns([analysis]),
      watch: formatLiveFrame({ summary: analysis, earlier: now, now, waitingFor: null, budgetUsd: null }),
      trend: body(renderFile(trendPage(schedule, { nights: [night], runs: 1, baseline: null }))),
    },
  };
}

const tasks = doublings(8, (index) => ({ subject: index < 4 ? 'small' : 'large' }));

it('gives the judged score in every view, average, curve, breakdown and export', async () => {
  // The rule accepts a quarter, and the judge half besides.
  const reply: ScriptedBenchmark['reply'] = ({ id, answer }) =>
    Number(id) % 4 === 0
      ? { content: `\\boxed{${answer}}` }
      : { content: '\\boxed{x}', rule: { kind: 0 }, judge: Number(id) % 4 < 3 ? 1 : 0 };
  const { analysis, views, index, samples, workDir } = await viewsOf(
    { tasks, repeats: 2, reply },
    { judge: { model: 'arbiter', endpoint: null, scope: 'undecided' }, averages: { all: ['doubling'] } },
  );
  const judged = [{ score: 75 }, { score: 75 }];
  expect(analysis).toMatchObject({
    averages: [{ score: 75 }],
    results: [{ score: 75, rule: { score: 25 }, passAtK: judged, majorityAtK: judged, bySubject: judged }],
  });
  for (const [name, text] of Object.entries({ ...views, index })) expect(/\d+\.\d%/.exec(text)![0], name).toBe('75.0%');
  expect(views.status).toContain('rule alone: 25.0%');
  expect(samples.filter(({ correct }) => correct)).toHaveLength(12);
  expect(samples.filter(({ ruleCorrect }) => ruleCorrect)).toHaveLength(4);
  expect(workDir).toContain(',75.00');
});

it('shows no score, pass@k, breakdown or verdict where there is nothing to score', async () => {
  const reply: ScriptedBenchmark['reply'] = (_, repeat) => ({
    outcome: repeat === 3 ? 'refused' : 'answered',
    rule: { value: 0, kind: repeat === 3 ? 1 : 0 },
  });
  const { analysis, views, index, samples, workDir } = await viewsOf({ tasks, repeats: 4, rubric: 'Be kind.', reply });
  const [result] = analysis.results;
  expect(result).toMatchObject({ score: null, scorer: null, samples: 32, missing: 0, refused: 8, bySubject: [] });
  expect([result!.passAtK, result!.passAllK, result!.majorityAtK]).toEqual([undefined, undefined, undefined]);
  for (const [name, text] of Object.entries({ ...views, index }))
    expect(text, name).not.toMatch(/\d\.\d%|pass@|\d right|by length/);
  expect(views.status).toContain('doubling: not scored');
  expect(new Set(samples.map(({ correct }) => correct))).toEqual(new Set([null]));
  expect(workDir).toMatch(/,-\n$/);
});

it("sets a benchmark's official figure beside the headline", async () => {
  const prepare = async (store: Store) => {
    const row = {
      runId: 'run',
      benchmark: 'doubling',
      repeat: 0,
      revision: 0,
      grader: '1',
      outcome: 'answered',
    } as const;
    await store.episodes.saveScores(
      tasks.map((_, task) => ({
        ...row,
        task,
        scorer: 'official',
        kind: 1,
        value: Number(task < 4),
        extracted: '',
        reason: '',
      })),
    );
  };
  const { analysis, views, csv } = await viewsOf({ tasks, reply: rightWhen((index) => index < 6) }, {}, { prepare });
  expect(analysis.results).toMatchObject([
    { score: 75, official: { score: 50, samples: 8, correct: 4, disagreements: 2 } },
  ]);
  for (const text of [views.status, views.markdown, views.report])
    expect(text).toMatch(/official rule\W+50\.0%.*differ on 2/);
  expect(csv).toContain('officialCorrect');
});

it.each([
  ['smol.gguf', 'gpt-4o (served by smol.gguf)'],
  ['gpt-4o-2024-08-06', undefined],
])('names the served model %s only if it is another one, and shows unconfirmed cost', async (model, label) => {
  const prepare = (store: Store) => store.notes.addServed('run', 'model', { model, provider: null, fingerprint: null });
  const { views, index } = await viewsOf(
    { tasks, reply: rightWhen(() => true) },
    { model: 'gpt-4o' },
    { prepare, unconfirmedUsd: 2.5 },
  );
  for (const [name, text] of Object.entries({ ...views, index }))
    expect(/gpt-4o \(served by [^)]*\)/.exec(text)?.[0], name).toBe(label);
  for (const [name, text] of Object.entries(views)) expect(text, name).toContain('up to $2.50 unconfirmed');
});
