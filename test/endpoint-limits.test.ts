// @module-tag long
// Rate limits, quotas, budgets and transport faults, against a scripted endpoint.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { apiError, completion, startEndpoint } from './support/endpoint.ts';
import { standingInstallation } from './support/installation.ts';

const agent0 = standingInstallation();

describe('rate limits', () => {
  it('holds the whole endpoint for Retry-After, and goes on with fewer calls', async () => {
    let refusedAt = 0;
    const endpoint = await startEndpoint(({ task }) => {
      if (!task || refusedAt || endpoint.taskCalls().length < 16) return;
      refusedAt = Date.now();
      endpoint.peakInFlight = 0;
      return apiError(429, 'Slow down', { code: 'rate_limit_exceeded' }, { 'retry-after': '2' });
    }, 300);
    const { json } = await agent0.evaluate(endpoint, 32, '--concurrency', '16');
    expect(json.results[0]).toMatchObject({ score: 75, errored: 0 });
    const later = endpoint.taskCalls().slice(16);
    expect(later).toHaveLength(17);
    expect(Math.min(...later.map(({ at }) => at))).toBeGreaterThanOrEqual(refusedAt + 2000);
    expect(endpoint.peakInFlight).toBeLessThan(16);
  });

  it('waits out a daily quota on a durable timer, whatever its hint, and says so', async () => {
    const details = [{ violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }] }, { retryDelay: '1s' }];
    const quota = {
      status: 429,
      body: [{ error: { message: 'You exceeded your current quota, check your billing details', details } }],
    };
    const endpoint = await startEndpoint(({ task }) => (task ? quota : undefined));
    await agent0.evaluate(endpoint, 4, '--run-id', 'daily', '--concurrency', '1', '--detach');
    await expect.poll(async () => (await agent0.status('daily')).waitingFor).toMatch(/daily quota.*until 20/);
    const shardHistory = async () =>
      (await agent0.run('temporal', 'workflow', 'show', '-w', 'daily/tasks/shard-000')).stdout;
    await expect.poll(shardHistory).toContain('TimerStarted');
    const progress = () => agent0.run('temporal', 'workflow', 'query', '-w', 'daily', '--name', 'progress');
    await expect.poll(async () => (await progress()).stdout).toContain('daily quota');
    expect(endpoint.taskCalls()).toHaveLength(1); // so no other layer retried either

    endpoint.script = () => {};
    expect((await agent0.run('resume', 'daily', '--json')).json.results[0].score).toBe(75);
  });
});

describe('money', () => {
  it.each([
    ['type', { type: 'insufficient_quota', code: 'unheard_of' }],
    ['code', { type: 'requests', code: 'credit_balance_exhausted' }],
  ])('pauses on an empty balance that shows in the %s, with the provider’s words', async (field, fields) => {
    const endpoint = await startEndpoint(() =>
      endpoint.taskCalls().length > 3 ? apiError(429, 'Top up, please', fields) : undefined,
    );
    const paused = await agent0.evaluate(endpoint, 8, '--run-id', `broke-${field}`, '--concurrency', '1');
    expect(paused.code).toBe(3);
    expect(paused.json).toMatchObject({
      status: 'paused',
      reason: expect.stringContaining('Top up, please'),
      results: [{ samples: 3, errored: 0 }],
    });
    expect(endpoint.taskCalls()).toHaveLength(4);

    endpoint.script = () => {};
    expect((await agent0.run('resume', `broke-${field}`, '--json')).json.results[0].score).toBe(75);
    expect(endpoint.paidTwice()).toBe(0);
  });

  it('charges for a reply that is of no use', async () => {
    agent0.write('configs/prices.yaml', 'dear: { input: 0, output: 1000 }');
    const endpoint = await startEndpoint((call) => (call.task ? completion(call, null) : undefined));
    const { json } = await agent0.evaluate(
      endpoint,
      8,
      '--model',
      'dear',
      '--max-tokens',
      '10',
      '--budget-usd',
      '0.105',
    );
    expect(json).toMatchObject({ status: 'paused', usage: { requests: 10, costUsd: 0.1 } });
    expect(endpoint.calls).toHaveLength(10);
  });

  it('never passes the budget, with calls in flight or across a crash', async () => {
    // A reply costs one cent, which is also the most that it can cost.
    agent0.write('configs/prices.yaml', 'dear: { input: 0, output: 1000 }');
    const endpoint = await startEndpoint(undefined, 300);
    const flags = [
      '--model',
      'dear',
      '--max-tokens',
      '10',
      '--concurrency',
      '8',
      '--run-id',
      'budget',
      '--budget-usd',
      '0.405',
    ];
    const running = agent0.evaluate(endpoint, 100, ...flags);
    await expect.poll(() => endpoint.taskCalls().length, { interval: 5 }).toBeGreaterThan(12);
    process.kill(agent0.stack().workerPid, 'SIGKILL');
    const { code, json } = await running;
    expect(code).toBe(3);
    expect(json.reason).toContain('The budget of $0.405 is spent');
    expect(endpoint.calls.length).toBeLessThanOrEqual(40);
    expect(json.usage.unconfirmedUsd).toBeGreaterThan(0);
    expect(json.usage.costUsd + json.usage.unconfirmedUsd).toBeCloseTo(0.4, 6);

    const sent = endpoint.calls.length;
    expect((await agent0.run('resume', 'budget')).code).toBe(3);
    expect(endpoint.calls).toHaveLength(sent);
    endpoint.latencyMs = 0;
    expect((await agent0.run('resume', 'budget', '--budget-usd', '2', '--json')).json.results[0].score).toBe(75);
  });
});

describe('transport', () => {
  it('retries errors, dropped connections, errors under HTTP 200 and empty envelopes', async () => {
    const endpoint = await startEndpoint((call) => {
      const faults = [
        apiError(500, 'boom'),
        { status: 502, body: '<html>Bad gateway</html>' },
        { drop: true },
        apiError(200, 'Upstream is down', { code: 502 }),
        completion(call, '\\boxed{0}', { choice: { error: { code: 503, message: 'cut short' } } }),
        { body: { id: 'nothing' } },
        { body: { choices: [] } },
        { body: '{"choices": [' },
        completion(call, null),
        apiError(200, 'Slow down', { code: 429 }),
      ];
      return call.task && call.attempt === 1 ? faults[call.task - 1] : undefined;
    });
    const { json } = await agent0.evaluate(endpoint, 12);
    expect(json.results[0]).toMatchObject({ samples: 12, correct: 9, errored: 0 });
    expect(endpoint.taskCalls()).toHaveLength(22);
  });

  it('sits out an outage with probes in place of tasks', async () => {
    let downUntil = 0;
    const endpoint = await startEndpoint(() => {
      if (!downUntil && endpoint.taskCalls().length > 50) downUntil = Date.now() + 5000;
      return Date.now() < downUntil ? apiError(503, 'Down for now') : undefined;
    });
    const { json } = await agent0.evaluate(endpoint, 400, '--concurrency', '8');
    expect(json.results[0]).toMatchObject({ score: 75, errored: 0 });
    expect(endpoint.paidTwice()).toBe(0);
    expect(endpoint.taskCalls().filter(({ status }) => status === 503).length).toBeLessThan(30);
  });

  it('gives up on an outage after --retry-for, as incomplete', async () => {
    const endpoint = await startEndpoint(() =>
      endpoint.taskCalls().length > 40 ? apiError(503, 'Down for good') : undefined,
    );
    const { code, json } = await agent0.evaluate(endpoint, 1000, '--retry-for', '2s', '--concurrency', '4');
    expect(code).toBe(3);
    expect(json).toMatchObject({
      status: 'incomplete',
      reason: expect.stringContaining('Down for good'),
      results: [{ samples: 40, missing: 960 }],
    });
  });

  it("ends a silent call at the endpoint's timeout, and tries it again", async () => {
    const endpoint = await startEndpoint(async ({ task, attempt }) =>
      task === 1 && attempt === 1 ? sleep(30_000, undefined, { ref: false }) : undefined,
    );
    agent0.write('configs/endpoints.yaml', `hasty: { baseUrl: "${endpoint.url}", timeout: 2s }`);
    const { json } = await agent0.run('eval', '--dataset', agent0.tasks(4), '--endpoint', 'hasty', '--json');
    expect(json.results[0].score).toBe(75);
    expect(
      endpoint
        .taskCalls()
        .filter(({ task }) => task === 1)
        .map(({ status }) => status),
    ).toEqual([undefined, 200]);
  });
});
