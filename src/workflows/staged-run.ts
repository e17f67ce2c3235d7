import { executeChild, getExternalWorkflowHandle, patched } from '@temporalio/workflow';
import { type ShardUpdate, STAGE } from '../core/temporal-names.ts';
import type { RunState } from '../core/types/run.ts';
import type { PendingChildRun } from '../engine/runs/child-runs.ts';
import { beginStages, whyStopped } from './activities.ts';
import type { Steps } from './durable-run.ts';
import { evaluate } from './evaluate.ts';
import { howStoppedFromOutside } from './failures.ts';
import { nextStateAfterStages } from './next-state.ts';

/** A stage cannot go on, and the parent run takes its state. */
class Halt extends Error {
  readonly state: RunState;

  constructor(state: RunState) {
    super(state.reason);
    this.state = state;
  }
}

function stateOfHalt(error: unknown): RunState {
  if (error instanceof Halt) return error.state;
  throw error;
}

/** Returns why the stages stopped short, or null. */
export function untilHalted(stages: () => Promise<void>): Promise<RunState | null> {
  return stages().then(() => null, stateOfHalt);
}

export function haltOn(state: RunState | null): void {
  if (state) throw new Halt(state);
}

/** Halts if a person ends the child workflow. Starting it again would spend what they meant to save. */
export async function unlessStopped<Result>(id: string, child: Promise<Result>): Promise<Result> {
  try {
    return await child;
  } catch (error) {
    const how = howStoppedFromOutside(error);
    if (!how || !patched('halts-with-its-child')) throw error;
    const reason = `The workflow ${id} was ${how}. What was saved is kept.`;
    throw new Halt({ status: 'incomplete', cause: 'outside', reason });
  }
}

export type Announce = (update: ShardUpdate) => Promise<void> | void;

/** For a child workflow, which can report progress to its run only by a signal. */
export function signalTo(runId: string): Announce {
  return (update) => getExternalWorkflowHandle(runId).signal('shardUpdate', update);
}

/** Samples one batch as a child run, unless it is done. Returns why it stopped short, or null. */
export async function runChild(
  id: string,
  pending: PendingChildRun | null,
  waitingFor: string,
  announce: Announce,
): Promise<RunState | null> {
  if (!pending) return null;
  await announce({ shard: STAGE, waitingFor, runSaved: pending.runSaved });
  const { status } = await unlessStopped(id, executeChild(evaluate, { workflowId: id, args: [{}] }));
  return status === 'completed' ? null : whyStopped(id);
}

/**
 * The work of a job with several stages. `stages` returns the run's final state, or stops through `haltOn`.
 * Each stage asks the store what is done, so the job resumes by starting from the top.
 */
export function inStages(stages: (runId: string, announce: Announce) => Promise<RunState>): Steps['work'] {
  return async (run, request) => {
    const begun = await beginStages({ runId: run.id, ...request });
    const outcome = await run.supervise({
      begun,
      request,
      deadlineAt: begun.deadlineAt,
      task: () => stages(run.id, (update) => run.progress.update(update)).catch(stateOfHalt),
      restartsFor: () => false, // new limits apply from the next child run on
    });
    return nextStateAfterStages(outcome, Date.now());
  };
}
