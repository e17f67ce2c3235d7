// @module-tag long
// I5: Reset, Terminate, Cancel and Delete in Temporal's web UI, with a scripted model.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { apiError, type Script, startEndpoint } from './support/endpoint.ts';
import { bothAgents, frozenArgs } from './support/frozen-run.ts';
import { standingInstallation } from './support/installation.ts';
import { connectTemporal } from './support/temporal.ts';

const agent0 = standingInstallation();
const reaches = (runId: string, status: string) => expect.poll(() => agent0.storedStatus(runId)).toBe(status);
const shardOf = (runId: string, number = 0) => `${runId}/tasks/shard-00${number}`;

/** Slow until `hurry`, so that a run stays under way however long the test takes. */
async function startSlowRun(runId: string, tasks: number, ...flags: string[]) {
  const endpoint = await startEndpoint(undefined, 400);
  await agent0.evaluate(endpoint, tasks, '--run-id', runId, '--concurrency', '1', '--detach', ...flags);
  const goesOn = async () => {
    const before = endpoint.taskCalls().length;
    await expect.poll(() => endpoint.taskCalls().length).toBeGreaterThan(before);
  };
  await goesOn();
  return { endpoint, goesOn, hurry: () => (endpoint.latencyMs = 0) };
}

it('takes the reset of a failed shard for its retry, and says when a retry names no shard', async () => {
  const temporal = await connectTemporal(agent0);
  const endpoint = await startEndpoint(({ task }) => (task === 3 ? apiError(400, 'Not this one') : undefined));
  await agent0.evaluate(endpoint, 8, '--run-id', 'mended');
  endpoint.script = () => {};

  const [run, objection] = [temporal.handle('mended'), 'Did you mean "tasks/shard-000"?'];
  const refusal = await run
    .executeUpdate('retry', { args: [{ shard: 'tasks/shard-009' }] })
    .catch(({ cause }) => cause);
  expect(refusal).toMatchObject({ type: 'BadInput', message: expect.stringContaining(objection) });
  await run.signal('retry', { shard: 'tasks/shard-009' });
  expect(await temporal.details('mended')).toContain(objection);
  await expect.poll(async () => (await agent0.status('mended')).warnings.join()).toContain(objection);
  expect(endpoint.taskCalls()).toHaveLength(8);

  await temporal.reset(shardOf('mended'), 0);
  await run.result();
  const whole = { status: 'completed', reason: null, warnings: [], results: [{ score: 75, missing: 0 }] };
  expect(await agent0.status('mended')).toMatchObject(whole);
  expect(await temporal.statuses('mended')).toEqual(['COMPLETED', 'completed']);

  // The last point would only close the workflow again, with what it once read.
  for (const point of [0, -1]) {
    await temporal.reset('mended', point);
    expect(await run.result()).toMatchObject(whole);
  }
  await temporal.reset(shardOf('mended'), 0);
  expect(await temporal.lastWords(shardOf('mended'))).toContain('Nothing was done');
  expect(endpoint.taskCalls()).toHaveLength(9);
});

it('goes on after the reset of a run or a shard in mid-work, and pays for nothing twice', async () => {
  const temporal = await connectTemporal(agent0);
  const { endpoint, hurry } = await startSlowRun('rewound', 100);
  const shardExecution = async () => (await temporal.handle(shardOf('rewound')).describe()).raw.workflowExecutionInfo!;
  // Before the shard was started, which leaves it running with no parent; then with the shard open; then the shard.
  for (const [id, point] of [
    ['rewound', 0],
    ['rewound', -1],
    [shardOf('rewound'), 0],
  ] as const) {
    const before = (await shardExecution()).firstRunId;
    await temporal.reset(id, point);
    await expect.poll(async () => (await shardExecution()).firstRunId).not.toBe(before);
    await expect
      .poll(() =>
        temporal
          .handle(shardOf('rewound'))
          .describe()
          .then(({ historyLength }) => historyLength),
      )
      .toBeGreaterThan(4);
  }
  hurry();
  expect(await temporal.handle('rewound').result()).toMatchObject({ results: [{ score: 75, samples: 100 }] });
  expect([endpoint.paidTwice(), agent0.storedStatus('rewound')]).toEqual([0, 'completed']);
  expect(await temporal.statuses('rewound')).toEqual(['COMPLETED', 'completed']);
  await expect.poll(() => temporal.listed('ExecutionStatus="ContinuedAsNew" AND Agent0Status IS NOT NULL')).toEqual([]);
});

it('stops a terminated run and its child runs, shows that, and spends nothing on the reset of a shard', async () => {
  const temporal = await connectTemporal(agent0);
  const { endpoint } = await startSlowRun('axed', 300, '--model', 'a', '--model', 'b');
  await expect.poll(() => agent0.query("select 1 from runs where id = 'axed/cell-1' and saved > 0")).toHaveLength(1);
  await temporal.handle('axed').terminate();
  await expect.poll(() => temporal.statuses('axed')).toEqual(['FAILED', 'incomplete']);
  expect(['axed', 'axed/cell-1', 'axed/cell-2'].map((id) => agent0.storedStatus(id))).toEqual(
    Array(3).fill('incomplete'),
  );
  await expect.poll(() => temporal.listed('Agent0Status="incomplete" AND WorkflowId="axed"')).toEqual(['axed']);
  expect(await temporal.listed('Agent0Status="running" AND ExecutionStatus="Running"')).toEqual([]);

  expect(await temporal.details('axed')).toMatch(/of cell-1 \(a\)`: \*\*\d/); // what was saved has its score

  expect((await agent0.run('cancel', 'axed', '--json')).json.status).toBe('cancelled');
  await expect.poll(() => temporal.statuses('axed')).toEqual(['FAILED', 'cancelled']);
  const sent = endpoint.calls.length;
  const [shard] = await temporal.listed('WorkflowType="shard" AND WorkflowId STARTS_WITH "axed"');
  await temporal.reset(shard!, 0);
  expect(await temporal.lastWords(shard!)).toContain('the run axed is cancelled');
  expect([endpoint.calls.length, agent0.storedStatus('axed')]).toEqual([sent, 'cancelled']);
});

it('fails a shard that is cancelled, terminated or deleted, and stops a run that is deleted', async () => {
  const temporal = await connectTemporal(agent0);
  const { endpoint, goesOn } = await startSlowRun('pruned', 100);
  const [run, shard] = [temporal.handle('pruned'), shardOf('pruned')];
  const endings = [
    ['cancelled', () => temporal.handle(shard).cancel()],
    ['terminated or deleted', () => temporal.handle(shard).terminate()],
    ['terminated or deleted', () => temporal.delete(shard)],
  ] as const;
  for (const [how, end] of endings) {
    await end();
    await expect.poll(() => temporal.statuses('pruned')).toEqual(['RUNNING', 'incomplete']);
    expect(agent0.storedStatus('pruned')).toBe('incomplete');
    expect(await temporal.details('pruned')).toContain(`from outside (${how})`);
    await run.executeUpdate('retry');
    await expect.poll(() => temporal.statuses(shard)).toContain('RUNNING');
    await goesOn();
  }
  await temporal.delete('pruned');
  await reaches('pruned', 'incomplete');
  expect((await agent0.status('pruned')).reason).toContain('(deleted)');
  await expect.poll(() => temporal.listed('WorkflowId="pruned"')).toEqual([]);
  expect(endpoint.paidTwice()).toBe(0);
});

it('halts a job whose child run or iteration is ended, and goes on when that is reset', async () => {
  const temporal = await connectTemporal(agent0);
  const agents = bothAgents();
  let slowness = 400;
  const script: Script = async (call) => {
    if (call.prompt.includes('<question>')) await sleep(slowness);
    return agents(call);
  };
  const endpoint = await startEndpoint(script);
  const [run, iteration, pool] = [temporal.handle('job'), 'job/iteration-1', 'job/iteration-1/pool'];
  const isProposing = () =>
    expect
      .poll(() => temporal.listed(`WorkflowId STARTS_WITH "${pool}/" AND ExecutionStatus="Running"`))
      .toHaveLength(1);
  const halts = async (words: string) => {
    await expect.poll(() => temporal.statuses('job')).toEqual(['RUNNING', 'incomplete']);
    expect(await temporal.details('job')).toContain(words);
    expect(agent0.storedStatus(pool)).not.toBe('running');
  };
  const args = frozenArgs(agent0, endpoint, 'job');
  args[2] = agent0.write('large-pool.yaml', `{ extends: ${args[2]}, poolSize: 56 }`);
  await agent0.run(...args, '--concurrency', '1', '--detach');
  await isProposing();
  expect(await temporal.details('job')).toContain('poolSize: `56`');

  await run.executeUpdate('resume'); // which must not outlast what follows
  await temporal.handle(pool).cancel();
  await halts(`${pool} was cancelled`);
  await run.executeUpdate('resume');
  await isProposing();
  await temporal.handle(iteration).terminate();
  await halts(`${iteration} was terminated`);

  slowness = 0;
  await temporal.reset(pool, 0);
  expect(await run.result()).toMatchObject({ status: 'completed', baseline: { score: 75 } });
});
