import { spawn } from 'node:child_process';
import getPort from 'get-port';
import { expect, it, onTestFinished } from 'vitest';
import { provisionTemporalCli } from '../src/runtime/temporal-cli.ts';
import { apiError, startEndpoint } from './support/endpoint.ts';
import { freshInstallation } from './support/installation.ts';

it(
  'continues as new when its history is long, paying for nothing twice and remembering failed shards',
  { tags: ['long'] },
  async () => {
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

    const agent0 = freshInstallation({ TEMPORAL_ADDRESS: `127.0.0.1:${port}` });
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
