// Pause, resume, retry and cancel, by the code that the commands use. One may take minutes, so it outlives its request.
import { BadInput, messageOf } from '../core/errors.ts';
import { readProcessEnv } from '../core/process-env.ts';
import type { RunStatus } from '../core/types/run.ts';
import { parseEvaluateInput } from '../engine/settings/input.ts';
import { prepareOrder, startDetached } from '../runtime/client/continue.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { CANCEL, PAUSE, stopRun } from '../runtime/client/stop.ts';
import { supervisorIsAlive } from '../runtime/supervisor-state.ts';
import type { Run } from '../store/runs.ts';
import type { ActionName, ActionState } from './live/types.ts';

export const ACTION_NAMES: ActionName[] = ['pause', 'resume', 'retry', 'cancel'];

const ACTIONS: Record<RunStatus, ActionName[]> = {
  running: ['pause', 'cancel'],
  paused: ['resume', 'cancel'],
  incomplete: ['retry', 'cancel'],
  cancelled: ['resume'],
  failed: ['resume'],
  completed: [],
};

const NO_WORKER = 'No worker is running, so nothing is being sent.';
const START_ONE = 'Start one with `agent0 worker` or `agent0 up`, or under Compose start the service "worker".';
const BATCHES_LEFT_OPEN = 'The provider has not ended all of the batches. Cancel again to collect them.';

/** A child run is commanded through its parent. One that would go on by itself can still be paused. */
export function actionsFor(run: Run, seenAs: RunStatus): ActionName[] {
  if (run.parent) return [];
  return [...new Set([...ACTIONS[seenAs], ...(PAUSE.isStopped(run) ? [] : ['pause' as const])])];
}

/** The fields of an action's form. */
export type Fields = Partial<Record<'shard' | 'budgetUsd' | 'acceptModelChange', string>>;

async function hasWorker({ home, store }: Installation): Promise<boolean> {
  const workers = await store.workers.alive();
  return supervisorIsAlive(home) || workers.some(({ servesSince, callsModels }) => servesSince === 0 && callsModels);
}

const stateKey = ({ status, askedAt }: Run): string => `${status} ${askedAt}`;

export class Actions {
  /** `failedIn` is the run's state when the action failed. Its error is shown until that changes. */
  private readonly last = new Map<string, ActionState & { failedIn?: string }>();
  private readonly installation: Installation;
  private readonly startsWorkers: boolean;

  constructor(installation: Installation, startsWorkers: boolean) {
    this.installation = installation;
    this.startsWorkers = startsWorkers;
  }

  get adviceWithNoWorker(): string {
    return this.startsWorkers
      ? `${NO_WORKER} What was saved is kept. Resume starts a worker for this run, and \`agent0 up\` goes on with every interrupted run.`
      : `${NO_WORKER} What was saved is kept. ${START_ONE}`;
  }

  stateOf(run: Run): ActionState | null {
    const { failedIn = stateKey(run), ...state } = this.last.get(run.id) ?? {};
    return 'name' in state && failedIn === stateKey(run) ? state : null;
  }

  /** Throws if the order is refused. Otherwise it is under way, and `stateOf` tells how it goes. */
  async begin(run: Run, name: ActionName, fields: Fields): Promise<void> {
    if (run.parent) throw new BadInput(`"${run.id}" is a child run of "${run.parent}". Use that run's page.`);
    if (!this.startsWorkers && !(await hasWorker(this.installation))) throw new BadInput(`${NO_WORKER} ${START_ONE}`);
    const state: ActionState & { failedIn?: string } = { name };
    const work = await this.prepare(run, state, fields);
    this.last.set(run.id, state);
    work().then(
      () => this.last.get(run.id) === state && this.last.delete(run.id),
      async (error: unknown) => {
        const now = await this.installation.store.runs.get(run.id).catch(() => run);
        Object.assign(state, { error: messageOf(error), failedIn: stateKey(now) });
      },
    );
  }

  private async prepare(run: Run, state: ActionState, fields: Fields): Promise<() => Promise<void>> {
    // As a command would, it takes a key or a price that has changed since the viewer began.
    const { AGENT0_DATABASE_URL } = this.installation.env;
    const installation = { ...this.installation, env: { ...readProcessEnv(), AGENT0_DATABASE_URL } };
    const { name } = state;
    if (name === 'pause' || name === 'cancel') {
      return async () => {
        const stopping = name === 'pause' ? PAUSE : CANCEL;
        const { leftBatchesOpen } = await stopRun(installation, run, stopping, (text) => (state.waitingFor = text));
        if (leftBatchesOpen) throw new Error(BATCHES_LEFT_OPEN);
      };
    }
    const budget = fields.budgetUsd?.trim().replace(/^\$/, '');
    const limits = parseEvaluateInput(budget ? { budgetUsd: Number(budget) } : {}, () => 'The budget');
    const shard = name === 'retry' ? fields.shard : undefined;
    const order = { command: name, shard, acceptModelChange: fields.acceptModelChange === 'on' || undefined };
    const registered = await prepareOrder(installation, run, order, limits);
    return () => startDetached(installation, registered, order);
  }
}
