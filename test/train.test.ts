// @module-tag long
// `agent0 train` with nothing scripted: a tiny model with random weights, the real sampler, sandbox and trainer.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { shuffledRanks } from '../src/benchmarks/common/import.ts';
import { PACKAGE_ROOT } from '../src/core/process-env.ts';
import type { Sample } from '../src/engine/results/samples.ts';
import type { TrainingSummary } from '../src/jobs/train/result-types.ts';
import { pythonEnvironment } from '../src/models/local-models.ts';
import { storedInputs } from './support/checkpoint.ts';
import { Installation } from './support/installation.ts';

const python = await pythonEnvironment('--find');

const RECIPE = {
  model: 'tiny',
  // A random model seldom writes its end token, so these letters end a reply too.
  tasks: { prompt: '{question}', maxTokens: 40, stop: 'abcdefghijklmnop'.split(''), validation: 3, heldOut: 4 },
  steps: 2,
  validateEvery: 2,
  groups: 5,
  groupSize: 4,
  minibatches: 2,
  learningRate: 0.01,
  trainer: { sampler: 'builtin', microBatchSize: 16 },
};

/** The last of the fixed shuffle is a training task. */
const ROWS = [...shuffledRanks(12)].map((rank, index) => ({ question: `Task ${index}`, breaks: rank === 11 }));

const SCORER = `export function score(task, output) {
  if (task.breaks && output.length % 2 === 1) throw new Error('broken');
  return Math.min(1, output.length / 40);
}`;

describe.skipIf(!python)('training a tiny model (needs `npm run test:python` once)', () => {
  let agent0: Installation;
  let run: TrainingSummary;
  const samplesOf = async (id: string): Promise<Sample[]> => (await agent0.run('export', id, '--json')).json;
  const countOf = (sql: string) => agent0.query(`select count(*) as count from ${sql}`)[0]!.count as number;

  beforeAll(async () => {
    agent0 = new Installation({ OMP_NUM_THREADS: '1' });
    spawnSync(python!, ['-B', join(PACKAGE_ROOT, 'python/tests/tiny_model.py'), join(agent0.folder, 'tiny')]);
    const input = {
      config: agent0.write('tiny.yaml', JSON.stringify({ ...RECIPE, model: join(agent0.folder, 'tiny') })),
      dataset: agent0.writeJsonl('tasks.jsonl', ROWS),
      scorer: agent0.write('length.js', SCORER),
    };
    await agent0.run('up', '--detach');
    const start = ['workflow', 'start', '--task-queue', 'agent0', '--type', 'train', '--workflow-id', 'run'];
    await agent0.run('temporal', ...start, '--input', JSON.stringify(input));
    await vi.waitUntil(() => countOf("milestones where kind = 'step'") > 0 || agent0.storedStatus('run') === 'failed', {
      interval: 20,
      timeout: 240_000,
    });
    process.kill(agent0.stack().workerPid, 'SIGKILL');
    run = (await agent0.run('train', '--run-id', 'run', '--json')).json;
  }, 480_000);
  afterAll(() => agent0.remove());

  it('takes each step once through a kill -9, and opens the held-out tasks once', async () => {
    expect(run).toMatchObject({
      status: 'completed',
      tasks: { training: 5, validation: 3, heldOut: 4 },
      baseline: { step: 0, score: expect.any(Number) },
      final: { step: 2, score: expect.any(Number) },
      heldOutOpened: 1,
      steps: [1, 2].map((step) => ({ step, reward: expect.any(Number) })),
    });
    const { request } = await storedInputs(run.final.checkpoint!);
    expect([basename(request.parent.checkpoint!), request.continueOptimizer]).toEqual(['step-1', true]);
    expect(readdirSync(dirname(run.final.checkpoint!)).filter((name) => name.startsWith('step'))).toEqual(['step-2']);
    expect(countOf("turns where said like '%logprobs%' and run_id not like '%rollouts%'")).toBe(0);
  });

  it("rewards with the scorer's fractions, and gives an errored sample no reward", async () => {
    const samples = await samplesOf('run/rollouts-2');
    const values = samples.flatMap(({ value }) => value ?? []);
    const errored = samples.filter(({ scoreState }) => scoreState === 'errored').length;
    expect(errored).toBeGreaterThan(0);
    expect(run.steps[1]).toMatchObject({ errored, leftOut: errored });
    expect(run.steps[1]!.reward).toBeCloseTo(values.reduce((sum, value) => sum + value) / values.length, 9);
    expect((await storedInputs(run.final.checkpoint!)).rows).toHaveLength(samples.length - errored);
  });

  it('gives its greedy score again under `eval`, and exports its weights and curves', async () => {
    const { checkpoint, score, evaluationRunId } = run.final;
    const { dataset } = JSON.parse(readFileSync(join(checkpoint!, 'protocol.json'), 'utf8')).tasks;
    const flags = ['--model', `local:${checkpoint}`, '--dataset', dataset, '--scorer', 'length.js'];
    const { json } = await agent0.run('eval', ...flags, '--json');
    const repliesOf = async (id: string) => (await samplesOf(id)).map(({ response }) => response);
    expect([json.results[0].score, await repliesOf(json.runId)]).toEqual([score, await repliesOf(evaluationRunId!)]);

    for (const format of ['model', 'tensorboard']) await agent0.run('export', 'run', '--format', format, '-o', format);
    expect(JSON.parse(readFileSync(join(agent0.folder, 'model/config.json'), 'utf8')).dtype).toBe('bfloat16');
    expect(readdirSync(join(agent0.folder, 'model'))).toContain('protocol.json');
    const events = readFileSync(join(agent0.folder, 'tensorboard/policy/events.out.tfevents.000002'), 'latin1');
    for (const tag of [
      'train/reward',
      'train/entropy',
      'train/length',
      'train/kl',
      'seconds/sampling',
      'seconds/saving',
    ])
      expect(events).toContain(tag);
  }, 240_000);

  it('imitates exported trajectories, but none of a task that measures it', async () => {
    const [trained, heldOut] = [await samplesOf('run/rollouts-1'), await samplesOf('run/held-out-0')];
    const taught = { outcome: 'answered', response: 'Yes', correct: true };
    const rows = [
      { ...trained[0], ...taught },
      { ...heldOut[0], ...taught },
      { ...trained[1], correct: false },
    ];
    const flags = ['--config', 'tiny.yaml', '--dataset', 'tasks.jsonl', '--scorer', 'length.js', '--steps', '1'];
    const { json } = await agent0.run(
      'train',
      ...flags,
      '--trajectories',
      agent0.writeJsonl('taught.jsonl', rows),
      '--json',
    );
    expect(json).toMatchObject({
      status: 'completed',
      tasks: { training: 1, duplicates: 1 },
      steps: [{ reward: null }],
    });
    const { vocab } = JSON.parse(readFileSync(join(agent0.folder, 'tiny/tokenizer.json'), 'utf8')).model;
    const { tokenIds, lossMask } = (await storedInputs(json.final.checkpoint)).rows[0]!;
    const end = Object.keys(vocab).length + 1;
    expect(tokenIds.filter((_, place) => lossMask[place])).toEqual([vocab.Y, vocab.e, vocab.s, end]);
  }, 240_000);
});
