// How a run with `--batch` stops, against a scripted Batch API.
import { beforeAll, describe, expect, it } from 'vitest';
import { rightFourInFive, startBatchEndpoint } from './support/batch-endpoint.ts';
import { BATCH, bill, expectPaidOnce, hold, LONG, PRICES, release, tasksUpTo } from './support/batch-runs.ts';
import { apiError, completion, startEndpoint } from './support/endpoint.ts';
import { standingInstallation } from './support/installation.ts';

const agent0 = standingInstallation();
beforeAll(() => void agent0.write('configs/prices.yaml', PRICES));

it('waits on timers that add nothing to the run, and says what a pause leaves at the provider', LONG, async () => {
  const endpoint = await startBatchEndpoint();
  hold(endpoint);
  await agent0.evaluate(endpoint, 20, ...BATCH, '--run-id', 'paused', '--detach');
  const history = async (id: string) =>
    (await agent0.run('temporal', 'workflow', 'show', '-w', id, '--detailed')).stdout;
  await expect.poll(() => endpoint.count('retrieve')).toBeGreaterThan(2);
  expect((await history('paused')).match(/signalName: shardUpdate/g)?.length).toBeLessThan(3);
  expect((await history('paused/tasks/shard-000')).match(/TimerFired/g)?.length).toBeGreaterThan(2);
  expect((await agent0.run('pause', 'paused')).stdout).toMatch(/still at the provider, and can cost up to \$0.41/);
  expect((await agent0.run('resume', 'paused', '--no-batch')).stderr).toContain('Cancel it first');
  release(endpoint);
  expectPaidOnce((await agent0.run('resume', 'paused', '--json')).json, endpoint, 20);
});

it('holds a budget, with reservations that last as long as their batch', LONG, async () => {
  // Each reply costs $0.02 of the $0.0205 that its row reserves.
  const usage = { prompt_tokens: 40, completion_tokens: 4000 };
  const endpoint = await startBatchEndpoint((call) => completion(call, rightFourInFive(call), { top: { usage } }));
  hold(endpoint);
  await agent0.evaluate(endpoint, 200, ...BATCH, '--run-id', 'budget', '--budget-usd', '1', '--detach');
  await expect.poll(() => endpoint.open().length).toBe(1);
  await agent0.run('pause', 'budget');
  const resumed = agent0.run('resume', 'budget', '--json');
  const polls = endpoint.count('retrieve');
  await expect.poll(() => endpoint.count('retrieve')).toBeGreaterThan(polls);
  expect(await agent0.status('budget')).toMatchObject({ usage: { unconfirmedUsd: 0 }, openBatches: { requests: 46 } });
  release(endpoint);
  const { json } = await resumed;
  expect(json).toMatchObject({ status: 'paused', reason: expect.stringContaining('The budget of $1.00 is spent') });
  expect(json.usage.costUsd).toBeGreaterThan(Math.max(0.9, 0.02 * endpoint.billed().length));
  expect(json.usage.costUsd).toBeLessThanOrEqual(1);

  const { results } = (await agent0.run('resume', 'budget', '--budget-usd', '5', '--json')).json;
  expect([results[0].score, endpoint.billed()]).toEqual([80, tasksUpTo(200)]);
});

it('lets a judge wait on a timer for the budget that another batch holds', LONG, async () => {
  const endpoint = await startBatchEndpoint();
  const judge = await startEndpoint((call) => completion(call, 'VERDICT: INCORRECT'));
  hold(endpoint);
  const judged = ['--judge', 'dearest', '--judge-base-url', judge.url, '--judge-scope', 'wrong'];
  const running = agent0.evaluate(endpoint, 200, ...BATCH, ...judged, '--run-id', 'judged', '--budget-usd', '5');
  await expect.poll(() => endpoint.open().length).toBe(2);
  endpoint.finish(endpoint.batches[0]!);
  const waits = () => JSON.stringify(agent0.query("select text from notes where run_id = 'judged' and kind = 'wait'"));
  await expect.poll(waits).toContain('reserved the rest of the budget');
  expect(judge.taskCalls()).toEqual([]);
  release(endpoint);
  expect((await running).json).toMatchObject({ status: 'completed', results: [{ score: 80, scorer: 'judge' }] });
});

describe('cancels at the provider, and keeps what was finished', LONG, () => {
  const HALF = { progress: { saved: 10 }, results: [{ samples: 10, errored: 0 }] };
  async function started(runId: string, ...flags: string[]) {
    const endpoint = await startBatchEndpoint();
    hold(endpoint);
    await agent0.evaluate(endpoint, 20, ...BATCH, '--run-id', runId, '--detach', ...flags);
    await expect.poll(() => endpoint.open().length).toBe(1);
    return endpoint;
  }

  it('on `cancel`, after which the rest can go live', async () => {
    const endpoint = await started('cancelled');
    agent0.query("update provider_batches set created_at = 0 where run_id = 'cancelled'"); // polled rarely by now
    const { json } = await agent0.run('cancel', 'cancelled', '--json');
    expect(json).toMatchObject({ status: 'cancelled', ...HALF, usage: { unconfirmedUsd: 0 } });
    expect(json.usage.costUsd).toBeCloseTo(bill(endpoint), 8);
    const { results } = (await agent0.run('resume', 'cancelled', '--no-batch', '--json')).json;
    expect([results[0].score, endpoint.liveTasks().length, endpoint.batches.length]).toEqual([80, 10, 1]);
  });

  it('on `cancel` of a run whose workflow is gone, which `prune` keeps until then', async () => {
    const endpoint = await started('orphan');
    await agent0.run('temporal', 'workflow', 'terminate', '-w', 'orphan');
    agent0.query("update runs set status = 'cancelled' where id = 'orphan'"); // as if the provider was down at the time
    expect((await agent0.run('prune', 'orphan')).stdout).toMatch(/Kept orphan: .*at the provider/);
    expect((await agent0.run('cancel', 'orphan', '--json')).json).toMatchObject({ status: 'cancelled', ...HALF });
    expect(endpoint.batches).toMatchObject([{ status: 'cancelled' }]);
  });

  it('or gives up a batch that the provider no longer knows, and counts it', async () => {
    const endpoint = await started('unknown');
    agent0.query("update provider_batches set sent_at = 0 where run_id = 'unknown'");
    endpoint.hooks.retrieve = () => apiError(404, 'No such batch');
    await expect.poll(() => agent0.storedStatus('unknown')).toBe('paused');
    const { json } = await agent0.run('cancel', 'unknown', '--json');
    expect([json.usage.unconfirmedUsd, json.openBatches]).toEqual([expect.closeTo(20 * 4096 * 5e-6, 8), undefined]);
    expect(endpoint.batches).toHaveLength(1);
  });

  it("at a scheduled run's deadline, though the provider gives no counts and its results come late", async () => {
    const endpoint = await startBatchEndpoint();
    hold(endpoint);
    endpoint.hooks.retrieve = (act) => ({ body: { ...(act().body as object), request_counts: undefined } });
    endpoint.hooks.download = (_act, number) => (number <= 2 ? apiError(404, 'No such file') : undefined);
    const flags = agent0.evalArgs(endpoint, 20, ...BATCH, '--deadline', '8s').slice(1);
    await agent0.run('schedule', 'create', 'late', '--cron', '0 2 1 1 *', ...flags);
    await agent0.run('schedule', 'trigger', 'late');
    const runs = () => agent0.query("select id, status from runs where schedule = 'late'");
    await expect.poll(runs).toMatchObject([{ status: 'incomplete' }]);
    expect(await agent0.status(String(runs()[0]!.id))).toMatchObject({ reason: 'The deadline passed.', ...HALF });
    expect(endpoint.batches).toMatchObject([{ status: 'cancelled' }]);
  });
});

it('pauses once if someone else cancels its batches, and sends the rest on resume', LONG, async () => {
  const endpoint = await startBatchEndpoint();
  hold(endpoint);
  const running = agent0.evaluate(endpoint, 200, ...BATCH, '--run-id', 'dashboard');
  await expect.poll(() => endpoint.open().length).toBe(2);
  endpoint.finish(endpoint.batches[0]!, 'cancelled', 10);
  expect((await running).json).toMatchObject({
    reason: expect.stringContaining('cancelled at the provider'),
    progress: { saved: 10 },
  });
  endpoint.finish(endpoint.batches[1]!, 'cancelled', 10);
  release(endpoint);
  expectPaidOnce((await agent0.run('resume', 'dashboard', '--json')).json, endpoint, 200);
});

it('pauses after a day with no room in the queue', LONG, async () => {
  const endpoint = await startBatchEndpoint();
  endpoint.process = (batch) => endpoint.fail(batch, { code: 'token_limit_exceeded', message: 'Full' });
  const running = agent0.evaluate(endpoint, 1, ...BATCH, '--run-id', 'full');
  await expect.poll(() => endpoint.batches.length).toBe(2);
  agent0.query("update notes set text = json_set(text, '$.since', 1) where kind = 'batch-queue' and run_id = 'full'");
  agent0.query("update runs set asked_at = 1 where id = 'full'");
  expect((await running).json).toMatchObject({
    status: 'paused',
    reason: expect.stringContaining('no room for a day (Full)'),
  });
});
