// Each field is named here, so that a new setting that holds a prompt or a secret stays out of workflow history.
import type { Limits } from '../../core/types/run.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import { mockField } from '../../models/mock/label.ts';
import { endpointName } from '../compare/entrants.ts';

function ofBenchmark({ name, tasks, repeats, scorer, scorerOptions, fewShot, sampling }: BenchmarkSettings): object {
  const { maxTokens, temperature, topP, seed, reasoningEffort } = sampling;
  const scorerName = scorerOptions?.file?.name ?? scorer;
  const shots = fewShot?.count;
  return { name, tasks, repeats, scorer: scorerName, shots, maxTokens, temperature, topP, seed, reasoningEffort };
}

/** Null stands for a setting that is not in use. */
export function settingsForHistory(settings: RunSettings, limits: Limits): Record<string, unknown> {
  return {
    model: settings.model,
    ...mockField(settings),
    endpoint: endpointName(settings),
    api: settings.api,
    agent: settings.harness?.name ?? settings.agent,
    judge: settings.judge?.model,
    userModel: settings.user?.model,
    protocol: settings.protocol === 'standard' ? null : settings.protocol,
    suite: settings.suite,
    benchmarks: settings.benchmarks.map(ofBenchmark),
    concurrency: limits.concurrency,
    budgetUsd: limits.budgetUsd,
    batch: limits.batch,
    baseline: limits.baseline,
    minScore: limits.minScore,
  };
}

export function inUse(settings: Record<string, unknown>): Record<string, unknown> {
  return JSON.parse(JSON.stringify(settings, (_, value: unknown) => value ?? undefined)) as Record<string, unknown>;
}
