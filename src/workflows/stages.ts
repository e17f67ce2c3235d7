import { executeChild } from '@temporalio/workflow';
import { type AgentName, type BatchName, describeStage, partIdOf } from '../coevolution/stages.ts';
import type { RunState } from '../runs/types.ts';
import { createBase, planBatch, train, whyStopped } from './activities.ts';
import { evaluate } from './evaluate.ts';
import type { ShardUpdate } from './messages.ts';

export interface Place {
  runId: string;
  /** 0 is the baseline. */
  iteration: number;
}

/** Each asks the store first, so a stage that is done costs one activity. */
interface Stages {
  createBase: () => Promise<void>;
  sample: (batch: BatchName, step?: number) => Promise<void>;
  evaluate: (...batches: BatchName[]) => Promise<void>;
  train: (agent: AgentName, step: number) => Promise<void>;
}

/** A stage cannot go on, and the whole run takes its state. */
class Halt extends Error {
  readonly state: RunState;

  constructor(state: RunState) {
    super(state.reason);
    this.state = state;
  }
}

export async function untilHalted(stages: () => Promise<void>): Promise<RunState | null> {
  try {
    await stages();
    return null;
  } catch (error) {
    if (error instanceof Halt) return error.state;
    throw error;
  }
}

function haltOn(state: RunState | null): void {
  if (state) throw new Halt(state);
}

export function stagesAt(place: Place, announce: (update: ShardUpdate) => Promise<void> | void): Stages {
  async function sample(batch: BatchName, step?: number): Promise<void> {
    const stage = { ...place, batch, step };
    const pending = await planBatch(stage);
    if (!pending) return;
    const update: ShardUpdate = { shard: 'stage', waitingFor: describeStage(stage), runSaved: pending.runSaved };
    await announce(update);
    const { status, runId } = await executeChild(evaluate, { workflowId: partIdOf(stage), args: [{}] });
    if (status !== 'completed') haltOn(await whyStopped(runId));
  }

  return {
    sample,
    createBase: async () => haltOn(await createBase(place.runId)),
    train: async (agent, step) => haltOn(await train({ ...place, agent, step })),
    async evaluate(...batches) {
      for (const batch of batches) await sample(batch);
    },
  };
}
