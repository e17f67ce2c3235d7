// What a reset in Temporal's web UI does. The history up to the reset point is out of date, so none of it is acted on.
import {
  CancellationScope,
  condition,
  makeContinueAsNewFunc,
  patched,
  type WorkflowInboundCallsInterceptor,
  workflowInfo,
} from '@temporalio/workflow';
import { endChildren, settleReset } from './activities.ts';
import { refuseCommands } from './control.ts';
import { failure, WAS_RESET } from './failures.ts';

/** These decide nothing from what they once read in the store, so Temporal's own reset suits them. */
const RESET_AS_THEY_ARE = ['alert', 'closeProviderBatches', 'scheduledEvaluation', 'afterReset'];

/** The parts of a run that are no runs themselves. Their input names their run. */
const PARTS = ['shard', 'coevolveIteration', 'evolveHarnessIteration'];

interface ResetWorkflow {
  workflowType: string;
  input: unknown;
  /** The execution that was reset. */
  execution: string;
}

/** `patched` is false while the copied history is replayed, and true from the reset point on. */
const isPastResetPoint = (): boolean => patched('was-reset');

export const leaveAtResetPoint: WorkflowInboundCallsInterceptor = {
  execute(started, next) {
    const { runId, originalExecutionRunId: execution, workflowType } = workflowInfo();
    const work = next(started);
    if (runId === execution || RESET_AS_THEY_ARE.includes(workflowType)) return work;
    const leave = makeContinueAsNewFunc<typeof afterReset>({ workflowType: 'afterReset' });
    return Promise.race([
      work.catch(() => {}),
      CancellationScope.nonCancellable(() => condition(isPastResetPoint)),
    ]).then(() => (isPastResetPoint() ? leave({ workflowType, input: started.args[0], execution }) : work));
  },
};

/** A run that was reset resumes. A shard or a child run hands the request to its run, and says what came of it. */
export async function afterReset({ workflowType, input, execution }: ResetWorkflow): Promise<string> {
  refuseCommands();
  const { workflowId } = workflowInfo();
  await endChildren({ workflowId, execution });
  const { runId, shard } = PARTS.includes(workflowType)
    ? (input as { runId: string; shard?: string })
    : { runId: workflowId };
  const next = await settleReset({ workflowId, execution, runId, shard });
  if (next.kind === 'resume') {
    const start = next.stored ?? { workflowType, input };
    return makeContinueAsNewFunc({ workflowType: start.workflowType })(start.input);
  }
  if (next.kind === 'retried') return next.message;
  throw failure(next.message, WAS_RESET); // a parent that still waits must not take this for a result
}
