import { spawn } from 'node:child_process';
import { Client, Connection } from '@temporalio/client';
import getPort from 'get-port';
import { expect, it, onTestFinished } from 'vitest';
import { provisionTemporalCli } from '../src/runtime/temporal-cli.ts';
import { apiError, startEndpoint } from './support/endpoint.ts';
import { withCallsInFlight } from './support/held-calls.ts';
import { freshInstallation } from './support/installation.ts';

/** Returns the address of a server that calls a history of 70 events long. */
async function startServer() {
  const port = await getPort({ host: '127.0.0.1' });
  const longAt = ['--dynamic-config-value', 'limit.historyCount.suggestContinueAsNew=70'];
  const server = spawn(await provisionTemporalCli(), [
    'server',
    'start-dev',
    '--headless',
    '--ip',
    '127.0.0.1',
    '--port',
    String(port),
    ...longAt,
  ]);
  onTestFinished(() => void server.kill('SIGKILL'));
  let output = '';
  server.stdout.on('data', (text) => (output += text));
  await expect.poll(() => output).toContain(`:${port}`);
  return `127.0.0.1:${port}`;
}

it(
  'continues as new when its history is long, paying for nothing twice and remembering failed shards',
  { tags: ['long'] },
  async () => {
    const agent0 = freshInstallation({ TEMPORAL_ADDRESS: await startServer() });
    const endpoint = await startEndpoint(
      (call) => (call.task && call.task === endpoint.taskCalls()[0]!.task ? apiError(400, 'No') : undefined),
      100,
    );
    const { json } = await agent0.evaluate(endpoint, 1000, '--run-id', 'long', '--concurrency', '16');
    expect(json).toMatchObject({ status: 'incomplete', shards: { done: 9, failed: 1 }, results: [{ samples: 999 }] });
    expect(endpoint.paidTwice()).toBe(0);
    const continued = await agent0.run(
      'temporal',
      'workflow',
      'list',
      '--query',
      'ExecutionStatus="ContinuedAsNew"',
      '-o',
      'json',
    );
    expect(continued.json.length).toBeGreaterThan(0);

    endpoint.script = () => {};
    expect((await agent0.run('retry', 'long', '--json')).json.results[0].score).toBe(75);
  },
);

it('answers a command that is waiting when the workflow continues as new', { tags: ['long'] }, async () => {
  const address = await startServer();
  const agent0 = freshInstallation({ TEMPORAL_ADDRESS: address });
  const { endpoint, release } = await withCallsInFlight(agent0, 3);
  const connection = await Connection.connect({ address });
  onTestFinished(() => connection.close());
  const handle = new Client({ connection }).workflow.getHandle('held');
  const { runId: firstExecution } = await handle.describe();

  const pause = agent0.start(['pause', 'held', '--json']);
  const updates = async () =>
    (await handle.fetchHistory()).events!.filter((event) => event.workflowExecutionUpdateAcceptedEventAttributes);
  await expect.poll(updates).toHaveLength(2); // the start, and the pause
  for (let signals = 0; signals < 70; signals++) await handle.signal('pause');
  await expect.poll(async () => (await agent0.status('held')).waitingFor).toContain('calls in flight');
  release();
  expect((await pause.done).json.status).toBe('paused');
  expect((await handle.describe()).runId).not.toBe(firstExecution);
  expect(await updates()).toHaveLength(1); // the pause, sent again

  expect((await agent0.run('resume', 'held', '--json')).json.results[0].score).toBe(75);
  expect(endpoint.taskCalls()).toHaveLength(8);
});
