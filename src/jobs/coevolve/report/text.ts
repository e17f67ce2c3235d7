import type { AppliedStep } from '../../../core/types/training.ts';
import { describeModel } from '../../../engine/results/phrases.ts';
import { curveOf, type CurvePoint, curvesTable } from '../../../reports/curves.ts';
import { describeChange } from '../../../reports/gate-phrases.ts';
import { markdownPage } from '../../../reports/markdown.ts';
import { shortScore, tableOf, type TextTable } from '../../../reports/tables.ts';
import { describeParent, describeUsage, titledTables } from '../../../reports/terminal.ts';
import type { History } from '../outcomes.ts';
import type { CoevolutionSummary, StageValues } from '../result-types.ts';
import type { AgentName, Step } from '../stages.ts';

const NONE = '–';

export function titleOf({ config, ablation, seed }: CoevolutionSummary): string {
  return `${config}${ablation ? ` with the ablation ${ablation}` : ''}, seed ${seed}`;
}

/** What a reader must know before the scores. */
export function coevolutionCautions(summary: CoevolutionSummary): string[] {
  const { toy, weightsChanged, iterations, outcomes, warnings } = summary;
  return [
    ...(toy ? ['This is a toy task: a tiny model on generated arithmetic. It says nothing of real models.'] : []),
    ...(iterations.length > 0 && !weightsChanged
      ? ['No weights changed, so the score is that of the base model.']
      : []),
    ...outcomes.map(({ name, iteration, advice }) => `${name} in iteration ${iteration}: ${advice}`),
    ...warnings,
  ];
}

export function iterationsTable({ baseline, iterations }: CoevolutionSummary): TextTable {
  const head = ['Executor', 'Score (95% interval)', 'Gain (paired)', 'Greedy', 'Calls a sample'];
  if (!baseline) return { title: 'Held-out tasks', head, rows: [] };
  const rows = [
    ['base, no tool', shortScore(baseline.withoutTool), NONE, NONE, NONE],
    ...[{ ...baseline, iteration: 0, gain: null }, ...iterations].map((each) => [
      each.iteration === 0 ? 'base' : `iteration ${each.iteration}`,
      shortScore(each),
      each.gain ? describeChange(each.gain) : NONE,
      each.greedy?.score?.toFixed(1) ?? NONE,
      each.toolCallsPerSample.toFixed(2),
    ]),
  ];
  return { title: 'Held-out tasks', head, rows };
}

/** A gain on the whole can hide a level on which the executor learned nothing. */
export function levelsTable({ baseline, iterations }: CoevolutionSummary): TextTable {
  const levels = baseline?.byLevel ?? [];
  const executors = levels.length > 0 ? [{ ...baseline, iteration: 0 }, ...iterations] : [];
  return {
    title: 'Held-out score by level',
    head: ['Executor', ...levels.map(({ name, tasks }) => `Level ${name} (${tasks} tasks)`)],
    rows: executors.map(({ iteration, byLevel }) => [
      iteration === 0 ? 'base' : `iteration ${iteration}`,
      ...levels.map(({ name }) => {
        const level = byLevel?.find((each) => each.name === name);
        return level ? shortScore(level) : NONE;
      }),
    ]),
  };
}

/** Part of a gain may be learning to finish with an answer. */
export function endingsTable({ baseline, iterations }: CoevolutionSummary): TextTable {
  const executors =
    baseline?.cutOff === undefined ? [] : [{ ...baseline, iteration: 0, gainWhenAnswered: null }, ...iterations];
  return tableOf('Held-out replies that gave no answer', executors, {
    Executor: ({ iteration }) => (iteration === 0 ? 'base' : `iteration ${iteration}`),
    'Cut off': ({ cutOff }) => `${cutOff!.toFixed(1)}%`,
    'No answer': ({ noAnswer }) => `${noAnswer!.toFixed(1)}%`,
    'Gain on tasks that both answered': ({ gainWhenAnswered: both }) =>
      both ? `${describeChange(both)} on ${both.tasks}` : NONE,
  });
}

export function labelsTable({ iterations }: CoevolutionSummary): TextTable {
  const tallies = iterations.flatMap(({ iteration, votes = [] }) => votes.map((tally) => ({ iteration, ...tally })));
  return tableOf("The frontier's labels, against the true answers", tallies, {
    Iteration: ({ iteration }) => iteration,
    Level: ({ level }) => level ?? NONE,
    Labels: ({ labels }) => labels,
    Right: ({ labels, right }) => `${((100 * right) / labels).toFixed(1)}%`,
  });
}

export function curvesOf({ curriculum, executor }: History): CurvePoint[] {
  return [...curveOf('curriculum', curriculum), ...curveOf('executor', executor)];
}

export function curriculumTable({ iterations }: CoevolutionSummary): TextTable {
  return tableOf("The curriculum agent's tasks", iterations, {
    Iteration: ({ iteration }) => iteration,
    'Frontier tasks': ({ frontierTasks }) => frontierTasks,
    'Calls on them': ({ meanToolCalls }) => meanToolCalls.toFixed(2),
    'First executor passes': ({ firstExecutorPassRate: rate }) => (rate ? shortScore(rate) : NONE),
  });
}

export function poolTable({ frontier }: History): TextTable {
  return tableOf('The pools', frontier, {
    Iteration: ({ iteration }) => iteration,
    Proposed: ({ value }) => value.proposed,
    'Well formed': ({ value }) => value.wellFormed,
    Distinct: ({ value }) => value.distinct,
    'Too easy': ({ value }) => value.tooEasy,
    'Too hard': ({ value }) => value.tooHard,
    Frontier: ({ value }) => value.frontierTasks,
    'Calls an attempt': ({ value }) => value.poolToolCalls.toFixed(2),
  });
}

export type ShownStep = StageValues[AgentName] & Omit<Step, 'runId'> & { applied: AppliedStep | null };

/** Both agents' steps in the order in which they ran. */
export function stepsInOrder(history: History): ShownStep[] {
  const steps = (['curriculum', 'executor'] as const).flatMap((agent) =>
    history[agent].map(({ value, ...place }) => {
      return { agent, ...place, ...value, applied: value.update?.outcome === 'applied' ? value.update : null };
    }),
  );
  return steps.sort((left, right) => left.iteration - right.iteration);
}

export function stepsTable(history: History): TextTable {
  return tableOf('Steps', stepsInOrder(history), {
    Iteration: ({ iteration }) => iteration,
    Agent: ({ agent }) => agent,
    Step: ({ step }) => step,
    Reward: ({ statistics }) => statistics.meanReward.toFixed(3),
    'Flat groups': ({ statistics }) => `${statistics.zeroVarianceGroups} of ${statistics.groups}`,
    'Tool calls': ({ statistics }) => statistics.meanToolCalls.toFixed(2),
    Clusters: ({ statistics }) =>
      'clusters' in statistics ? `${statistics.clusters}, largest ${statistics.largestCluster}` : NONE,
    Clipped: ({ applied, update }) =>
      applied ? `${(100 * applied.clippedShare).toFixed(1)}%` : (update?.outcome ?? 'skipped'),
    KL: ({ applied }) => applied?.kl.toFixed(4) ?? NONE,
    'Sampler mismatch': ({ applied }) => applied?.mismatch?.ratio.toFixed(4) ?? NONE,
  });
}

export function describeBest({ best, weightsChanged, iterations }: CoevolutionSummary): string[] {
  if (!best || !weightsChanged || iterations.length === 0) return [];
  if (!best.checkpoint) return ['No iteration beat the base model.'];
  return [
    `Best by the held-out score, which is therefore biased upwards: iteration ${best.iteration}, in ${best.checkpoint}`,
  ];
}

export function formatCoevolution(summary: CoevolutionSummary): string {
  const notes = coevolutionCautions(summary).map((caution) => `Note: ${caution}`);
  return [
    describeParent(summary, titleOf(summary)),
    ...titledTables([
      iterationsTable(summary),
      endingsTable(summary),
      levelsTable(summary),
      curriculumTable(summary),
      labelsTable(summary),
    ]),
    [...describeBest(summary), describeUsage(summary), ...notes].join('\n'),
  ].join('\n\n');
}

export function coevolutionMarkdown(summary: CoevolutionSummary, history: History, note: string | null = null): string {
  const tables = [
    iterationsTable(summary),
    endingsTable(summary),
    levelsTable(summary),
    curriculumTable(summary),
    labelsTable(summary),
    poolTable(history),
    stepsTable(history),
    curvesTable(curvesOf(history)),
  ];
  const title = `Co-evolution of ${describeModel(summary)}: ${titleOf(summary)}`;
  return markdownPage(title, [note, ...coevolutionCautions(summary)], tables);
}
