import { makeContinueAsNewFunc, patched, workflowInfo } from '@temporalio/workflow';
import type { Pass } from '../activities/runs.ts';
import { asksForMatrix, MATRIX } from '../core/jobs.ts';
import type { RunSummary } from '../core/types/results.ts';
import { firstRetryState } from '../engine/rollout/retry-state.ts';
import { beginPass, preflight, preflightPolicy, preflightSandbox, prepareRun, report } from './activities.ts';
import { closeProviderBatches } from './close-provider-batches.ts';
import type { DesiredState, Request } from './desired-state.ts';
import { type Carried, type DurableRun, runDurably } from './durable-run.ts';
import { upgradeOutcome } from './first-release.ts';
import { type Ending, keepTrying } from './keep-trying.ts';
import { needsNewPass, nextState } from './next-state.ts';
import { rollOut } from './rollout.ts';

/** Evaluates a model. The workflow id is the run id, and starting it again does only the work that is missing. */
export async function evaluate(input: unknown, carried?: Carried): Promise<RunSummary> {
  if (asksForMatrix(input) && patched('matrix')) return makeContinueAsNewFunc({ workflowType: MATRIX })(input);
  const isChild = workflowInfo().parent !== undefined;
  return runDurably(carried, {
    prepare: (runId) => prepareRun({ runId, input, isChild }),
    work: runPass,
    windUp: async (runId) => {
      if (patched('provider-batches')) await closeProviderBatches(runId);
    },
  });
}

/** One pass over the pending shards. */
async function runPass(run: DurableRun, request: Request): Promise<DesiredState> {
  const { id: runId, progress } = run;
  const pass = await beginPass({ runId, askedAt: request.askedAt, retry: request.retry, unasked: request.unasked });
  const outcome = await run.supervise({
    begun: pass,
    request,
    deadlineAt: pass.limits.deadlineAt,
    task: async () => {
      const checked = await runPreflight(run, pass, request);
      const ending = checked.kind === 'done' ? await rollOut(runId, pass, progress) : checked;
      // Any other pause leaves the batches at the provider, since their results will be wanted.
      if (pass.limits.batch && ending.kind === 'pause' && ending.cause === 'measures-nothing')
        await closeProviderBatches(runId);
      return ending;
    },
    restartsFor: (resume, limits) =>
      needsNewPass(pass, resume, { limits, hasFailedOrWaitingShards: progress.hasFailedOrWaitingShards }),
  });
  const { summary } = await report({ runId });
  return nextState(upgradeOutcome(outcome), summary, Date.now());
}

/** Checks the sandbox, the model and the judge, as far as the pass needs them, before any task is paid for. */
async function runPreflight(
  { id: runId, progress }: DurableRun,
  pass: Pass,
  { acceptModelChange }: Request,
): Promise<Ending> {
  if (pass.shards.length === 0) return { kind: 'done' };
  const { retryForMs } = pass.limits;
  const checks = [
    (pass.usesTool || pass.scoresInSandbox === true) && (() => preflightSandbox(runId)),
    !pass.inTraining && (() => preflight({ runId, role: 'model', acceptModelChange })),
    // A model in training needs no test request, but its environment's tests and simulated user do.
    pass.inTraining &&
      pass.hasEnvironment === true &&
      (() => preflightPolicy({ runId, role: 'model', acceptModelChange })),
    pass.judged && (() => preflight({ runId, role: 'judge', acceptModelChange })),
  ];
  for (const round of checks.filter((check) => check !== false)) {
    const checked = await keepTrying({
      round,
      retryForMs,
      retryState: firstRetryState(pass.outageSince, retryForMs),
      onWait: (waitingFor) => progress.update({ shard: 'preflight', waitingFor }),
    });
    progress.shardClosed('preflight');
    if (checked.kind !== 'done') return checked;
  }
  return { kind: 'done' };
}
