import { viewerUrl } from '../core/viewer-address.ts';
import { viewerPaths, withQuery } from '../core/viewer-paths.ts';
import { installedBuild, watchForUpgrades } from '../runtime/build.ts';
import { openInstallation, requireRun } from '../runtime/client/installation.ts';
import { liveState } from '../runtime/supervisor-state.ts';
import { findViewer, untilViewerAnswers, WARM_PATH } from '../runtime/viewer-client.ts';
import { ticketFor, viewerSecret } from '../runtime/viewer-secret.ts';
import { serveViewer } from '../viewer/serve.ts';
import { jsonCommand } from './command.ts';
import { type JsonOption, note, show } from './output.ts';
import { stopRequests } from './stop-requests.ts';

type Options = JsonOption & { open: boolean; service?: boolean };

/** An upgrade takes away the code that this process has yet to load, so it starts again as the new version. */
function restartOnUpgrade(): void {
  const args = [process.execPath, ...process.argv.slice(1).filter((word) => word !== '--no-open'), '--no-open'];
  watchForUpgrades(installedBuild(), () => process.execve?.(process.execPath, args, process.env));
}

async function view(runId: string | undefined, options: Options): Promise<void> {
  const installation = await openInstallation();
  const { env, home, store } = installation;
  const path = runId === undefined ? viewerPaths.runs() : viewerPaths.run((await requireRun(installation, runId)).id);
  await store.close();
  viewerUrl(env); // refuses a malformed address

  const supervisor = liveState(home);
  const isServed = (supervisor?.stays && !supervisor.draining) || (await findViewer(installation))?.isLasting;
  const serves = options.service || !isServed;
  // Beside another terminal's viewer it stands by, so only its failure is waited for.
  const failure = Promise.withResolvers<never>();
  if (serves) serveViewer(env, { isLasting: Boolean(options.service) }).catch(failure.reject);
  const { url } = await Promise.race([untilViewerAnswers(installation), failure.promise]);
  if (!(await findViewer(installation, WARM_PATH))) throw new Error('The viewer cannot start. Run `agent0 doctor`.');

  const linkWith = (token: string | undefined): string => url + withQuery(path, { token });
  const link = linkWith(options.service ? undefined : viewerSecret(home));
  const stopped = serves && stopRequests().first;
  show(options, { url: link }, () => link);
  if (!options.service)
    note(`The link signs a browser in, so keep it to yourself.${serves ? ' Stop with Ctrl-C.' : ''}`);
  if (options.open && !options.service) {
    const { default: open } = await import('open');
    await open(linkWith(ticketFor(viewerSecret(home)))).catch(() => note('No browser could be opened. Use the link.'));
  }
  if (!serves) return;
  restartOnUpgrade();
  await Promise.race([stopped, failure.promise]);
}

export const viewCommand = jsonCommand(
  'view [id]',
  'open the viewer: runs, transcripts, comparisons and schedules, live in a browser',
  'agent0 view',
  'agent0 view my-run --no-open',
)
  .option('--no-open', 'print the link, and open no browser')
  .option('--service', 'serve without printing the secret, for a service manager or a container')
  .action(view);
