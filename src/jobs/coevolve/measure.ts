import type { RunSummary, Scored } from '../../core/types/results.ts';
import { compareRuns } from '../../engine/compare/compare.ts';
import { levelsOf } from '../../engine/results/analysis.ts';
import { shareOneGrader, underTodaysGrader } from '../../engine/results/regraded.ts';
import { summarize } from '../../engine/results/summary.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { endingsOf, gainWhenAnswered } from '../train/answered.ts';
import { policyAfter } from './policies.ts';
import type { Baseline, CoevolutionSummary, Gain, Measurement } from './result-types.ts';
import { type BatchName, childRunIdOf, isHeldOut, type IterationKey } from './stages.ts';
import { type Coevolution, stageResults } from './stored.ts';

/** The summary goes into workflow history, and a data set may give every task a level of its own. */
const MOST_LEVELS = 10;

type Measurements = Pick<CoevolutionSummary, 'baseline' | 'iterations'>;

/** Finds the child run that measured the executor as it was after an iteration. */
type Find = (batch: BatchName, iteration: number) => Promise<Run | undefined>;

/** It falls back to earlier iterations, because one that did not change the executor has no evaluation of its own. */
function finder(store: Store, runId: string, { regrade = false } = {}): Find {
  return async function find(batch, iteration): ReturnType<Find> {
    const child = await store.runs.find(childRunIdOf({ runId, iteration, batch }));
    if (!child) return iteration > 0 ? find(batch, iteration - 1) : undefined;
    return regrade ? underTodaysGrader(store, child) : child;
  };
}

function headline({ averages, results }: RunSummary): Scored {
  const { score, ci95 } = averages.at(-1) ?? results[0]!;
  return { score, ci95 };
}

async function scoreOf(store: Store, child: Run | undefined): Promise<Scored | null> {
  return child ? headline(await summarize(store, child)) : null;
}

async function measure(store: Store, find: Find, iteration: number): Promise<Measurement> {
  const child = (await find('evaluation', iteration))!;
  const summary = await summarize(store, child);
  const { runId, results, averages } = summary;
  const levels = results.length === 1 ? await levelsOf(store, child) : [];
  return {
    ...headline(summary),
    evaluationRunId: runId,
    results,
    averages,
    toolCallsPerSample: sumOf(results, ({ tool }) => tool?.calls ?? 0) / sumOf(results, ({ samples }) => samples),
    ...(levels.length > 1 && levels.length <= MOST_LEVELS && { byLevel: levels }),
    greedy: await scoreOf(store, await find('greedy', iteration)),
  };
}

async function measureBaseline(store: Store, find: Find): Promise<Baseline> {
  return { ...(await measure(store, find, 0)), withoutTool: (await scoreOf(store, await find('without-tool', 0)))! };
}

async function gainOf(store: Store, find: Find, iteration: number): Promise<Gain | null> {
  const [before, after] = [(await find('evaluation', 0))!, (await find('evaluation', iteration))!];
  if (before.id === after.id) return null;
  const { difference, ci95, uncorrectedPValue } = (await compareRuns(store, before, after)).rows.at(-1)!;
  return { difference, ci95, pValue: uncorrectedPValue };
}

/** Records how the executor did on the held-out tasks, which ends the baseline or an iteration. */
export async function closeIteration(store: Store, key: IterationKey): Promise<void> {
  const { runId, iteration } = key;
  const find = finder(store, runId);
  const [before, after] = [(await find('evaluation', 0))!, (await find('evaluation', iteration))!];
  const endings = await endingsOf(store, after);
  if (iteration === 0)
    return stageResults(store).save('baseline', key, { ...(await measureBaseline(store, find)), ...endings });

  const { trainer } = (await store.runs.get<Coevolution>(runId)).jobData.recipe;
  const { frontierTasks, meanToolCalls, votes } = (await stageResults(store).find('frontier', key))!;
  await stageResults(store).save('iteration', key, {
    iteration,
    ...(await measure(store, find, iteration)),
    ...endings,
    gain: await gainOf(store, find, iteration),
    gainWhenAnswered: before.id === after.id ? null : await gainWhenAnswered(store, before, after),
    checkpoint: trainer && (await policyAfter(store, runId, 'executor', iteration)).checkpoint,
    curriculumCheckpoint: trainer && (await policyAfter(store, runId, 'curriculum', iteration)).checkpoint,
    frontierTasks,
    meanToolCalls,
    votes,
    firstExecutorPassRate: await scoreOf(store, await store.runs.find(childRunIdOf({ ...key, batch: 'difficulty' }))),
  });
}

/** As they were recorded. If the grader was upgraded between them, all are scored again by the current one. */
export async function measurementsOf(store: Store, runId: string): Promise<Measurements> {
  const baseline = (await stageResults(store).find('baseline', { runId, iteration: 0 })) ?? null;
  const recorded = (await stageResults(store).all('iteration', runId)).map(({ value }) => value);
  const heldOut = (await store.runs.childrenOf(runId)).filter(({ stage }) => isHeldOut(stage));
  if (!baseline || (await shareOneGrader(store, heldOut))) return { baseline, iterations: recorded };

  const find = finder(store, runId, { regrade: true });
  const iterations = await Array.fromAsync(recorded, async (each) => {
    const gain = await gainOf(store, find, each.iteration);
    return { ...each, ...(await measure(store, find, each.iteration)), gain };
  });
  return { baseline: { ...baseline, ...(await measureBaseline(store, find)) }, iterations };
}
