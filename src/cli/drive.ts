import type { RunSummary } from '../core/types/results.ts';
import { asSeenWithNoWorker } from '../engine/runs/liveness.ts';
import { jobOf, summarizeRun } from '../jobs/list.ts';
import { command } from '../reports/terminal.ts';
import { follow, type Follower, type Order } from '../runtime/client/follow.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { openSession, type Session } from '../runtime/client/session.ts';
import { linksAt } from '../runtime/client/temporal-links.ts';
import type { Run } from '../store/runs.ts';
import { Interrupts } from './interrupts.ts';
import { LiveView } from './live-view.ts';
import { exitCodeOf, type JsonOption, note, show } from './output.ts';
import { ProgressView } from './progress.ts';

export interface DriveOptions extends JsonOption {
  detach?: boolean;
  monitor?: boolean;
}

/** Runs a registered run in the foreground: shows progress, pauses it on Ctrl-C, and reports how it ended. */
export async function drive(installation: Installation, run: Run, order: Order, options: DriveOptions): Promise<void> {
  const { store } = installation;
  if (run.status === 'completed') return report(installation, await summarizeRun(store, run), options);

  const interrupts = new Interrupts();
  const view = options.monitor ? new LiveView() : new ProgressView();
  const follower: Follower = {
    detach: options.detach,
    wantsPause: () => interrupts.asked,
    onPausing: () => {
      view.stop();
      note('Pausing once the calls in flight are saved. Ctrl-C again leaves that to the background.');
      interrupts.onAnother(() => note(`Resume with: ${command('resume', run.id)}`));
    },
    onProgress: options.detach ? undefined : (now) => view.update(installation, now),
  };
  interrupts.arm();
  note(`Run ${run.id}`);
  for (;;) {
    const session = await openSession(installation, { run });
    const ending = await follow(store, session, run, order, follower).finally(() => view.stop());
    if (ending !== 'lost') {
      const summary = await summarizeRun(store, await store.runs.get(run.id));
      return report(installation, ending === 'stopped' ? asSeenWithNoWorker(summary) : summary, options, session);
    }
    note('The supervisor is gone. Starting another.');
  }
}

async function report(
  installation: Installation,
  summary: RunSummary,
  options: DriveOptions,
  session?: Session,
): Promise<void> {
  const { runId, status } = summary;
  const run = await installation.store.runs.get(runId);
  const { views } = jobOf(run);
  const product = status === 'completed' ? await views.writeProduct?.({ ...installation, run, summary }) : undefined;
  show(
    options,
    { ...summary, ...(product && { [product.field]: product.path }) },
    () => views.text(summary) + (product ? `\n${product.label}: ${product.path}` : ''),
  );
  process.exitCode = exitCodeOf(summary);

  const advice = options.json ? note : (text: string): void => show({}, text, () => text);
  const stack = session?.supervisor?.stack;
  if (stack?.uiUrl) {
    const staysUp = stack.stays || status === 'running';
    advice(`\nWeb UI: ${linksAt(stack.uiUrl).run(runId)}${staysUp ? '' : ` (\`${command('up')}\` keeps it open)`}`);
  }
  const next = {
    running: command('watch', runId),
    paused: command('resume', runId),
    incomplete: command('retry', runId),
    cancelled: command('resume', runId),
    failed: command('doctor'),
    completed: command('view', runId),
  };
  advice(`Next: ${next[status]}`);
}
