// @module-tag long
// The whole co-evolution loop with nothing scripted: a toy model, the real sampler, sandbox and trainer.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { heldOutTasks } from '../src/jobs/coevolve/miniature/tasks.ts';
import type { CoevolutionSummary } from '../src/jobs/coevolve/result-types.ts';
import { pythonEnvironment } from '../src/models/local-models.ts';
import { hasBrowser, openPage } from './support/browser.ts';
import { storedInputs } from './support/checkpoint.ts';
import { Installation } from './support/installation.ts';
import { SHORT_MINIATURE } from './support/short-miniature.ts';

const python = await pythonEnvironment('--find');

describe.skipIf(!python)('a short miniature (needs `npm run test:python` once)', () => {
  let agent0: Installation;
  let run: CoevolutionSummary;
  const checkpoint = (name = '') => join(dirname(run.iterations[0]!.checkpoint!), name);
  const readJson = (file: string) => JSON.parse(readFileSync(file, 'utf8'));

  beforeAll(async () => {
    agent0 = new Installation({ OMP_NUM_THREADS: '1' });
    const recipe = agent0.write('short.yaml', JSON.stringify(SHORT_MINIATURE));
    await agent0.run('coevolve', '--config', recipe, '--iterations', '1', '--run-id', 'short');
    const more = ['--iterations', '2', '--micro-batch-size', '48'];
    run = (await agent0.run('coevolve', '--run-id', 'short', ...more, '--json')).json;
  }, 480_000);
  afterAll(() => agent0.remove());

  it('learns from its own votes, and names the best checkpoint', () => {
    expect(run).toMatchObject({ status: 'completed', toy: true, weightsChanged: true });
    expect(run.baseline!.withoutTool.score).toBeLessThan(run.baseline!.score!);
    expect(run.iterations[1]!.gain!.ci95[0]).toBeGreaterThan(0);
    const best = run.iterations.find(({ score }) => score === Math.max(...run.iterations.map((each) => each.score!)))!;
    expect(run.best).toEqual({ iteration: best.iteration, checkpoint: best.checkpoint });
    expect(run.outcomes.map(({ name }) => name)).not.toContain('sampler-mismatch');
  });

  it('goes on from a completed run on other machine settings, and says that it was extended', async () => {
    const sizes = ['executor-1-step-2', 'executor-2-step-2'].map((name) => storedInputs(checkpoint(name)));
    expect((await Promise.all(sizes)).map((inputs) => inputs!.request.microBatchSize)).toEqual([64, 48]);
    expect(run.warnings).toContainEqual(expect.stringContaining('grew from 1 to 2 iterations'));
  });

  it('shows each level, and writes each step for TensorBoard', () => {
    const { byLevel, results } = run.iterations[1]!;
    expect(byLevel!.map(({ name }) => name)).toEqual(['1', '2', '3']);
    expect(byLevel!.reduce((sum, { correct }) => sum + correct, 0)).toBe(results[0]!.correct);
    expect(readdirSync(checkpoint('tensorboard/executor'))).toHaveLength(4);
  });

  it('is asked by `eval` as it was trained, and gives the same score', async () => {
    const { checkpoint: folder, score, evaluationRunId } = run.iterations[1]!;
    const rows = (await agent0.run('export', evaluationRunId, '--json')).json;
    const asked = new Set(rows.map(({ taskId }) => taskId));
    const tasks = agent0.write(
      'toy.json',
      JSON.stringify(
        heldOutTasks()
          .filter(({ id }) => asked.has(id))
          .map(({ id, question, answer }) => ({ id, question, answer })),
      ),
    );
    const sampling = ['--temperature', '1', '--seed', '100'];
    const { json } = await agent0.run('eval', '--model', `local:${folder}`, '--dataset', tasks, ...sampling, '--json');
    expect(json.results[0]).toMatchObject({ score, samples: 100, tool: run.results[0]!.tool });
  });

  it("keeps each agent's last checkpoint of each iteration, which is the next one's reference", async () => {
    expect(readdirSync(checkpoint()).filter((name) => name.includes('step'))).toEqual([
      'curriculum-1-step-1',
      'curriculum-2-step-1',
      'executor-1-step-2',
      'executor-2-step-2',
    ]);
    const lineage = async (name: string) => {
      const { parent, reference, continueOptimizer } = (await storedInputs(checkpoint(name)))!.request;
      return [...[parent, reference!].map((policy) => basename(policy.checkpoint ?? policy.base)), continueOptimizer];
    };
    expect(await lineage('curriculum-1-step-1')).toEqual(['warmed-up', 'warmed-up', false]);
    expect(await lineage('curriculum-2-step-1')).toEqual(['curriculum-1-step-1', 'curriculum-1-step-1', false]);
    expect(await lineage('executor-2-step-2')).toEqual(['executor-2-step-1', 'executor-1-step-2', true]);
  });

  it('trains on the ids that were sampled, with the prompt and each output masked', async () => {
    const folder = checkpoint('executor-2-step-2');
    expect(readJson(join(folder, 'step.json')).result.mismatch.ratio).toBeCloseTo(1, 3);
    const { vocab } = readJson(join(folder, 'tokenizer.json')).model;
    const pieces = new Map(Object.entries(vocab).map(([piece, id]) => [id, piece]));
    const masked = (await storedInputs(folder))!.rows.map(({ tokenIds, lossMask }) =>
      tokenIds.flatMap((id, place) => (lossMask[place] ? [] : pieces.get(id)!)).join(''),
    );
    // The rest hold a traceback, or made no call.
    const promptAndOutputs = /^Work modulo 100.*\n\nStart with .*\?(\n\d+\n```\n)+$/;
    expect(masked.filter((text) => promptAndOutputs.test(text)).length).toBeGreaterThan(masked.length / 2);
  });

  it('is compared by its last executor, and promoted as a toy task with no path', async () => {
    const [row] = (await agent0.run('compare', 'short/baseline/evaluation', 'short', '--json')).json;
    expect(row.difference).toBe(run.iterations[1]!.gain!.difference);
    const { summary, manifest, index } = (await agent0.run('promote', 'short', '--json')).json;
    const texts = [summary, index, manifest, join(dirname(summary), 'summary.json')].map((file) =>
      readFileSync(file, 'utf8'),
    );
    for (const text of texts.slice(0, 2)) expect(text).toContain('toy task');
    for (const text of texts) expect(text).not.toContain(basename(agent0.folder));
  });

  it.skipIf(!hasBrowser)('plots its scores and its training (needs chromium on PATH)', async () => {
    const page = await openPage((await agent0.run('report', 'short', '--json')).json.file);
    const marks = (title: string, shape: string) =>
      page.locator('.card', { hasText: title }).locator(`svg ${shape}`).count();
    expect(await marks('Held-out score', 'circle')).toBe(4);
    expect(await marks("first executor's pass rate", 'circle')).toBe(2);
    expect(await marks('spread of votes', 'rect')).toBe(2 * 11);
    for (const title of ['Mean reward', 'tool calls an attempt', 'Clipped tokens', 'KL to'])
      expect(await marks(title, 'circle'), title).toBe(6);
    expect(await page.locator('.card', { hasText: 'Frontier tasks of iteration 2' }).innerText()).toContain(
      'Start with',
    );
  });
});
