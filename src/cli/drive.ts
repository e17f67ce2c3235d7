import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput } from '../errors.ts';
import { command, formatSummary } from '../reports/terminal.ts';
import { asSeenWithNoWorker } from '../runs/liveness.ts';
import { summarize } from '../runs/summary.ts';
import type { RunSummary } from '../runs/result-types.ts';
import type { Run } from '../store/runs.ts';
import { type GoOn, TASK_QUEUES } from '../workflows/messages.ts';
import type { Installation } from './installation.ts';
import { Interrupts } from './interrupts.ts';
import { EXIT_OF_STATUS, type JsonOption, note, show } from './output.ts';
import { ProgressView } from './progress.ts';
import { openSession, type Session } from './session.ts';

const POLL_MS = 100;

/** With --detach, how long to stay for the preflight, so that a wrong key is still reported. */
const DETACH_PATIENCE_MS = 10_000;

export interface DriveOptions extends JsonOption {
  detach?: boolean;
}

export interface Order {
  signal: 'resume' | 'retry';
  goOn?: GoOn;
}

/** Starts a registered run or makes it go on, follows it until it stands still, and reports. */
export async function drive(installation: Installation, run: Run, order: Order, options: DriveOptions): Promise<void> {
  const { store } = installation;
  if (run.status === 'completed') return report(await summarize(store, run), options);

  const interrupts = new Interrupts();
  const view = new ProgressView();
  note(`Run ${run.id}`);
  for (;;) {
    const session = await openSession(installation);
    const ending = await follow({ installation, session, run, order, options, interrupts, view }).finally(() =>
      view.stop(),
    );
    if (ending === 'lost') {
      note('The supervisor is gone. Starting another.');
      continue;
    }
    const summary = await summarize(store, await store.runs.get(run.id));
    return report(ending === 'stopped' ? asSeenWithNoWorker(summary) : summary, options, session);
  }
}

interface Following {
  installation: Installation;
  session: Session;
  run: Run;
  order: Order;
  options: DriveOptions;
  interrupts: Interrupts;
  view: ProgressView;
}

async function follow({
  installation,
  session,
  run,
  order,
  options,
  interrupts,
  view,
}: Following): Promise<'settled' | 'stopped' | 'lost'> {
  const { client, supervisor } = session;
  const askedAt = Date.now();
  let gone: 'stopped' | 'lost' | undefined;
  let closed: { error?: unknown } | undefined;
  void supervisor?.ended.then((how) => (gone = how));

  /** The server may be restarting, so a request to it is repeated for as long as its supervisor lives. */
  async function insist(request: () => Promise<unknown>): Promise<void> {
    const { isGrpcServiceError } = await import('@temporalio/client');
    const UNAVAILABLE = new Set([1, 2, 4, 13, 14]); // gRPC's codes for a call that was cut off
    for (;;) {
      try {
        await request();
        return;
      } catch (error) {
        const cause = (error as Error).cause ?? error;
        if (!isGrpcServiceError(cause) || !UNAVAILABLE.has(cause.code)) throw error;
        if (gone) return;
        await sleep(500);
      }
    }
  }

  // From here on the run may be spending, so leaving means pausing it.
  interrupts.arm();
  const handle = client.workflow.getHandle(run.id);
  await insist(() =>
    client.workflow.signalWithStart('evaluate', {
      workflowId: run.id,
      taskQueue: TASK_QUEUES.control,
      args: [{}], // the settings are in the store
      signal: order.signal,
      signalArgs: [{ ...order.goOn, askedAt }],
    }),
  );
  insist(() => handle.result()).then(
    () => (closed = {}),
    (error: unknown) => (closed = { error }),
  );

  let pausing = false;
  for (; ; await sleep(POLL_MS)) {
    if (gone) return gone === 'lost' && !interrupts.asked ? 'lost' : 'stopped';
    const workflow = closed;
    const now = await installation.store.runs.get(run.id);
    if (workflow) {
      const cause = (workflow.error as Error | undefined)?.cause as { type?: string; message: string } | undefined;
      if (cause?.type === 'BadInput') throw new BadInput(cause.message);
    }
    const actedOn = now.askedAt >= askedAt;
    const standsStill = now.status !== 'running' && (now.status !== 'failed' || workflow !== undefined);
    if (standsStill && (actedOn || pausing || workflow)) return 'settled';
    if (workflow?.error && !actedOn) throw (workflow.error as Error).cause ?? workflow.error;
    if (options.detach && actedOn && !pausing && now.status === 'running') {
      if (now.preflight || Date.now() - askedAt > DETACH_PATIENCE_MS) return 'settled';
    }

    if (interrupts.asked && !pausing) {
      pausing = true;
      view.stop();
      // A run that has just ended takes no signal, and needs none.
      await insist(() => handle.signal('pause')).catch(() => {});
      note(`Pausing once the calls in flight are saved. Ctrl-C again leaves that to the background.`);
      interrupts.onAnother(() => note(`Resume with: ${command('resume', run.id)}`));
    }
    if (!options.detach) await view.update(installation, now);
  }
}

function report(summary: RunSummary, options: DriveOptions, session?: Session): void {
  const { runId, status } = summary;
  show(options, summary, () => formatSummary(summary));
  process.exitCode = EXIT_OF_STATUS[status];

  const advice = options.json ? note : (text: string): void => show({}, text, () => text);
  const stack = session?.supervisor?.stack;
  if (stack?.uiUrl) {
    const staysUp = stack.stays || status === 'running';
    advice(
      `\nWeb UI: ${stack.uiUrl}/namespaces/default/workflows/${encodeURIComponent(runId)}${staysUp ? '' : ` (\`${command('up')}\` keeps it open)`}`,
    );
  }
  const next = {
    running: command('status', runId),
    paused: command('resume', runId),
    incomplete: command('retry', runId),
    cancelled: command('resume', runId),
    failed: command('doctor'),
    completed: summary.results.some(({ subset }) => subset)
      ? command('eval', '--suite', 'math-lite', '--dry-run')
      : command('runs'),
  };
  advice(`Next: ${next[status]}`);
}
