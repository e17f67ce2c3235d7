import { stripVTControlCharacters } from 'node:util';
import Table from 'cli-table3';
import { quote } from 'shell-quote';
import { formatUsd } from '../models/prices.ts';
import type { RunAnalysis, RunSummary } from '../runs/result-types.ts';
import { describeGate } from './gate-phrases.ts';
import { describeCounts, describeOtherScores, describeScope, describeScore } from './phrases.ts';
import { detailTables } from './tables.ts';

/** Text that can do nothing to a terminal but appear on it. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '');
}

const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';

export function table(head: string[], rows: (string | number)[][]): string {
  const chars = { ...Object.fromEntries(BORDERS.split(' ').map((name) => [name, ''])), middle: '  ' };
  const built = new Table({ head, chars, style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 } });
  for (const row of rows) built.push(row.map((cell) => printable(String(cell))));
  return built.toString().replace(/ +$/gm, '');
}

/** A command to copy, spelt the way that this program was started. */
export function command(...words: string[]): string {
  const inCheckout = process.argv[1]?.startsWith(`${process.cwd()}/bin/`);
  const quoted = words.map((word) => (/^[\w./:=@-]+$/.test(word) ? word : quote([word])));
  return [inCheckout ? 'bin/agent0' : 'agent0', ...quoted].join(' ');
}

export function describeUsage({ usage }: RunSummary): string {
  const unconfirmed =
    usage.unconfirmedUsd > 0 ? `, and up to ${formatUsd(usage.unconfirmedUsd)} for calls lost in flight` : '';
  return `${usage.requests} requests, ${usage.promptTokens} tokens in, ${usage.completionTokens} out; cost ${formatUsd(usage.costUsd)}${unconfirmed}`;
}

/** The state of a run that has parts. */
export function describeWhole(summary: RunSummary, title: string): string {
  const { runId, model, status, reason, waitingFor, progress, failedShards } = summary;
  return [
    `Run ${runId} of ${model} (${title}): ${status}`,
    ...(reason ? [reason] : []),
    ...(waitingFor ? [`Waiting for ${waitingFor}`] : []),
    ...(status === 'completed' ? [] : [`${progress.saved} of at most ${progress.total} rollouts saved`]),
    ...failedShards.map(({ shard, error }) => `Failed: ${shard}: ${error}`),
  ].join('\n');
}

export function formatSummary(summary: RunSummary): string {
  const { runId, status, reason, waitingFor, model, progress, shards, failedShards, results, warnings } = summary;
  return [
    `Run ${runId} of ${model}: ${status}`,
    ...(reason ? [reason] : []),
    ...(waitingFor ? [`Waiting for ${waitingFor}`] : []),
    ...(status === 'completed'
      ? []
      : [`${progress.saved} of ${progress.total} samples saved, ${shards.done} of ${shards.total} shards done`]),
    ...failedShards.map(({ shard, error }) => `Failed: ${shard}: ${error}`),
    ...(shards.failed > failedShards.length ? [`… and ${shards.failed - failedShards.length} more failed shards`] : []),
    ...results.flatMap((result) => [
      '',
      `${result.benchmark}: ${describeScore(result)}${result.missing > 0 && result.samples > 0 ? ', partial' : ''}`,
      `  ${describeScope(result)}; ${describeCounts(result)}`,
      ...describeOtherScores(result).map((phrase) => `  ${phrase}`),
      ...(result.passAtK ?? []).slice(-1).map((last) => `  pass@${last.k}: ${describeScore(last)}`),
    ]),
    ...summary.averages.flatMap((average) => [
      '',
      `${average.name}: ${describeScore(average)}`,
      `  the mean of ${average.benchmarks.join(', ')}`,
    ]),
    ...(summary.gate ? ['', describeGate(summary.gate)] : []),
    '',
    describeUsage(summary),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}

export function formatAnalysis(analysis: RunAnalysis): string {
  const details = detailTables(analysis).map(({ title, head, rows }) => `${title}\n${table(head, rows)}`);
  return [formatSummary(analysis), ...details].join('\n\n');
}

export function formatRuns(summaries: RunSummary[]): string {
  const rows = summaries.map(({ runId, status, model, progress, results, usage, createdAt }) => [
    runId,
    status,
    model,
    results
      .map(({ benchmark, subset, missing, errored, truncated, judgeOnly, judge, ...own }) => {
        const score = own.score ?? (judgeOnly ? (judge?.score ?? null) : null);
        const notes = [
          judgeOnly && 'by the judge',
          subset && 'subset',
          missing > 0 && 'partial',
          errored > 0 && `${errored} errored`,
          truncated > 0 && `${truncated} truncated`,
        ];
        const noted = notes.filter(Boolean).join(', ');
        return score === null ? benchmark : `${benchmark} ${score.toFixed(1)}%${noted && ` (${noted})`}`;
      })
      .join('\n'),
    `${progress.saved}/${progress.total}`,
    formatUsd(usage.costUsd),
    createdAt.slice(0, 16).replace('T', ' '),
  ]);
  return table(['RUN', 'STATUS', 'MODEL', 'SCORES', 'SAVED', 'COST', 'STARTED (UTC)'], rows);
}
