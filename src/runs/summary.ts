import type { Served } from '../models/types.ts';
import { estimateAccuracy } from '../stats/interval.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { costSoFar, episodeCount } from './settings.ts';
import type { BenchmarkResult, RunSummary } from './result-types.ts';
import type { BenchmarkSettings } from './settings-types.ts';

const FAILED_SHARDS_SHOWN = 20;

function percent(share: number): number {
  return Number((share * 100).toFixed(8)); // 0.57 * 100 is not 57 in floating point
}

async function resultOf(store: Store, run: Run, benchmark: BenchmarkSettings): Promise<BenchmarkResult> {
  const { name, tasks, totalTasks, repeats } = benchmark;
  const { byTask, ...counts } = await store.results.tally(run, name);
  const samples = byTask.reduce((sum, group) => sum + group.tasks * group.samples, 0);
  const estimate = estimateAccuracy(byTask);
  return {
    benchmark: name,
    tasks,
    totalTasks,
    subset: tasks < totalTasks,
    repeats,
    samples,
    missing: tasks * repeats - samples,
    correct: byTask.reduce((sum, group) => sum + group.tasks * group.correct, 0),
    ...counts,
    score: estimate && percent(estimate.mean),
    ci95: estimate && [percent(estimate.ci95[0]), percent(estimate.ci95[1])],
  };
}

function mixWarnings(served: Served[]): string[] {
  return (['model', 'provider', 'fingerprint'] as const).flatMap((field) => {
    const values = [...new Set(served.flatMap((backEnd) => backEnd[field] ?? []))];
    if (values.length < 2) return [];
    return `Replies came from a mix of ${values.length} ${field}s: ${values.slice(0, 5).join(', ')}${values.length > 5 ? ', …' : ''}.`;
  });
}

export async function summarize(store: Store, run: Run): Promise<RunSummary> {
  const results: BenchmarkResult[] = [];
  for (const benchmark of run.settings.benchmarks) results.push(await resultOf(store, run, benchmark));
  const served = await store.notes.served(run.id);
  const failed = await store.shards.list(run.id, 'failed', FAILED_SHARDS_SHOWN);
  return {
    runId: run.id,
    status: run.status,
    reason: run.reason,
    waitingFor: await store.notes.waitingFor(run.id),
    model: run.settings.model,
    served,
    createdAt: new Date(run.createdAt).toISOString(),
    endedAt: run.endedAt === null ? null : new Date(run.endedAt).toISOString(),
    progress: { saved: run.saved, total: episodeCount(run.settings) },
    shards: await store.shards.count(run.id),
    failedShards: failed.map(({ id, error }) => ({ shard: id, error: error ?? '' })),
    results,
    usage: {
      requests: run.requests,
      promptTokens: run.promptTokens,
      completionTokens: run.completionTokens,
      costUsd: costSoFar(run),
      unconfirmedUsd: (await store.ledger.reserved(run.id)).lost,
    },
    warnings: [...(await store.notes.warnings(run.id)), ...mixWarnings(served)],
  };
}
