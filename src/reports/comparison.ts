import { excerpt } from '../core/errors.ts';
import type { Change, Comparison, ComparisonRow } from '../core/types/comparison.ts';
import { formatUsd } from '../models/prices.ts';
import { formatCount } from './facts.ts';
import { signed } from './gate-phrases.ts';
import { formatP } from './ranking.ts';
import { tableOf } from './tables.ts';
import { table } from './terminal.ts';

const FLIPS_SHOWN = 8;

function describeChange({ first, second }: Change, format: (value: number) => string): string {
  if (first === null || second === null) return 'unknown';
  return `${format(first)} → ${format(second)}${first > 0 && first !== second ? ` (${signed((100 * (second - first)) / first, 0)}%)` : ''}`;
}

export function verdictOf({ significant, difference }: ComparisonRow): string {
  if (!significant) return 'no clear change';
  return difference > 0 ? 'better' : 'worse';
}

/** The second run's tokens divided by the first's. */
function tokenRatio({ perSample: { promptTokens, completionTokens } }: ComparisonRow): string {
  const total = (side: keyof Change): number => (promptTokens[side] ?? 0) + (completionTokens[side] ?? 0);
  return total('first') > 0 ? `×${(total('second') / total('first')).toFixed(2)}` : '–';
}

function describeFlips(direction: string, ids: string[]): string[] {
  if (ids.length === 0) return [];
  const shown = ids.slice(0, FLIPS_SHOWN).map((id) => excerpt(id, 40));
  return [`  ${ids.length} ${direction}: ${shown.join(', ')}${ids.length > FLIPS_SHOWN ? ', … (--json has all)' : ''}`];
}

export function describeInterval({ ci95 }: ComparisonRow): string {
  return `${signed(ci95[0])} to ${signed(ci95[1])}`;
}

function usagesOf({ perSample }: ComparisonRow): Record<keyof ComparisonRow['perSample'], string> {
  const { promptTokens, completionTokens, toolCalls, latencyMs, costUsd } = perSample;
  return {
    promptTokens: describeChange(promptTokens, formatCount),
    completionTokens: describeChange(completionTokens, formatCount),
    toolCalls: toolCalls.first || toolCalls.second ? describeChange(toolCalls, (calls) => calls.toFixed(2)) : '',
    latencyMs: describeChange(latencyMs, (ms) => `${formatCount(ms)} ms`),
    costUsd: describeChange(costUsd, formatUsd),
  };
}

/** What a sample used in each run, by name. */
export function describeUsages(row: ComparisonRow): string[][] {
  const { promptTokens, completionTokens, toolCalls, latencyMs, costUsd } = usagesOf(row);
  const named = {
    'Tokens in': promptTokens,
    'Tokens out': completionTokens,
    'Tool calls': toolCalls,
    Latency: latencyMs,
    Cost: costUsd,
  };
  return Object.entries(named).filter(([, change]) => change);
}

/** What differs between the runs on every benchmark, and what else on one. */
export function changesIn(rows: ComparisonRow[]): { common: string[]; ownOf: (row: ComparisonRow) => string[] } {
  const common = (rows[0]?.changed ?? []).filter((phrase) => rows.every(({ changed }) => changed.includes(phrase)));
  return {
    common: rows.some(({ changed }) => changed.length > 0) ? common : ['the settings are the same'],
    ownOf: ({ kind, changed }) => (kind === 'average' ? [] : changed.filter((phrase) => !common.includes(phrase))),
  };
}

function detailsOf(row: ComparisonRow, changed: string[]): string[] {
  const { benchmark, kind, pairedTasks, detectableDifference, flipped } = row;
  const head = `${benchmark}: ${pairedTasks} paired tasks can detect a difference of about ${detectableDifference.toFixed(1)} points`;
  if (kind === 'average') return ['', head];
  const { promptTokens, completionTokens, toolCalls, latencyMs, costUsd } = usagesOf(row);
  return [
    '',
    head,
    ...changed.map((phrase) => `  ${phrase}`),
    ...describeFlips('got better', flipped.better),
    ...describeFlips('got worse', flipped.worse),
    `  tokens a sample: in ${promptTokens}, out ${completionTokens}`,
    ...(toolCalls ? [`  tool calls a sample: ${toolCalls}`] : []),
    `  latency ${latencyMs}, cost a sample ${costUsd}`,
  ];
}

export function formatComparison({ first, second, rows, notes }: Comparison): string {
  const { common, ownOf } = changesIn(rows);
  const verdicts = tableOf(`From ${first} to ${second}`, rows, {
    BENCHMARK: ({ benchmark }) => benchmark,
    FIRST: ({ scores }) => `${scores.first.toFixed(1)}%`,
    SECOND: ({ scores }) => `${scores.second.toFixed(1)}%`,
    POINTS: ({ difference }) => signed(difference),
    '95% INTERVAL': describeInterval,
    [rows.length > 1 ? 'P (HOLM)' : 'P']: ({ pValue }) => formatP(pValue),
    VERDICT: verdictOf,
    TOKENS: tokenRatio,
  });
  return [
    verdicts.title,
    ...common.map((phrase) => `  ${phrase}`),
    '',
    table(verdicts.head, verdicts.rows),
    ...rows.flatMap((row) => detailsOf(row, ownOf(row))),
    ...(notes.length > 0 ? ['', ...notes.map((note) => `Note: ${note}`)] : []),
  ].join('\n');
}
