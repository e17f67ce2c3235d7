import { executeChild } from '@temporalio/workflow';
import type { RunSummary } from '../core/types/results.ts';
import type { RunState } from '../core/types/run.ts';
import { type BatchName, childRunIdOf, describeStage, type IterationKey } from '../jobs/evolve-harness/stages.ts';
import { passesInspection, search } from './activities.ts';
import { type Carried, runDurably } from './durable-run.ts';
import { type Announce, haltOn, inStages, runChild, signalTo, unlessStopped, untilHalted } from './staged-run.ts';

const SEED = 0;

/** An Evo-Bench-style search. The workflow id is the run id, and starting it again does only the work that is missing. */
export async function evolveHarness(input: unknown, carried?: Carried): Promise<RunSummary> {
  return runDurably(carried, { prepare: (runId) => search.prepareSearch({ runId, input }), work: inStages(stages) });
}

async function stages(runId: string, announce: Announce): Promise<RunState> {
  const sample = samplerFor(runId, announce);
  const { surveys, firstIteration, isFrozen } = await search.outlineSearch(runId);

  if (firstIteration === SEED && !isFrozen) {
    for (let harness = 1; harness <= surveys; harness++) await sample(SEED, 'survey', harness);
    await search.splitTasks(runId);
    await sample(SEED, 'validation');
    await search.archiveCandidate({ runId, iteration: SEED });
  }

  if (!isFrozen) {
    for (let iteration = Math.max(1, firstIteration); await search.mayGoOn({ runId, iteration }); iteration++) {
      const workflowId = `${runId}/iteration-${iteration}`;
      const child = executeChild(evolveHarnessIteration, { workflowId, args: [{ runId, iteration }] });
      haltOn(await unlessStopped(workflowId, child));
    }
    // The finalists were chosen for high scores, which are partly luck. So they and the seed harness run again.
    for (const finalist of await search.finalistsOf(runId)) await sample(finalist, 'confirmation');
  }
  const frozen = await search.freezeBest(runId);

  // Only now are the held-out tasks opened, and nothing is chosen afterwards.
  for (const harness of new Set([SEED, frozen])) await sample(harness, 'held-out');
  await sample(SEED, 'votes');
  await search.recordHeldOut(runId);
  return { status: 'completed' };
}

/** One candidate, from the evolver's edit to the archive. Returns why it stopped short, or null. */
export async function evolveHarnessIteration(key: IterationKey): Promise<RunState | null> {
  const { runId, iteration } = key;
  const sample = samplerFor(runId, signalTo(runId));
  return untilHalted(async () => {
    for (let step = 1; ; step++) {
      await sample(iteration, 'evolver', step);
      if (await search.hearEvolver({ ...key, batch: 'evolver', step })) break;
    }

    const inspected = await passesInspection(key);
    if (typeof inspected !== 'boolean') haltOn(inspected);
    if (inspected) {
      await sample(iteration, 'smoke');
      if (await search.passesSmoke(key)) await sample(iteration, 'validation');
    }
    await search.archiveCandidate(key);
  });
}

function samplerFor(
  runId: string,
  announce: Announce,
): (iteration: number, batch: BatchName, step?: number) => Promise<void> {
  return async (iteration, batch, step) => {
    const stage = { runId, iteration, batch, step };
    const stopped = await runChild(
      childRunIdOf(stage),
      await search.planSearchBatch(stage),
      describeStage(stage),
      announce,
    );
    if (stopped && !(await search.goesOnWithout(stage))) haltOn(stopped);
  };
}
