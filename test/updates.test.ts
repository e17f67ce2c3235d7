// Commands reach a run as Updates, which return once the store shows them.
import { expect, it } from 'vitest';
import { withCallsInFlight } from './support/held-calls.ts';
import { freshInstallation, type Installation } from './support/installation.ts';

const OPTIONS = { tags: ['long'] };
const update = (agent0: Installation, name: string) =>
  agent0.start(['temporal', 'workflow', 'update', 'execute', '-w', 'held', '--name', name]);
const acceptedUpdates = async (agent0: Installation) =>
  (await agent0.run('temporal', 'workflow', 'show', '-w', 'held')).stdout.split('UpdateAccepted').length - 1;

it(
  'answers a pause only once the calls in flight are saved, and a resume once the run is running',
  OPTIONS,
  async () => {
    const agent0 = freshInstallation();
    await agent0.run('up', '--detach');
    const { endpoint, release } = await withCallsInFlight(agent0, 3);
    const pause = update(agent0, 'pause');
    await expect.poll(() => acceptedUpdates(agent0)).toBe(2); // the start was the first
    await expect.poll(async () => (await agent0.status('held')).waitingFor).toContain('calls in flight');
    expect([pause.child.exitCode, agent0.storedStatus('held')]).toEqual([null, 'running']);
    release();
    expect([(await pause.done).code, agent0.storedStatus('held')]).toEqual([0, 'paused']);
    expect((await update(agent0, 'pause').done).code).toBe(0);

    expect((await update(agent0, 'resume').done).code).toBe(0);
    expect(['running', 'completed']).toContain(agent0.storedStatus('held'));
    await expect.poll(() => agent0.storedStatus('held')).toBe('completed');
    expect(endpoint.taskCalls()).toHaveLength(8);
  },
);

it.for(['serverPid', 'workerPid'] as const)('keeps a waiting resume through the death of %s', OPTIONS, async (pid) => {
  const agent0 = freshInstallation();
  await agent0.run('up', '--detach');
  const { release } = await withCallsInFlight(agent0, 3);
  const pause = agent0.start(['pause', 'held', '--json']);
  await expect.poll(() => acceptedUpdates(agent0)).toBe(2);
  const resume = agent0.start(['resume', 'held', '--json']); // waits behind the pause, which waits for the calls
  await expect.poll(() => acceptedUpdates(agent0)).toBe(3);

  process.kill(agent0.stack()[pid], 'SIGKILL');
  release();
  expect((await resume.done).json).toMatchObject({ status: 'completed', results: [{ score: 75 }] });
  expect((await pause.done).code).toBe(0);
  expect(await acceptedUpdates(agent0)).toBe(3);
});
