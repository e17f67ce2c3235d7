import type {
  AnalyzedResult,
  BenchmarkResult,
  GroupResult,
  RunAnalysis,
  RunSummary,
  Scored,
} from '../core/types/results.ts';
import {
  describeCounts,
  describeJudging,
  describeScope,
  describeScorer,
  describeToolUse,
  NOTHING_TO_SCORE,
  otherScoresOf,
} from '../engine/results/phrases.ts';
import { partialMark } from './facts.ts';
import { labelTablesOf } from './label-tables.ts';

/** Plain text, which each format escapes in its own way. */
export interface TextTable {
  title: string;
  head: string[];
  rows: string[][];
}

/** One row for each item. `columns` gives each heading its cell, or `false` to leave that column out. */
export function tableOf<Item>(
  title: string,
  items: Item[],
  columns: Record<string, ((item: Item) => string | number) | false>,
): TextTable {
  const cells = Object.values(columns).filter((cell) => cell !== false);
  const head = Object.keys(columns).filter((heading) => columns[heading]);
  return { title, head, rows: items.map((item) => cells.map((cell) => String(cell(item)))) };
}

/** A limit is needed, as a data set may give every task a different subject. */
export const GROUPS_SHOWN = 80;

export function shortScore({ score, ci95 }: Scored): string {
  return score === null || !ci95 ? '–' : `${score.toFixed(1)}% (${ci95[0].toFixed(1)} to ${ci95[1].toFixed(1)})`;
}

export function shortResult(result: Scored & Pick<BenchmarkResult, 'scorer'>): string {
  if (result.scorer === null) return NOTHING_TO_SCORE;
  return `${shortScore(result)}${result.scorer === 'judge' && result.score !== null ? ' with the judge' : ''}`;
}

export function scoreTable(summary: RunSummary): TextTable {
  const { results, averages } = summary;
  const rows = results.flatMap((result) => {
    const { benchmark, metric, tool } = result;
    return [
      [
        metric === 'harmonic-mean' ? `${benchmark}, harmonic mean` : benchmark,
        shortResult(result),
        [describeScope(result), describeCounts(result), ...describeScorer(result), ...describeJudging(result)].join(
          '; ',
        ),
      ],
      ...otherScoresOf(result).map((other) => [`${benchmark}, ${other.name}`, shortScore(other), other.detail]),
      ...(tool ? [[`${benchmark}, Python`, '', describeToolUse(tool)]] : []),
    ];
  });
  const means = averages.map((average) => [
    average.name,
    shortScore(average) + partialMark(summary, average),
    `the mean of ${average.benchmarks.join(', ')}`,
  ]);
  return { title: 'Scores', head: ['Benchmark', 'Score (95% interval)', 'Of what'], rows: [...rows, ...means] };
}

export function repeatsTable({ benchmark, passAtK = [], passAllK = [], majorityAtK = [] }: AnalyzedResult): TextTable {
  const none: Scored = { score: null, ci95: null };
  return {
    title: `${benchmark} with k tries`,
    head: ['k', 'pass@k', 'majority@k', 'pass^k'],
    rows: passAtK.map((any, index) => [
      String(any.k),
      ...[any, majorityAtK[index], passAllK[index]].map((scored) => shortScore(scored ?? none)),
    ]),
  };
}

export function groupTable(benchmark: string, field: 'subject' | 'level', groups: GroupResult[]): TextTable {
  const cut = groups.length > GROUPS_SHOWN ? ` (the first ${GROUPS_SHOWN} of ${groups.length})` : '';
  return {
    title: `${benchmark} by ${field}${cut}`,
    head: [field === 'subject' ? 'Subject' : 'Level', 'Score (95% interval)', 'Tasks'],
    rows: groups.slice(0, GROUPS_SHOWN).map((group) => [group.name, shortScore(group), String(group.tasks)]),
  };
}

export function toolTable({ benchmark, tool }: AnalyzedResult): TextTable {
  return tableOf(`${benchmark} by tool calls`, tool?.byCalls ?? [], {
    Calls: ({ calls }) => calls,
    Samples: ({ samples }) => samples,
  });
}

export function revisionsTable({ earlierRevisions }: RunAnalysis): TextTable {
  return {
    title: 'Scores before rescoring',
    head: ['Revision', 'Grader', 'Benchmark', 'Score (95% interval)'],
    rows: earlierRevisions.flatMap(({ revision, grader, results }) =>
      results.map((result) => [String(revision), grader ?? '–', result.benchmark, shortScore(result)]),
    ),
  };
}

export function detailTables(analysis: RunAnalysis): TextTable[] {
  const ofBenchmarks = analysis.results.flatMap((result) => [
    ...labelTablesOf(result),
    repeatsTable(result),
    toolTable(result),
    groupTable(result.benchmark, 'subject', result.bySubject),
    groupTable(result.benchmark, 'level', result.byLevel),
  ]);
  return [...ofBenchmarks, revisionsTable(analysis)];
}
