import { stripVTControlCharacters } from 'node:util';
import Table from 'cli-table3';
import { quote } from 'shell-quote';
import { isMatrix } from '../core/jobs.ts';
import type { MatrixSummary } from '../core/types/ranking.ts';
import type { BenchmarkResult, OpenBatches, RunAnalysis, RunSummary } from '../core/types/results.ts';
import {
  describeCounts,
  describeModel,
  describeOtherScores,
  describeScope,
  describeScore,
} from '../engine/results/phrases.ts';
import { formatUsd } from '../models/prices.ts';
import { describeSpending, partialMark } from './facts.ts';
import { describeGate } from './gate-phrases.ts';
import { labelTablesOf } from './label-tables.ts';
import { detailTables, type TextTable } from './tables.ts';

/** Removes escape sequences and control characters, which a terminal would obey. */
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

/** Leaves out the tables that have no rows. */
export function titledTables(tables: TextTable[]): string[] {
  return tables.flatMap(({ title, head, rows }) => (rows.length > 0 ? `${title}\n${table(head, rows)}` : []));
}

/** A command to copy, spelt the way that this program was started. */
export function command(...words: string[]): string {
  const inCheckout = process.argv[1]?.startsWith(`${process.cwd()}/bin/`);
  const quoted = words.map((word) => (/^[\w./:=@-]+$/.test(word) ? word : quote([word])));
  return [inCheckout ? 'bin/agent0' : 'agent0', ...quoted].join(' ');
}

export function describeUsage(summary: RunSummary): string {
  const { usage } = summary;
  return `${usage.requests} requests, ${usage.promptTokens} tokens in, ${usage.completionTokens} out; cost ${describeSpending(usage, summary)}`;
}

export function describeOpenBatches(runId: string, { batches, requests, reservedUsd }: OpenBatches): string {
  const what = batches === 1 ? `1 batch of ${requests} requests is` : `${batches} batches of ${requests} requests are`;
  const cost = reservedUsd > 0 ? `can cost up to ${formatUsd(reservedUsd)}` : 'will be billed';
  return `${what} still at the provider, and ${cost}. \`${command('resume', runId)}\` collects the results, and \`${command('cancel', runId)}\` stops the work.`;
}

export function describeState(summary: RunSummary, subject: string, saved: string): string[] {
  const { runId, status, reason, waitingFor, failedShards, openBatches } = summary;
  return [
    `Run ${runId} of ${subject}: ${status}`,
    ...(reason ? [reason] : []),
    ...(waitingFor ? [`Waiting for ${waitingFor}`] : []),
    ...(openBatches && status !== 'running' ? [describeOpenBatches(runId, openBatches)] : []),
    ...(status === 'completed' ? [] : [saved]),
    ...failedShards.map(({ shard, error }) => `Failed: ${shard}: ${error}`),
  ];
}

export function describeParent(summary: RunSummary, title: string): string {
  const saved = `${summary.progress.saved} of at most ${summary.progress.total} rollouts saved`;
  return describeState(summary, `${describeModel(summary)} (${title})`, saved).join('\n');
}

/** An analysis leaves the tables of labels out of it, and has them among its own. */
export function formatSummary(summary: RunSummary, tablesOf = labelTablesOf): string {
  const { progress, shards, failedShards, results, warnings } = summary;
  const saved = `${progress.saved} of ${progress.total} samples saved, ${shards.done} of ${shards.total} shards done`;
  return [
    ...describeState(summary, describeModel(summary), saved),
    ...(shards.failed > failedShards.length ? [`… and ${shards.failed - failedShards.length} more failed shards`] : []),
    ...results.flatMap((result) => [
      '',
      `${result.benchmark}: ${describeScore(result)}${result.missing > 0 && result.score !== null ? ', partial' : ''}`,
      `  ${describeScope(result)}; ${describeCounts(result)}`,
      ...describeOtherScores(result).map((phrase) => `  ${phrase}`),
      ...(result.passAtK ?? []).slice(-1).map((last) => `  pass@${last.k}: ${describeScore(last)}`),
      ...titledTables(tablesOf(result)).flatMap((text) => ['', text]),
    ]),
    ...summary.averages.flatMap((average) => [
      '',
      `${average.name}: ${describeScore(average)}${partialMark(summary, average)}`,
      `  the mean of ${average.benchmarks.join(', ')}`,
    ]),
    ...(summary.gate ? ['', describeGate(summary.gate)] : []),
    '',
    describeUsage(summary),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}

export function formatAnalysis(analysis: RunAnalysis): string {
  return [formatSummary(analysis, () => []), ...titledTables(detailTables(analysis))].join('\n\n');
}

/** What a list of runs says beside a score. */
export function notesOnScore(result: BenchmarkResult, grader?: string | false | null): string[] {
  const { scorer, subset, missing, errored, truncated, solvedWithoutModel = 0 } = result;
  const notes = [
    scorer === 'judge' && 'with the judge',
    grader && `grader ${grader}`,
    solvedWithoutModel > 0 && `${solvedWithoutModel} right without the model`,
    subset && 'subset',
    missing > 0 && 'partial',
    errored > 0 && `${errored} errored`,
    truncated > 0 && `${truncated} truncated`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

function describeListed(result: BenchmarkResult, grader: string | false | null): string {
  const { benchmark, score } = result;
  const noted = notesOnScore(result, grader).join(', ');
  return score === null ? benchmark : `${benchmark} ${score.toFixed(1)}%${noted && ` (${noted})`}`;
}

export function describeRanked({ ranking, cells }: MatrixSummary): string {
  const scores = ranking?.runs.map(({ score }) => score) ?? [];
  if (scores.length < cells.length) return `${cells.length} cells, ${scores.length} ranked`;
  return `${cells.length} cells: ${ranking!.measure} ${Math.min(...scores).toFixed(1)}% to ${Math.max(...scores).toFixed(1)}%`;
}

export function formatRuns(summaries: RunSummary[]): string {
  const gradersDiffer = new Set(summaries.flatMap(({ grader }) => grader ?? [])).size > 1;
  const rows = summaries.map((summary) => [
    summary.runId,
    summary.status,
    describeModel(summary),
    isMatrix(summary)
      ? describeRanked(summary)
      : summary.results.map((result) => describeListed(result, gradersDiffer && summary.grader)).join('\n'),
    `${summary.progress.saved}/${summary.progress.total}`,
    describeSpending(summary.usage, summary),
    summary.createdAt.slice(0, 16).replace('T', ' '),
  ]);
  return table(['RUN', 'STATUS', 'MODEL', 'SCORES', 'SAVED', 'COST', 'STARTED (UTC)'], rows);
}
