import { CancellationScope, executeChild } from '@temporalio/workflow';
import type { RunSummary } from '../core/types/results.ts';
import { endedFromOutside } from '../engine/runs/liveness.ts';
import { beginStages, closeCells, failCell, openCells, prepareMatrix } from './activities.ts';
import type { DesiredState, Request } from './desired-state.ts';
import { type Carried, type DurableRun, runDurably } from './durable-run.ts';
import { evaluate } from './evaluate.ts';
import { howStoppedFromOutside, rootCause } from './failures.ts';
import { nextStateAfterStages } from './next-state.ts';

/** Evaluates each combination of models, prompts and agents as a child run. Starting it again does what is missing. */
export async function matrix(input: unknown, carried?: Carried): Promise<RunSummary> {
  return runDurably(carried, { prepare: (runId) => prepareMatrix({ runId, input }), work: runCells });
}

async function runCells(run: DurableRun, request: Request): Promise<DesiredState> {
  const begun = await beginStages({ runId: run.id, ...request });
  const { lanes, limits } = await openCells(run.id);
  const outcome = await run.supervise({
    begun,
    request,
    deadlineAt: begun.deadlineAt,
    task: async () => {
      // Even when the run is stopping, every cell must have saved its calls in flight first.
      const endings = await Promise.allSettled(lanes.map(runLane));
      for (const ending of endings) if (ending.status === 'rejected') throw ending.reason;
      return closeCells(run.id);
    },
    restartsFor: (resume, now) => resume.acceptModelChange || JSON.stringify(now) !== JSON.stringify(limits),
  });
  return nextStateAfterStages(outcome, Date.now());
}

/** A cell that fails is recorded, and the others go on. */
async function runLane(cells: string[]): Promise<void> {
  for (const id of cells) {
    try {
      await executeChild(evaluate, { workflowId: id, args: [{}] });
    } catch (error) {
      if (CancellationScope.current().consideredCancelled) throw error;
      const how = howStoppedFromOutside(error);
      await failCell({ id, ...(how ? endedFromOutside(how) : { reason: rootCause(error).message }) });
    }
  }
}
