// The package's API. It works on the same installation as the command line: AGENT0_HOME, .env and the rest.
import { BadInput, unknownName } from './core/errors.ts';
import type { Comparison } from './core/types/comparison.ts';
import type { MatrixSummary, Ranking } from './core/types/ranking.ts';
import type { RunSummary } from './core/types/results.ts';
import { asFile, isRows, type Rows } from './datasets/files/rows-in-memory.ts';
import { type Filter, FILTER_NAMES, readSamples as samplesOf, type Sample } from './engine/results/samples.ts';
import type { EvaluateInput as Settings } from './engine/settings/input.ts';
import { evaluationJob } from './jobs/matrix/choose.ts';
import type { Axis } from './jobs/matrix/input.ts';
import { compareTwo, rankAll, scoredRuns } from './runtime/client/compare.ts';
import { startDetached } from './runtime/client/continue.ts';
import { currentSummary, type Installation, openInstallation, requireRun } from './runtime/client/installation.ts';
import { register } from './runtime/client/register.ts';
import { watchRun } from './runtime/client/view.ts';
import type { Run } from './store/runs.ts';

export { BadInput } from './core/errors.ts';
export { isMatrix } from './core/jobs.ts';
export { grade, type GradeOptions, type Verdict } from './scorers/math/grade.ts';
export type { Comparison, ComparisonRow } from './core/types/comparison.ts';
export type { CellSummary, MatrixSummary, RankedPair, RankedRun, Ranking, UnrankedRun } from './core/types/ranking.ts';
export type { BenchmarkResult, RunSummary } from './core/types/results.ts';
export type { RunStatus } from './core/types/run.ts';
export type { Filter as SampleKind, Rows, Sample };

/** The flags of `agent0 eval`, in camel case. `dataset` may be the rows themselves. */
export type EvaluateInput = Omit<Settings, 'dataset' | 'scorer'> & {
  dataset?: string | Rows;
  scorer?: string | string[];
};

/** With a list for `model`, `prompt` or `agent`, the run is a matrix. */
export type MatrixInput = Omit<EvaluateInput, Axis> & Partial<Record<Axis, string | readonly string[]>>;

type WithList = { [Listed in Axis]: Record<Listed, readonly string[]> }[Axis];

async function withInstallation<Result>(work: (installation: Installation) => Promise<Result>): Promise<Result> {
  const installation = await openInstallation();
  return work(installation).finally(() => installation.store.close());
}

function registerInput(installation: Installation, input: MatrixInput): Promise<Run> {
  if ([input?.scorer].flat().some((scorer) => typeof scorer === 'function'))
    throw new BadInput(
      'A scorer runs in the sandbox. Export it from a file as `score`, and give the path as "scorer".',
    );
  if (isRows(input?.dataset))
    return asFile(input.dataset, (dataset) => registerInput(installation, { ...input, dataset }));
  const job = evaluationJob(input);
  return register(installation, job, job.parseInput(input));
}

/**
 * Starts a run, or goes on with the one that has this `runId`, and returns its id once it is under way.
 * The run outlives this process. Bad input, a wrong key included, rejects with `BadInput`.
 */
export function startRun(input: MatrixInput): Promise<string> {
  return withInstallation(async (installation) => {
    const run = await registerInput(installation, input);
    await startDetached(installation, run, { command: 'resume' });
    return run.id;
  });
}

/** A run's status and results so far: the JSON of `agent0 eval`. It starts nothing. */
export function readRun(runId: string): Promise<RunSummary> {
  return withInstallation(async (installation) => currentSummary(installation, await requireRun(installation, runId)));
}

/** Resolves when the run stands still. Check `status`: it may be paused or incomplete. */
export function waitForRun(runId: string): Promise<RunSummary> {
  return withInstallation(async (installation) => {
    return currentSummary(installation, await watchRun(installation, await requireRun(installation, runId)));
  });
}

/** `startRun`, and then `waitForRun`. */
export function evaluate(input: MatrixInput & WithList): Promise<MatrixSummary>;
export function evaluate(input: MatrixInput): Promise<RunSummary>;
export async function evaluate(input: MatrixInput): Promise<RunSummary> {
  return waitForRun(await startRun(input));
}

/** The saved samples of a run, or of each cell of a matrix, read a page at a time. */
export async function* readSamples(
  runId: string,
  { only }: { only?: Filter } = {},
): AsyncGenerator<Sample & { runId: string }> {
  if (only !== undefined && !FILTER_NAMES.includes(only))
    throw new BadInput(unknownName('kind of sample', only, FILTER_NAMES));
  const installation = await openInstallation();
  try {
    for (const run of await scoredRuns(installation, [runId]))
      for await (const sample of samplesOf(installation.store, run, only)) yield { runId: run.id, ...sample };
  } finally {
    await installation.store.close();
  }
}

/** Tests whether two runs differ, task by task. Differences are the second minus the first. */
export function compare(firstId: string, secondId: string): Promise<Comparison> {
  return withInstallation(async (installation) => {
    const [first, second, third] = await scoredRuns(installation, [firstId, secondId]);
    if (third) throw new BadInput('A matrix stands for several runs. Give its id to `rank`, or name one of its cells.');
    return (await compareTwo(installation, first!, second!)).comparison;
  });
}

/** One table of any number of runs. A matrix's id stands for its cells. */
export function rank(runIds: readonly string[]): Promise<Ranking> {
  return withInstallation(async (installation) => {
    return (await rankAll(installation, await scoredRuns(installation, runIds))).ranking;
  });
}
