import { messageOf } from '../core/errors.ts';
import { viewerUrl } from '../core/viewer-address.ts';
import { command } from '../reports/terminal.ts';
import { openInstallation } from '../runtime/client/installation.ts';
import { openSession } from '../runtime/client/session.ts';
import { keyedEndpoints } from '../runtime/expectations.ts';
import { stopSupervisor } from '../runtime/stop-supervisor.ts';
import { attach } from '../runtime/supervisor-client.ts';
import { untilViewerAnswers } from '../runtime/viewer-client.ts';
import { jsonCommand } from './command.ts';
import { type JsonOption, note, show } from './output.ts';
import { stopRequests } from './stop-requests.ts';

const VIEWER_WITHIN_MS = 10_000;

async function up(options: JsonOption & { detach?: boolean }): Promise<void> {
  const installation = await openInstallation();
  viewerUrl(installation.env); // refuses a malformed address
  const endpoints = keyedEndpoints(installation.env);
  let supervisor = (await openSession(installation, { stay: true, endpoints })).supervisor!;
  const { stack } = supervisor;
  // Runs do not need the viewer, so its failure is only told of.
  const viewer = await untilViewerAnswers(installation, VIEWER_WITHIN_MS).catch((error) => note(messageOf(error)));
  show(options, { ...stack, viewerUrl: viewer?.url ?? null }, () =>
    [
      stack.uiUrl
        ? `Temporal is at ${stack.address}, and its web UI at ${stack.uiUrl}`
        : 'Connected to your Temporal cluster.',
      ...(viewer ? [`The viewer is at ${viewer.url}, and \`${command('view')}\` signs your browser in.`] : []),
      `The worker is polling. Interrupted runs go on by themselves. Stop with ${options.detach ? `\`${command('down')}\`` : 'Ctrl-C'}.`,
    ].join('\n'),
  );
  if (options.detach) return;

  const { first, second } = stopRequests();
  let now = false;
  void second.then(() => (now = true));
  while ((await Promise.race([supervisor.ended, first])) === 'lost')
    supervisor = await attach(installation.env, { stay: true });
  note('Stopping once the calls in flight are saved.');
  await stopSupervisor(installation.home, () => now, 'Ctrl-C again');
}

export const upCommand = jsonCommand(
  'up',
  'keep Temporal, its web UI, the viewer and a worker running, and restart them if they die',
  'agent0 up',
  'agent0 up --detach',
)
  .option('--detach', 'return once the worker is polling')
  .action(up);
