// @module-tag long
// Training in environments. A tiny model first learns, by imitation, to write one of a few blocks and then to finish.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { shuffledRanks } from '../src/benchmarks/common/import.ts';
import { PACKAGE_ROOT } from '../src/core/process-env.ts';
import type { Sample } from '../src/engine/results/samples.ts';
import type { TrainingSummary } from '../src/jobs/train/result-types.ts';
import { pythonEnvironment } from '../src/models/local-models.ts';
import { storedInputs } from './support/checkpoint.ts';
import { counterRow, startGymServer } from './support/gym-server.ts';
import { Installation } from './support/installation.ts';

const python = await pythonEnvironment('--find');

const [ADDS_ONE, ADDS_TWO, WRITES_FILE] = ['add(amount=1)', 'add(amount=2)', 'open("n","w")'];

const RECIPE = {
  // So small a model could not read a prompt, so it is shown none.
  format: { chatTemplate: '{% if messages %}>{% endif %}' },
  tasks: { maxTokens: 48, maxToolCalls: 1, validation: 2, heldOut: 2 },
  steps: 1,
  groups: 2,
  groupSize: 8,
  minibatches: 1,
  klWeight: 0,
  learningRate: 1e-4,
  trainer: { sampler: 'builtin', microBatchSize: 16 },
};

const SHOP = {
  tools: ['shell', { name: 'add', description: 'Adds.', command: 'cat > added' }],
  test: 'test -f n || grep -q 1 added',
};

const ROWS = Array.from({ length: 6 }, (_, index) => ({ question: `Task ${index}` }));

describe.skipIf(!python)('training in an environment (needs `npm run test:python` once)', () => {
  let agent0: Installation;
  let taught: string;
  const samplesOf = async (id: string): Promise<Sample[]> => (await agent0.run('export', id, '--json')).json;
  const blockOf = ({ turns }: Sample) => /python\n(.*)\n/.exec(turns![0]!.text)?.[1];
  const train = async (runId: string, ...flags: string[]): Promise<TrainingSummary> =>
    (await agent0.run('train', '--run-id', runId, '--config', 'tiny.yaml', '--model', taught, '--json', ...flags)).json;

  beforeAll(async () => {
    agent0 = new Installation({ OMP_NUM_THREADS: '1' });
    spawnSync(python!, ['-B', join(PACKAGE_ROOT, 'python/tests/tiny_model.py'), join(agent0.folder, 'tiny')]);
    agent0.write('tiny.yaml', JSON.stringify(RECIPE));
    agent0.write('shop/environment.yaml', JSON.stringify(SHOP));
    agent0.writeJsonl('shop/tasks.jsonl', ROWS);
    const trajectories = [ADDS_ONE, ADDS_TWO, WRITES_FILE].flatMap((code) =>
      ['The command printed nothing.', '{"count":1}', '{"count":2}'].map((output) => ({
        messages: ['Go', `\`\`\`python\n${code}\n\`\`\``, `\`\`\`output\n${output}\n\`\`\`\n`, 'Done'].map(
          (content, index) => ({ role: index % 2 ? 'assistant' : 'user', content }),
        ),
      })),
    );
    const imitation = { extends: 'tiny.yaml', groups: 1, groupSize: 9, epochs: 64, steps: 3, learningRate: 0.01 };
    const flags = ['--environment', './shop', '--trajectories', agent0.writeJsonl('taught.jsonl', trajectories)];
    const config = agent0.write('imitate.yaml', JSON.stringify(imitation));
    await agent0.run('up', '--detach');
    const { json } = await agent0.run('train', '--config', config, '--model', 'tiny', '--json', ...flags);
    taught = json.final.checkpoint;
  }, 480_000);
  afterAll(() => agent0.remove());

  it("rewards by a workspace's test what its programs and its own tools did, and `eval` asks alike", async () => {
    const run = await train('shop', '--environment', './shop');
    const samples = (await samplesOf('shop/rollouts-1')).filter(({ response }) => response === 'Done');
    const valuesOf = (code: string) =>
      new Set(samples.filter((each) => blockOf(each) === code).map(({ value }) => value));
    expect([ADDS_ONE, ADDS_TWO, WRITES_FILE].map(valuesOf)).toEqual([1, 0, 1].map((value) => new Set([value])));
    expect(run).toMatchObject({ status: 'completed', final: { step: 1 } });
    expect((await storedInputs(run.final.checkpoint!)).rows.length).toBeGreaterThan(0);

    const { dataset } = JSON.parse(readFileSync(join(run.final.checkpoint!, 'protocol.json'), 'utf8')).tasks;
    const evaluate = async (...tasks: string[]) =>
      (await agent0.run('eval', '--model', `local:${run.final.checkpoint}`, '--json', ...tasks)).json;
    const again = await evaluate('--dataset', dataset);
    const turnsOf = async (id: string) => (await samplesOf(id)).map(({ turns }) => turns);
    expect([again.results[0].score, await turnsOf(again.runId)]).toEqual([
      run.final.score,
      await turnsOf(run.final.evaluationRunId!),
    ]);
    expect((await evaluate('--environment', './shop', '--dry-run')).warnings).toContainEqual(
      expect.stringContaining('trained on 2 of these 6 tasks'),
    );
  }, 240_000);

  it('shows a held-out score as partial if the scorer fails on one of its tasks', async () => {
    const rows = ROWS.map((row, index) => ({ ...row, breaks: shuffledRanks(ROWS.length)[index] === 0 }));
    const scorer = 'export const score = (task, output) => (task.breaks ? null : output === "Done");';
    const flags = ['--dataset', agent0.writeJsonl('plain.jsonl', rows), '--scorer', agent0.write('one.js', scorer)];
    expect(await train('partial', ...flags, '--agent', 'python', '--reward', 'random')).toMatchObject({
      status: 'incomplete',
      baseline: { score: expect.any(Number), errored: 50 },
      final: { score: expect.any(Number), errored: 50, checkpoint: expect.any(String) },
    });
  }, 240_000);

  it('refuses a test that cannot run, before any sample', async () => {
    agent0.write('broken/environment.yaml', 'test: no-such-program');
    agent0.writeJsonl('broken/tasks.jsonl', ROWS);
    const { code, stderr } = await agent0.run(
      'train',
      '--config',
      'tiny.yaml',
      '--model',
      taught,
      '--environment',
      './broken',
    );
    expect([code, stderr]).toEqual([2, expect.stringContaining('The test of broken cannot run')]);
  }, 240_000);

  it("takes a resources server's reward, and goes on without the samples that it cannot verify", async () => {
    const gym = await startGymServer(({ route, text }) => {
      const isMasked = route === 'verify' && text.includes('open(');
      return isMasked && gym.received.filter((each) => each.route === 'verify').length > 2
        ? { body: { mask_sample: true } }
        : undefined;
    });
    agent0.write('counter/environment.yaml', `server: ${gym.url}`);
    const rows = ROWS.map(({ question }) => {
      const row = counterRow(0, 1);
      row.responses_create_params.input[0]!.content = question;
      return row;
    });
    agent0.writeJsonl('counter/tasks.jsonl', rows);
    const run = await train('gym', '--environment', './counter', '--retry-for', '1s');
    const samples = await samplesOf('gym/rollouts-1');
    const errored = samples.filter(({ outcome }) => outcome === 'errored').length;
    expect(errored).toBeGreaterThan(0);
    expect(run.steps).toMatchObject([{ errored, leftOut: errored, loss: expect.any(Number) }]);
    const done = samples.filter(({ response }) => response === 'Done');
    expect(done.length).toBeGreaterThan(0);
    expect(done.map(({ value }) => value)).toEqual(done.map((each) => (blockOf(each) === ADDS_ONE ? 1 : 0.25)));
  }, 240_000);
});
