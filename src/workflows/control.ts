import {
  allHandlersFinished,
  type ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  defineUpdate,
  patched,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { SEND_AGAIN } from '../core/temporal-names.ts';
import { afterCommand, type Command, type DesiredState, readResume } from './desired-state.ts';
import { failure } from './failures.ts';

const COMMANDS = {
  resume: 'Go on with what is missing, failed shards included',
  retry: 'Run the failed shards again, or the one in {"shard": ID}',
  pause: 'Start no more calls, and save those in flight',
};

/** For a workflow that has a run's id only for a moment. */
export function refuseCommands(): void {
  const refuse = (): never => {
    throw failure('The workflow is closing.', SEND_AGAIN);
  };
  for (const name of Object.keys(COMMANDS)) setHandler(defineUpdate(name), refuse, { validator: refuse });
}

interface Checks {
  /** Why this shard cannot be retried, if it cannot. */
  objectionTo(shard: string): string | undefined;
  /** A signal has no answer, so the run shows why it was ignored. */
  onIgnored(objection: string): void;
}

/** Holds a run's desired state. Each command is both a signal, and an Update that returns once the store shows it. */
export class Control {
  desired: DesiredState;
  /** Counts the changes of the desired state. */
  version = 0;
  /** The latest version that the store shows. */
  storedVersion = -1;
  /** When the run was last asked to resume. It is stored with every state, even if a pause came before any work. */
  askedAt = 0;
  private refusal: ApplicationFailure | undefined;

  constructor(carried: DesiredState | undefined, checks: Checks) {
    const request = { askedAt: workflowInfo().startTime.getTime(), retry: true, acceptModelChange: false };
    this.desired = carried ?? { kind: 'running', request, isDefault: true };

    for (const [name, description] of Object.entries(COMMANDS)) {
      const read = (given: unknown): Command => (name === 'pause' ? { kind: 'pause' } : readResume(given, Date.now()));
      const objectionTo = (command: Command): string | undefined =>
        command.kind === 'resume' && typeof command.request.retry === 'string'
          ? checks.objectionTo(command.request.retry)
          : undefined;
      const obeyUnlessMistaken = (given: unknown): void => {
        const objection = objectionTo(read(given));
        if (objection && patched('ignores-unknown-shards')) checks.onIgnored(objection);
        else this.obey(read(given));
      };
      const validator = (given: unknown): void => {
        if (this.desired.kind === 'closed') throw failure('The workflow is closing.', SEND_AGAIN);
        const objection = objectionTo(read(given));
        if (objection) throw failure(objection, 'BadInput');
      };
      const obeyAndAnswer = (given: unknown): Promise<void> => {
        this.obey(read(given));
        return this.untilStored(this.version);
      };
      setHandler(defineSignal<[unknown]>(name), obeyUnlessMistaken, { description });
      setHandler(defineUpdate<void, [unknown]>(name), obeyAndAnswer, { description, validator });
    }
    CancellationScope.current().cancelRequested.catch(() =>
      this.set({ kind: 'closed', state: { status: 'cancelled' } }),
    );
  }

  set(desired: DesiredState): void {
    this.desired = desired;
    this.version++;
  }

  /** An Update cannot outlive its execution. Those whose command the store does not show yet fail with `refusal`. */
  answerUpdates(refusal = failure('The workflow continues as new.', SEND_AGAIN)): Promise<void> {
    this.refusal = refusal;
    return condition(allHandlersFinished);
  }

  private obey(command: Command): void {
    const next = afterCommand(this.desired, command, Date.now());
    if (next) this.set(next);
    if (next?.kind === 'running') this.askedAt = next.request.askedAt;
  }

  private async untilStored(version: number): Promise<void> {
    const isStored = (): boolean => this.storedVersion >= version;
    await CancellationScope.nonCancellable(() => condition(() => isStored() || this.refusal !== undefined));
    if (!isStored()) throw this.refusal;
  }
}
