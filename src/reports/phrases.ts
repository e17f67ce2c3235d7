import type { BenchmarkResult, Scored, ToolResults } from '../runs/result-types.ts';

export function describeScore({ score, ci95, judgeOnly }: Scored & { judgeOnly?: boolean }): string {
  if (judgeOnly) return 'scored by the judge only';
  if (score === null || ci95 === null) return 'no score yet';
  return `${score.toFixed(1)}% (95% interval ${ci95[0].toFixed(1)} to ${ci95[1].toFixed(1)})`;
}

export function describeToolUse({ calls, callsPerSample, errors, errorRate, outOfCalls }: ToolResults): string {
  const failed = errorRate === null ? '' : `, ${errors} failed (${errorRate.toFixed(1)}%)`;
  return `${calls} calls, ${callsPerSample.toFixed(2)} a sample${failed}${outOfCalls > 0 ? `; ${outOfCalls} samples ran out of calls` : ''}`;
}

/** The figures that stand beside a benchmark's score, one phrase each. */
export function describeOtherScores({ microAverage, standard, judge, tool }: BenchmarkResult): string[] {
  return [
    microAverage && `a harmonic mean over subjects; micro average: ${describeScore(microAverage)}`,
    standard && `standard grader: ${describeScore(standard)}; the two differ on ${standard.disagreements} answers`,
    judge &&
      `judge ${judge.model}: ${describeScore(judge)}; ${judge.correct} of ${judge.samples} right, ${judge.asked} asked, ${judge.errored} errored`,
    tool && `tools: ${describeToolUse(tool)}`,
  ].filter((phrase) => phrase !== undefined);
}

/** What stands beside every score. Errored and truncated samples are named even when there are none. */
export function describeCounts(result: BenchmarkResult): string {
  const ifAny = (count: number, label: string): string[] => (count > 0 ? [`${count} ${label}`] : []);
  return [
    result.judgeOnly ? `${result.samples} samples` : `${result.correct} of ${result.samples} right`,
    `${result.errored} errored`,
    `${result.truncated} truncated${result.truncated > 0 ? ` (${((100 * result.truncated) / result.samples).toFixed(1)}%)` : ''}`,
    ...ifAny(result.overflowed, 'over the context'),
    ...ifAny(result.refused, 'refused'),
    ...ifAny(result.crashed, 'crashed'),
    ...ifAny(result.noAnswer, 'with no answer found'),
    ...ifAny(result.missing, 'missing from the score'),
  ].join(', ');
}

export function describeScope({
  tasks,
  totalTasks,
  subset,
  repeats,
}: Pick<BenchmarkResult, 'tasks' | 'totalTasks' | 'subset' | 'repeats'>): string {
  return `${subset ? `a subset: ${tasks} of ${totalTasks}` : tasks} tasks${repeats > 1 ? `, ${repeats} samples each` : ''}`;
}
