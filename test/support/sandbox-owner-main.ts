// A process that owns a sandbox and runs what its parent sends it: node sandbox-owner-main.ts [USER_ID]
import { messageOf } from '../../src/errors.ts';
import { openSandbox } from '../../src/sandbox/open.ts';
import type { SandboxLimits } from '../../src/sandbox/types.ts';

if (process.argv[2]) {
  process.setgroups!([]);
  process.setgid!(Number(process.argv[2]));
  process.setuid!(Number(process.argv[2]));
}

const sandbox = openSandbox({ AGENT0_SANDBOX_CONCURRENCY: '1' });
process.on('message', ({ code, limits }: { code: string; limits: SandboxLimits }) => {
  sandbox.run(code, limits).then(
    (execution) => process.send!(execution),
    (error) => process.send!({ thrown: messageOf(error) }),
  );
});
process.on('disconnect', () => process.exit());
process.send!({ pid: process.pid, uid: process.getuid!() });
