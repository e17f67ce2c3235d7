import { executeChild } from '@temporalio/workflow';
import type { RunSummary } from '../core/types/results.ts';
import type { RunState } from '../core/types/run.ts';
import type { IterationKey, Outline } from '../jobs/coevolve/stages.ts';
import { closeIteration, conclude, keepFrontier, outlineCoevolution, prepareCoevolution } from './activities.ts';
import { stagesAt } from './coevolve-stages.ts';
import { type Carried, runDurably } from './durable-run.ts';
import { type Announce, haltOn, inStages, signalTo, unlessStopped, untilHalted } from './staged-run.ts';

/** The Agent0 method. The workflow id is the run id, and starting it again does only the work that is missing. */
export async function coevolve(input: unknown, carried?: Carried): Promise<RunSummary> {
  return runDurably(carried, { prepare: (runId) => prepareCoevolution({ runId, input }), work: inStages(stages) });
}

async function stages(runId: string, announce: Announce): Promise<RunState> {
  const outline = await outlineCoevolution(runId);
  const baseline = { runId, iteration: 0 };
  const { createBase, evaluate } = stagesAt(baseline, announce);
  if (outline.needsBase) await createBase();
  await evaluate('evaluation', 'without-tool', 'greedy');
  await closeIteration(baseline);

  for (let iteration = outline.firstIteration; iteration <= outline.iterations; iteration++) {
    const workflowId = `${runId}/iteration-${iteration}`;
    const child = executeChild(coevolveIteration, { workflowId, args: [{ runId, iteration }, outline] });
    haltOn(await unlessStopped(workflowId, child));
  }
  return conclude(runId);
}

/** Returns why it stopped short, or null. */
export async function coevolveIteration(key: IterationKey, outline: Outline): Promise<RunState | null> {
  const { sample, train, evaluate } = stagesAt(key, signalTo(key.runId));
  return untilHalted(async () => {
    // The executor is frozen. The curriculum agent learns to pose tasks that split its votes and make it use the tool.
    for (let step = 1; step <= outline.curriculumSteps; step++) {
      await sample('proposals', step);
      await sample('attempts', step);
      await train('curriculum', step);
    }

    // The curriculum agent is frozen. Its tasks that are neither too easy nor too hard keep the majority's answer.
    await sample('pool');
    await sample('votes');
    const frontierTasks = await keepFrontier(key);

    // The executor learns from fresh rollouts on them.
    for (let step = 1; frontierTasks > 0 && step <= outline.executorSteps; step++) {
      await sample('rollouts', step);
      await train('executor', step);
    }

    await sample('difficulty');
    await evaluate('evaluation', 'greedy');
    await closeIteration(key);
  });
}
