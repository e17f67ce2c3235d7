import { isMatrix } from '../core/jobs.ts';
import type { RunSummary, Scored } from '../core/types/results.ts';
import { describeModel, describeScore } from '../engine/results/phrases.ts';
import { asSeenWithNoWorker } from '../engine/runs/liveness.ts';
import { jobOf } from '../jobs/list.ts';
import { describeSpending, limitsOf, resultsUnder } from '../reports/facts.ts';
import { describeRanked, notesOnScore } from '../reports/terminal.ts';
import { type Installation, isUnderWay } from '../runtime/client/installation.ts';
import type { Run } from '../store/runs.ts';
import type { RunRow, ScoreLine } from './live/types.ts';

const figureOf = (score: number | null): string => (score === null ? '' : `${score.toFixed(1)}%`);

const intervalOf = ({ ci95 }: Scored): string[] => (ci95 ? [`${ci95[0].toFixed(1)} to ${ci95[1].toFixed(1)}`] : []);

/** The widest average comes first. */
function scoreLines(summary: RunSummary): ScoreLine[] {
  if (isMatrix(summary)) return [{ name: describeRanked(summary), figure: '', notes: [] }];
  const averages = summary.averages.filter(({ score }) => score !== null).toReversed();
  return [
    ...averages.map((average) => ({
      name: average.name,
      figure: figureOf(average.score),
      notes: [...intervalOf(average), ...limitsOf(resultsUnder(summary, average))],
    })),
    ...summary.results.map((result) => ({
      name: result.benchmark,
      figure: figureOf(result.score),
      notes: result.score === null ? [describeScore(result)] : [...intervalOf(result), ...notesOnScore(result)],
    })),
  ];
}

export async function hasNoWorker(installation: Installation, run: Run): Promise<boolean> {
  if (run.pauseCause === 'interrupted') return true;
  return run.status === 'running' && !(await isUnderWay(installation, run));
}

/** The name by which users know a run's job. A child run has its stage. */
export const jobNameOf = (run: Run): string => run.stage ?? (run.job === 'matrix' ? run.job : jobOf(run).command.name);

export async function rowOf(installation: Installation, run: Run, stored: RunSummary): Promise<RunRow> {
  const isStalled = await hasNoWorker(installation, run);
  const summary = isStalled ? asSeenWithNoWorker(stored) : stored;
  const { status, gate, progress, waitingFor, reason, schedule, createdAt } = summary;
  return {
    id: run.id,
    job: jobNameOf(run),
    status,
    hasNoWorker: isStalled,
    gate: gate?.regressed ? 'regressed' : gate?.unchecked ? 'not checked' : null,
    model: describeModel(summary),
    scores: scoreLines(summary),
    ...progress,
    cost: describeSpending(summary.usage, summary),
    waitingFor: status === 'running' ? (waitingFor ?? (progress.saved < progress.total ? 'replies' : 'scoring')) : null,
    reason,
    schedule,
    started: createdAt.slice(0, 16).replace('T', ' '),
  };
}
