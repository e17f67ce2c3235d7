import type { Served } from '../models/types.ts';
import type { RunSummary } from '../runs/result-types.ts';
import { episodeCount } from '../runs/settings.ts';
import { mixWarnings, summarize } from '../runs/summary.ts';
import { sumOf } from '../stats/sums.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { type History, outcomesOf } from './outcomes.ts';
import type { Baseline, CoevolutionSummary, IterationResult } from './result-types.ts';
import { workloadOf } from './workload.ts';

export async function historyOf({ milestones }: Store, runId: string): Promise<History> {
  return {
    curriculum: await milestones.all('curriculum', runId),
    frontier: await milestones.all('frontier', runId),
    executor: await milestones.all('executor', runId),
  };
}

/** The earliest of equals, since it is the same weights or took less training. */
function bestOf(baseline: Baseline | null, iterations: IterationResult[]): CoevolutionSummary['best'] {
  if (!baseline) return null;
  const candidates = [{ iteration: 0, checkpoint: null, score: baseline.score }, ...iterations];
  const { iteration, checkpoint } = candidates.toSorted((left, right) => right.score! - left.score!)[0]!;
  return { iteration, checkpoint };
}

async function waitingFor(store: Store, run: Run, part: Run | undefined): Promise<string | null> {
  if (run.status !== 'running') return null;
  if (!part) return store.notes.waitingFor(run.id);
  const wait = await store.notes.waitingFor(part.id);
  const stage = `${part.id.slice(run.id.length + 1)}, ${part.saved} of ${episodeCount(part.settings)}`;
  return wait ? `${wait} (${stage})` : stage;
}

/** Of an endpoint's batches. A model in training is served under a new name at each step. */
async function servedOf(store: Store, run: Run, parts: Run[]): Promise<Served[]> {
  const served = await Promise.all((run.recipe!.trainer ? [] : parts).map(({ id }) => store.notes.served(id)));
  return [...new Map(served.flat().map((each) => [JSON.stringify(each), each])).values()];
}

export async function summarizeCoevolution(store: Store, run: Run): Promise<CoevolutionSummary> {
  const recipe = run.recipe!;
  const parts = await store.runs.partsOf(run.id);
  const total = (count: 'saved' | 'requests' | 'promptTokens' | 'completionTokens' | 'costUsd'): number =>
    sumOf(parts, (part) => part[count]);
  const baseline = (await store.milestones.find('baseline', { runId: run.id, iteration: 0 })) ?? null;
  const iterations = (await store.milestones.all('iteration', run.id)).map(({ value }) => value);
  const history = await historyOf(store, run.id);
  const open = parts.find(({ status }) => status !== 'completed');
  const own = await summarize(store, { ...run, costUsd: total('costUsd') });
  const { results, averages } = iterations.at(-1) ?? baseline ?? own;
  const planned = sumOf(workloadOf(recipe, run.settings), ({ rollouts }) => rollouts);
  const evaluationWarnings = baseline ? await store.notes.warnings(baseline.evaluationRunId) : [];
  const served = await servedOf(store, run, parts);
  return {
    ...own,
    served,
    waitingFor: await waitingFor(store, run, open),
    progress: { saved: total('saved'), total: run.status === 'completed' ? total('saved') : planned },
    shards: await store.shards.count((open ?? run).id),
    failedShards: open ? (await summarize(store, open)).failedShards : [],
    results,
    averages,
    usage: {
      ...own.usage,
      requests: total('requests'),
      promptTokens: total('promptTokens'),
      completionTokens: total('completionTokens'),
    },
    warnings: [...new Set([...own.warnings, ...evaluationWarnings, ...mixWarnings(served)])],
    config: recipe.config,
    seed: recipe.seed,
    ablation: recipe.ablation,
    toy: recipe.toyWarmUp !== undefined,
    weightsChanged: [...history.curriculum, ...history.executor].some(
      ({ value }) => value.update?.outcome === 'applied',
    ),
    baseline,
    iterations,
    best: bestOf(baseline, iterations),
    outcomes: outcomesOf(history),
  };
}
