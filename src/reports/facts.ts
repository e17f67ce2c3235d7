import type { Sampling } from '../core/sampling.ts';
import { joinWords } from '../core/setting.ts';
import type { AverageResult, RunSummary } from '../core/types/results.ts';
import type { Manifest } from '../engine/runs/manifest.ts';
import { costLabel, type Labelled } from '../models/mock/label.ts';
import { formatUsd } from '../models/prices.ts';
import { formatCount } from './format-count.ts';
import type { TextTable } from './tables.ts';

export { formatCount };

/** The known cost, and the most that calls with no reply may have added. */
export function describeSpending(
  { costUsd, unconfirmedUsd }: Pick<RunSummary['usage'], 'costUsd' | 'unconfirmedUsd'>,
  run: Labelled,
): string {
  return `${formatUsd(costUsd)}${costLabel(run)}${unconfirmedUsd > 0 ? ` and up to ${formatUsd(unconfirmedUsd)} unconfirmed` : ''}`;
}

/** The results of which an average is the mean, also by way of earlier averages. */
export function resultsUnder(
  summary: Pick<RunSummary, 'results' | 'averages'>,
  average: AverageResult,
): RunSummary['results'] {
  const earlier = summary.averages.slice(0, summary.averages.indexOf(average));
  return [
    ...summary.results.filter(({ benchmark }) => average.benchmarks.includes(benchmark)),
    ...earlier.filter(({ name }) => average.benchmarks.includes(name)).flatMap((each) => resultsUnder(summary, each)),
  ];
}

/** Why a score over these results does not stand for the whole of their benchmarks. */
export function limitsOf(results: RunSummary['results']): ('subset' | 'partial')[] {
  const limits = [
    results.some(({ subset }) => subset) && 'subset',
    results.some(({ missing }) => missing > 0) && 'partial',
  ] as const;
  return limits.filter((limit) => limit !== false);
}

/** What follows an average in a line of text. */
export function partialMark(summary: RunSummary, average: AverageResult): string {
  return average.score !== null && limitsOf(resultsUnder(summary, average)).includes('partial') ? ', partial' : '';
}

/** What a reader must know before trusting a run's scores. */
export function cautionsOf({ status, reason, progress, results, warnings }: RunSummary): string[] {
  const unfinished = `This run is ${status}, with ${progress.saved} of ${progress.total} samples saved, so its scores are partial. ${reason ?? ''}`;
  const subsets = results
    .filter(({ subset }) => subset)
    .map(({ benchmark, tasks, totalTasks }) => `${benchmark} is a subset: ${tasks} of ${totalTasks} tasks.`);
  return [...(status === 'completed' ? [] : [unfinished.trim()]), ...subsets, ...warnings];
}

function describeAgent({ agent, tool, harness }: Manifest): string {
  if (harness) return `harness ${harness.name} (${harness.hash.slice(0, 12)}, up to ${harness.budget.steps} steps)`;
  return tool ? `${agent} (${tool.format}, up to ${tool.maxCalls} calls)` : agent;
}

/** The sampling settings as they were sent. The extra body is left out, since it may hold a secret. */
function describeSampling(sampling: Sampling, { adaptations }: Manifest): string {
  const { temperature, maxTokens, extraBody: _, ...rest } = sampling;
  return [
    `temperature ${adaptations.omitTemperature ? 'unset' : (temperature ?? 'unset')}`,
    `at most ${Math.min(maxTokens, adaptations.maxTokens ?? Infinity)} tokens`,
    ...Object.entries(rest).map(([key, value]) => `${joinWords(key, '-')} ${String(value)}`),
  ].join(', ');
}

/** How the run was made and what it used. */
export function factsTable(summary: RunSummary, manifest: Manifest): TextTable {
  const { runId, status, createdAt, usage } = summary;
  const { model, protocol, scores, version, commit, uncommittedChanges, benchmarks } = manifest;
  const served = [...new Set(model.served.flatMap((backEnd) => backEnd.model ?? []))].join(', ');
  const source = commit ? `, commit ${commit.slice(0, 12)}${uncommittedChanges ? ' with changes' : ''}` : '';
  return {
    title: 'The run',
    head: ['Item', 'Value'],
    rows: [
      ['Run', `${runId} (${status})`],
      ['Started', `${createdAt.slice(0, 16).replace('T', ' ')} UTC`],
      ['Model', served && served !== model.requested ? `${model.requested}, served as ${served}` : model.requested],
      ['Agent and protocol', `${describeAgent(manifest)}, ${protocol}`],
      ...benchmarks.map(({ name, sampling, dataset, maxSteps }) => [
        name,
        `${describeSampling(sampling, manifest)}${maxSteps ? `, at most ${maxSteps} steps` : ''}, data ${dataset.slice(0, 12)}`,
      ]),
      ['Requests', formatCount(usage.requests)],
      ['Tokens', `${formatCount(usage.promptTokens)} in, ${formatCount(usage.completionTokens)} out`],
      ['Cost', describeSpending(usage, summary)],
      [
        'Grader',
        `${scores.grader ?? manifest.grader}${scores.revision > 0 ? `, revision ${scores.revision} of the scores` : ''}`,
      ],
      ['agent0', `${version}${source}`],
    ],
  };
}
