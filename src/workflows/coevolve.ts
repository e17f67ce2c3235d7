import { executeChild, getExternalWorkflowHandle } from '@temporalio/workflow';
import type { Outline } from '../coevolution/stages.ts';
import type { RunSummary } from '../runs/result-types.ts';
import type { RunState } from '../runs/types.ts';
import {
  acknowledge,
  beginCoevolution,
  closeIteration,
  conclude,
  keepFrontier,
  prepareCoevolution,
  report,
} from './activities.ts';
import type { Board } from './board.ts';
import { type Carried, DurableRun, type Work } from './durable-run.ts';
import { type Place, stagesAt, untilHalted } from './stages.ts';

/** The Agent0 method. The workflow id is the run id, and starting it again does only the work that is missing. */
export async function coevolve(input: unknown, carried?: Carried): Promise<RunSummary> {
  return new Coevolution(carried).untilClosed(input);
}

async function method(runId: string, outline: Outline, board: Board): Promise<RunState> {
  const baseline = { runId, iteration: 0 };
  const { createBase, evaluate } = stagesAt(baseline, (update) => board.update(update));
  let halt = await untilHalted(async () => {
    if (outline.needsBase) await createBase();
    await evaluate('evaluation', 'without-tool', 'greedy');
    await closeIteration(baseline);
  });
  for (let iteration = outline.firstIteration; !halt && iteration <= outline.iterations; iteration++) {
    const workflowId = `${runId}/iteration-${iteration}`;
    halt = await executeChild(coevolveIteration, { workflowId, args: [{ runId, iteration }, outline] });
  }
  return halt ?? conclude(runId);
}

/** Returns why it stopped short, or null. */
export async function coevolveIteration(place: Place, outline: Outline): Promise<RunState | null> {
  const { sample, train, evaluate } = stagesAt(place, (update) =>
    getExternalWorkflowHandle(place.runId).signal('shardUpdate', update),
  );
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
    const frontierTasks = await keepFrontier(place);

    // The executor learns from fresh rollouts on them.
    for (let step = 1; frontierTasks > 0 && step <= outline.executorSteps; step++) {
      await sample('rollouts', step);
      await train('executor', step);
    }

    await sample('difficulty');
    await evaluate('evaluation', 'greedy');
    await closeIteration(place);
  });
}

class Coevolution extends DurableRun {
  protected prepare(input: unknown): Promise<void> {
    return prepareCoevolution({ runId: this.runId, input });
  }

  protected async work(first: Work): Promise<void> {
    const { runId, control } = this;
    const { outline, deadlineAt } = await beginCoevolution({ runId, ...first.request });
    this.deadlineAt = deadlineAt;
    this.board.show(await report({ runId }));

    const { ending, wish } = await this.supervise(first, {
      task: () => method(runId, outline, this.board),
      alreadyDoes: async ({ askedAt }) => {
        this.deadlineAt = (await acknowledge({ runId, askedAt })).deadlineAt; // other limits hold from the next batch on
        return true;
      },
      isPart: false,
    });
    if (ending?.status === 'completed' || ending?.status === 'failed') return control.close(ending);
    // A resume that came meanwhile may have answered what stopped it.
    if (ending && control.wish === first && wish === first) control.rest(ending);
  }
}
