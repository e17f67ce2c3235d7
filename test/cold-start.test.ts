// What happens around the start of a stack, while a run exists in the store but nothing serves it yet.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { apiError, startEndpoint } from './support/endpoint.ts';
import { freshInstallation } from './support/installation.ts';

it(
  'pauses on Ctrl-C before the run has started, and stays cancelled when cancelled then',
  { tags: ['long'] },
  async () => {
    const agent0 = freshInstallation();
    const endpoint = await startEndpoint(undefined, 500);
    const interrupted = agent0.start(agent0.evalArgs(endpoint, 100, '--run-id', 'early'));
    await expect.poll(() => interrupted.output.stderr, { interval: 5 }).toContain('Run early');
    interrupted.child.kill('SIGINT');
    expect((await interrupted.done).json).toMatchObject({ status: 'paused' });
    expect(endpoint.calls).toEqual([]);

    await agent0.run('down');
    const cancelled = agent0.start(agent0.evalArgs(endpoint, 100, '--run-id', 'unwanted', '--concurrency', '1'));
    await expect.poll(() => cancelled.output.stderr, { interval: 5 }).toContain('Run unwanted');
    await agent0.run('cancel', 'unwanted');
    expect((await cancelled.done).json.status).toBe('cancelled');
  },
);

it('resumes at the first asking after a deadline that passed while nothing was up', { tags: ['long'] }, async () => {
  const agent0 = freshInstallation();
  const endpoint = await startEndpoint(({ task }) => (task ? apiError(402, 'Pay') : undefined));
  await agent0.run('up', '--detach');
  const deadline = sleep(9000);
  await agent0.evaluate(endpoint, 4, '--run-id', 'weekend', '--deadline', '6s');
  await agent0.run('down');
  await deadline;
  endpoint.script = () => {};
  expect((await agent0.run('resume', 'weekend', '--json')).json.status).toBe('completed');
});
