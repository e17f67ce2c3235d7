import { once } from 'node:events';
import type { Command } from 'commander';
import { command } from '../reports/terminal.ts';
import { type Attachment, stopSupervisor } from '../runtime/supervisor-client.ts';
import { openInstallation } from './installation.ts';
import { type JsonOption, note, show, withExamples, withJson } from './output.ts';
import { openSession } from './session.ts';

async function up(options: JsonOption & { detach?: boolean }): Promise<void> {
  const installation = await openInstallation();
  const start = async (): Promise<Attachment> => (await openSession(installation, { stay: true })).supervisor!;
  let supervisor = await start();
  const { stack } = supervisor;
  show(options, stack, () =>
    [
      stack.uiUrl
        ? `Temporal is at ${stack.address}, and its web UI at ${stack.uiUrl}`
        : 'Connected to your Temporal cluster.',
      `The worker is polling. Interrupted runs go on by themselves. Stop with ${options.detach ? `\`${command('down')}\`` : 'Ctrl-C'}.`,
    ].join('\n'),
  );
  if (options.detach) return;

  const interrupted = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {}); // an echo of Ctrl-C must not cut the stop short
  while ((await Promise.race([supervisor.ended, interrupted])) === 'lost') supervisor = await start();
  note('Stopping once the calls in flight are saved.');
  await stopSupervisor(installation.home);
}

export function addUpCommand(program: Command): void {
  const upCommand = program
    .command('up')
    .description('keep Temporal, its web UI and a worker running, and restart them if they die')
    .option('--detach', 'return once the worker is polling');
  withExamples(withJson(upCommand).action(up), 'agent0 up', 'agent0 up --detach');
}
