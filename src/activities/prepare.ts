import { BadInput } from '../core/errors.ts';
import { isTree } from '../core/schema.ts';
import { parseEvaluateInput } from '../engine/settings/input.ts';
import { fromWorkflowInput } from '../engine/settings/workflow-input.ts';
import type { Job } from '../jobs/job.ts';
import { registerRun } from '../jobs/register.ts';
import type { Store } from '../store/store.ts';
import { activity } from './attempt.ts';

export type Prepare = (start: { runId: string; input: unknown; isChild?: boolean }) => Promise<void>;

function withoutDisplay(given: unknown): unknown {
  if (!isTree(given)) return given;
  const { forDisplay: _shown, ...input } = given;
  return input;
}

/** A workflow's first activity, which registers its run. */
export function prepareActivity(job: Job, store: Store): Prepare {
  return activity(async ({ runId, input, isChild }) => {
    if (isChild && (await store.runs.find(runId))?.parent) return; // its parent has registered it
    const parsed = job.parseInput(withoutDisplay(input));
    parseEvaluateInput({ runId }, () => 'The workflow id');
    if ((parsed.runId ?? runId) !== runId)
      throw new BadInput('"runId" differs from the workflow id, which is the run id. Leave it out.');
    await fromWorkflowInput(parsed, (env) => registerRun(job, store, runId, parsed, env));
  });
}
