import type { RunSummary } from '../core/types/results.ts';
import type { RunState } from '../core/types/run.ts';
import { childRunIdOf, describeStage, isValidated, type Stage } from '../jobs/train/stages.ts';
import {
  checkModel,
  chooseCheckpoint,
  closeTraining,
  closeTrainingBatch,
  outlineTraining,
  planTrainingBatch,
  prepareTraining,
  takeStep,
} from './activities.ts';
import { type Carried, runDurably } from './durable-run.ts';
import { type Announce, haltOn, inStages, runChild } from './staged-run.ts';

/** Trains one model. The workflow id is the run id, and starting it again does only the work that is missing. */
export async function train(input: unknown, carried?: Carried): Promise<RunSummary> {
  return runDurably(carried, { prepare: (runId) => prepareTraining({ runId, input }), work: inStages(stages) });
}

async function stages(runId: string, announce: Announce): Promise<RunState> {
  async function sample(batch: Stage['batch'], step: number): Promise<void> {
    const stage = { runId, batch, step };
    const stopped = await runChild(childRunIdOf(stage), await planTrainingBatch(stage), describeStage(stage), announce);
    haltOn(await closeTrainingBatch({ ...stage, stopped }));
  }

  const outline = await outlineTraining(runId);
  if (outline.needsBase) haltOn(await checkModel(runId));

  // The last step that was taken may still lack its validation.
  for (let step = outline.done; step <= outline.steps; step++) {
    if (step > outline.done) {
      if (outline.samples) await sample('rollouts', step);
      haltOn(await takeStep({ runId, step }));
    }
    if (outline.measures && isValidated(step, outline)) await sample('validation', step);
  }

  if (!outline.measures) return { status: 'completed' };

  // Only now, with the checkpoint chosen, are the held-out tasks opened.
  const step = await chooseCheckpoint(runId);
  await sample('held-out', 0);
  if (step > 0) await sample('held-out', step);
  return closeTraining({ runId, step });
}
