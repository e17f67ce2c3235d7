// @module-tag long
// What Temporal's web UI shows of runs and schedules, with a scripted model.
import { expect, it } from 'vitest';
import { viewerUrl } from '../src/core/viewer-address.ts';
import { apiError, completion, startEndpoint } from './support/endpoint.ts';
import { standingInstallation } from './support/installation.ts';
import { connectTemporal } from './support/temporal.ts';
import { startWebhook } from './support/webhook.ts';

const agent0 = standingInstallation();
const viewer = (path: string) => viewerUrl(agent0.env) + path;
const SETTINGS = { model: 'scripted', benchmarks: [{ name: 'tasks', tasks: 8, maxTokens: 50 }] };

it("I2: shows a run's settings, score and page in the viewer however it was started, and no prompt", async () => {
  const [temporal, endpoint] = [await connectTemporal(agent0), await startEndpoint()];
  const secrets = ['--system-prompt', 'Hush one', '--prompt', 'Hush two {question}', '--extra-body', '{"a":"Hush"}'];
  await agent0.evaluate(endpoint, 8, '--run-id', 'typed', '--max-tokens', '50', '--stop', 'Hush three', ...secrets);
  const input = { dataset: agent0.tasks(8), model: 'scripted', baseUrl: endpoint.url, maxTokens: 50 };
  await temporal.client.workflow.execute('evaluate', { workflowId: 'sent', taskQueue: 'agent0', args: [input] });

  expect(await temporal.input('typed')).toMatchObject({
    forDisplay: { viewer: viewer('/runs/typed'), settings: SETTINGS },
  });
  for (const id of ['typed', 'sent']) {
    await temporal.handle(id).result();
    expect((await temporal.handle(id).describe()).memo).toMatchObject({
      viewer: viewer(`/runs/${id}`),
      settings: SETTINGS,
      scores: { tasks: expect.stringMatching(/^75\.0%.*6 of 8 right/) },
    });
    const details = await temporal.details(id);
    for (const part of [`](${viewer(`/runs/${id}`)})`, '**75.0%', 'maxTokens 50']) expect(details).toContain(part);
  }
  const history = await temporal.historyText('typed');
  expect(history).toContain(viewer('/runs/typed'));
  expect(history).not.toMatch(/Hush|Double|token=/);
});

it('I3: fails the firing of a regressed or incomplete night, alerts once for each, and fires again', async () => {
  const [temporal, alerts] = [await connectTemporal(agent0), await startWebhook(agent0)];
  const endpoint = await startEndpoint();
  const flags = agent0.evalArgs(endpoint, 24).slice(1);
  await agent0.run('schedule', 'create', 'nightly', '--cron', '0 2 1 1 *', ...flags);
  const schedule = temporal.client.schedule.getHandle('nightly');
  const nights = () => agent0.query("select id from runs where schedule = 'nightly' order by created_at");
  const fire = async (meanwhile?: (runId: string) => Promise<unknown>) => {
    const before = nights().length;
    await expect.poll(async () => (await schedule.describe()).info.runningActions).toEqual([]);
    await schedule.trigger('SKIP');
    await expect.poll(() => nights().length).toBe(before + 1);
    const runId = String(nights().at(-1)!.id);
    await meanwhile?.(runId);
    const { workflowId, firstExecutionRunId } = (await schedule.describe()).info.recentActions.at(-1)!.action.workflow;
    const words = await temporal.lastWords(workflowId, firstExecutionRunId);
    return { runId, words, status: (await temporal.handle(workflowId, firstExecutionRunId).describe()).status.name };
  };

  const first = await fire();
  expect(await temporal.input(first.runId)).toMatchObject({ forDisplay: { settings: { schedule: 'nightly' } } });
  endpoint.script = (call) => completion(call, '\\boxed{0}');
  const worse = await fire();
  endpoint.script = ({ task }) => (task ? apiError(402, 'No money') : undefined);
  const empty = await fire(async (runId) => {
    await expect.poll(() => agent0.storedStatus(runId)).toBe('paused');
    await agent0.run('resume', runId, '--deadline', '1ms', '--detach');
  });
  const cancelled = await fire(async (runId) => {
    await expect.poll(() => agent0.storedStatus(runId)).toBe('paused');
    await temporal.handle((await temporal.handle(runId).describe()).parentExecution!.workflowId!).cancel();
  });
  expect([cancelled.status, agent0.storedStatus(cancelled.runId)]).toEqual(['CANCELLED', 'cancelled']);
  const terminated = await fire(async (runId) => {
    await expect.poll(() => agent0.storedStatus(runId)).toBe('paused');
    await temporal.handle(runId).terminate();
  });
  expect(terminated).toMatchObject({ status: 'FAILED', words: expect.stringContaining('was terminated') });
  endpoint.script = () => {};
  const last = await fire();

  const comparison = viewer(`/compare?run=${first.runId}&run=${worse.runId}`);
  expect([first, worse, empty, last].map(({ status }) => status)).toEqual([
    'COMPLETED',
    'FAILED',
    'FAILED',
    'COMPLETED',
  ]);
  expect(worse.words).toMatch(/regressed[^]*-75\.0 points/);
  expect(worse.words).toContain(comparison);
  expect(empty.words).toContain('is incomplete');
  expect(alerts.filter(({ runId }) => runId === worse.runId)).toMatchObject([
    { event: 'regression', url: comparison, text: expect.stringContaining(comparison) },
  ]);
  expect(alerts.find(({ runId }) => runId === empty.runId)).toMatchObject({ url: viewer(`/runs/${empty.runId}`) });
  expect(alerts.filter(({ event }) => event === 'failed')).toEqual([]);
  expect((await agent0.run('resume', empty.runId, '--json')).json.results[0].score).toBe(75);
});

it('I4: shows a wait for a rate limit while it lasts, on the child run and on its parent', async () => {
  const temporal = await connectTemporal(agent0);
  const limited = apiError(429, 'Slow down', {}, { 'retry-after': '28' }); // short enough for the activity to wait out
  const endpoint = await startEndpoint(() => (endpoint.taskCalls().length > 4 ? limited : undefined));
  await agent0.evaluate(endpoint, 40, '--run-id', 'held', '--model', 'a', '--model', 'b', '--detach');
  await expect.poll(() => endpoint.calls.some(({ status }) => status === 429)).toBe(true);
  for (const id of ['held', 'held/cell-1'])
    await expect.poll(() => temporal.details(id), { timeout: 20_000 }).toMatch(/Waiting for `[^`]*rate limit/);
  expect(await temporal.details('held')).toContain('model: `a; b`');
  expect(await temporal.details('held/cell-1')).toContain(viewer('/runs/held%2Fcell-1'));
  await temporal.handle('held').cancel();
});
