// The co-evolution loop with no trainer, against a scripted endpoint.
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { hasBrowser, openPage } from './support/browser.ts';
import { apiError, completion, startEndpoint } from './support/endpoint.ts';
import { bothAgents, frozenArgs, frozenRecipe, MARKUP, runFrozenCoevolution } from './support/frozen-run.ts';
import { standingInstallation } from './support/installation.ts';
import { block, F } from './support/tool-model.ts';

const agent0 = standingInstallation();
const FINISHED = {
  status: 'completed',
  weightsChanged: false,
  baseline: { score: 75, toolCallsPerSample: 1, withoutTool: { score: 75 } },
  iterations: [{ score: 75, gain: null, checkpoint: null, frontierTasks: 2, meanToolCalls: 1 }],
};

describe('a finished run', () => {
  it('keeps the tasks that split the vote, and exports them with their trajectories', async () => {
    const endpoint = await startEndpoint();
    const { code, json } = await runFrozenCoevolution(agent0, endpoint, 'done');
    expect([code, json]).toMatchObject([0, { ...FINISHED, model: 'scripted', outcomes: [] }]);
    expect(json.usage.requests).toBe(endpoint.calls.length);

    const written = readFileSync(json.trainingData, 'utf8');
    expect((await agent0.run('export', 'done')).stdout).toBe(written);
    const tasks = written
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .sort((left, right) => right.p - left.p);
    expect(tasks).toMatchObject([
      { iteration: 1, question: 'Double 101.', label: '202', p: 0.75 },
      { iteration: 1, question: `Double 102. ${MARKUP}`, label: '204', p: 0.5 },
    ]);
    expect(tasks[0].trajectories.filter(({ matchesLabel }) => !matchesLabel)).toMatchObject([{ answer: '203' }]);
    expect(tasks[0].trajectories.find(({ matchesLabel }) => matchesLabel).messages).toEqual([
      { role: 'user', content: expect.stringContaining('Double 101.') },
      { role: 'assistant', content: block('print(2 * 101 + 0)') },
      { role: 'user', content: `${F}output\n202\n${F}\n` },
      { role: 'assistant', content: 'So it is \\boxed{202}.' },
    ]);
  });

  it('says that no weights changed, and counts what became of the pool', async () => {
    expect((await agent0.run('status', 'done')).stdout).toContain('No weights changed');
    const { stdout } = await agent0.run('export', 'done', '--format', 'markdown');
    expect(stdout).toContain('No weights changed');
    expect(stdout.replaceAll(' ', '')).toContain('|1|7|6|4|1|1|2|1.00|');
  });

  it('needs neither its model nor its endpoint named again, and refuses other settings', async () => {
    const again = ['coevolve', '--config', frozenRecipe(agent0), '--run-id', 'done', '--json'];
    expect((await agent0.run(...again)).json).toMatchObject(FINISHED);
    const { code, stderr } = await agent0.run(...again, '--model', 'other', '--seed', '2');
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining('seed was 0, now 2; model was "scripted", now "other"'),
    ]);
  });

  it.skipIf(!hasBrowser)("shows a model's markup as text in its report (needs chromium on PATH)", async () => {
    const page = await openPage((await agent0.run('report', 'done', '--json')).json.file);
    expect(await page.locator('.card', { hasText: 'Frontier tasks of iteration 1' }).innerText()).toContain(MARKUP);
    expect(await page.locator('img, script').count()).toBe(0);
    expect(await page.locator('.notice').allTextContents()).toEqual([expect.stringContaining('No weights changed')]);
  });

  it('is pruned with all its batches', async () => {
    expect((await agent0.run('prune', 'done', '--json')).json.deleted).toEqual(['done']);
    for (const table of ['runs', 'replies', 'turns', 'milestones', 'tasks'])
      expect(agent0.query(`select * from ${table}`)).toEqual([]);
  });
});

it(
  'holds all batches to one budget, and goes on after a cancel without asking anything twice',
  { tags: ['long'] },
  async () => {
    const endpoint = await startEndpoint();
    agent0.write('configs/prices.yaml', 'scripted: { input: 0, output: 1000 }'); // a cent a reply
    const paused = await runFrozenCoevolution(agent0, endpoint, 'budget', '--budget-usd', '0.5');
    expect([paused.code, paused.json]).toMatchObject([
      3,
      { status: 'paused', baseline: { score: 75 }, iterations: [] },
    ]);
    expect(paused.json.reason).toContain('The budget of $0.5 is spent');
    expect(paused.json.usage.costUsd).toBeCloseTo(endpoint.calls.length / 100);
    expect(endpoint.calls.length).toBeLessThanOrEqual(50);

    expect((await agent0.run('cancel', 'budget', '--json')).json.status).toBe('cancelled');
    expect((await agent0.run('resume', 'budget', '--budget-usd', '5', '--json')).json).toMatchObject(FINISHED);
    expect(endpoint.calls.filter(({ task }) => task === 103).length).toBeLessThanOrEqual(2 * (4 + 1));
  },
);

it('pauses when its key is withdrawn or its model changes, and can accept the change', { tags: ['long'] }, async () => {
  const agents = bothAgents();
  let trouble: 'key' | 'quota' | undefined = 'key';
  const endpoint = await startEndpoint((call) => {
    const baselineIsDone = agent0.query("select * from milestones where run_id = 'changes'").length > 0;
    if (trouble === 'key' && baselineIsDone) return apiError(401, 'Scripted refusal');
    if (trouble === 'quota' && call.task === 104) return apiError(429, 'No credit', { code: 'insufficient_quota' });
    if (!trouble) call.body.model = 'scripted-v2';
    return agents(call) ?? completion(call);
  });
  expect((await agent0.run(...frozenArgs(agent0, endpoint, 'changes'), '--concurrency', '2')).json.status).toBe(
    'paused',
  );
  trouble = 'quota';
  expect((await agent0.run('resume', 'changes', '--json')).json.reason).toContain('No credit');
  trouble = undefined;
  expect((await agent0.run('resume', 'changes', '--json')).json.reason).toContain('--accept-model-change');
  expect((await agent0.run('resume', 'changes', '--accept-model-change', '--json')).json).toMatchObject({
    ...FINISHED,
    warnings: ['Replies came from a mix of 2 models: scripted, scripted-v2.'],
  });
});

it('starts from the Temporal CLI, and fails with advice when no task is in the band', async () => {
  const endpoint = await startEndpoint(bothAgents(['Double 103.']));
  const input = JSON.stringify({ config: frozenRecipe(agent0), baseUrl: endpoint.url, model: 'scripted' });
  const workflow = (...args: string[]) => agent0.run('temporal', 'workflow', ...args, '-w', 'easy', '-o', 'json');
  await workflow('start', '--task-queue', 'agent0', '--type', 'coevolve', '--input', input);
  expect((await workflow('result')).json.result).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('1 were too easy and 0 too hard'),
    outcomes: [{ name: 'collapsed-diversity' }, { name: 'empty-frontier' }],
  });
});
