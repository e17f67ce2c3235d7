import { excerpt } from '../core/errors.ts';
import type { RunSummary } from '../core/types/results.ts';
import { describeModel } from '../engine/results/phrases.ts';
import { formatUsd } from '../models/prices.ts';
import { describeSpending, formatCount } from './facts.ts';
import { shortResult } from './tables.ts';
import { printable, table } from './terminal.ts';

const BAR_WIDTH = 30;

/** A run's totals at one moment. */
export interface Reading {
  at: number;
  saved: number;
  completionTokens: number;
  costUsd: number | null;
}

export interface LiveState {
  summary: RunSummary;
  /** The rate is measured between these two readings. */
  earlier: Reading;
  now: Reading;
  waitingFor: string | null;
  budgetUsd: number | null;
}

function formatDuration(seconds: number): string {
  const [whole, minutes] = [Math.ceil(seconds), Math.floor(Math.ceil(seconds) / 60)];
  if (minutes === 0) return `${whole}s`;
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

function oneLine(text: string): string {
  return excerpt(printable(text), 300);
}

export function liveFacts({ summary, earlier, now, waitingFor, budgetUsd }: LiveState): Record<string, string> {
  const { total } = summary.progress;
  const seconds = (now.at - earlier.at) / 1000;
  const rate = seconds > 0 ? (now.saved - earlier.saved) / seconds : 0;
  const samples = rate >= 1 || rate === 0 ? `${rate.toFixed(1)} samples/s` : `${(rate * 60).toFixed(1)} samples/min`;
  const tokens = formatCount((now.completionTokens - earlier.completionTokens) / seconds);
  const projected =
    now.costUsd && now.saved > 0 ? `, about ${formatUsd((now.costUsd * total) / now.saved)} in all` : '';
  return {
    Rate: seconds > 0 ? `${samples}, ${tokens} tokens/s out` : 'measuring',
    'Time left': rate > 0 ? `about ${formatDuration((total - now.saved) / rate)}` : 'unknown',
    Cost: `${describeSpending({ ...summary.usage, costUsd: now.costUsd }, summary)}${projected}${budgetUsd === null ? '' : `, budget ${formatUsd(budgetUsd)}`}`,
    'Waiting for': oneLine(waitingFor ?? (now.saved < total ? 'replies' : 'scoring')),
  };
}

/** For a log, where nothing can be redrawn. */
export function formatLiveLine(state: LiveState): string {
  const facts = Object.entries(liveFacts(state)).map(([name, value]) => `${name.toLowerCase()} ${value}`);
  return [`${state.now.saved}/${state.summary.progress.total} samples`, ...facts].join('; ');
}

export function formatLiveFrame(state: LiveState): string {
  const { runId, progress, shards, results, warnings } = state.summary;
  const share = Math.min(1, state.now.saved / progress.total);
  const bar = '█'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
  const rows = results.map((result) => [
    result.benchmark,
    shortResult(result),
    `${result.samples}/${result.tasks * result.repeats}`,
    result.errored,
    result.truncated,
  ]);
  return [
    oneLine(`Run ${runId} of ${describeModel(state.summary)}`),
    `${bar} ${Math.floor(share * 100)}%  ${state.now.saved}/${progress.total} samples`,
    '',
    ...Object.entries(liveFacts(state)).map(([name, value]) => `${name.padEnd(13)}${value}`),
    `${'Shards'.padEnd(13)}${shards.done} of ${shards.total} done${shards.failed > 0 ? `, ${shards.failed} failed` : ''}`,
    '',
    table(['BENCHMARK', 'SCORE SO FAR', 'SCORED', 'ERRORED', 'TRUNCATED'], rows),
    ...warnings.slice(0, 3).map((warning) => `Warning: ${oneLine(warning)}`),
  ].join('\n');
}
