// Lets the same command continue a run after an upgrade, even if today's readers turn its files into different tasks.
import { statSync } from 'node:fs';
import { YAML_FILE } from '../../benchmarks/own/definition.ts';
import { BENCHMARK_NAMES } from '../../benchmarks/registry.ts';
import { allowedPath } from '../../core/allowed-paths.ts';
import { BadInput } from '../../core/errors.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import { givesAny } from '../../core/setting.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import { sha256OfFile } from '../../datasets/download.ts';
import { withoutHiddenFiles } from '../../datasets/files/read-folder.ts';
import { isMock, type ModelChoice } from '../../models/mock/label.ts';
import { SCORER_SETTINGS } from '../../scorers/request.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { counterpartOf, everyTaskPair } from '../compare/task-pairs.ts';
import { withApisInUse } from './api-settings.ts';
import { DATASET_LAYOUT, type EvaluateInput, PROMPT_SETTINGS } from './input.ts';
import { resolveSettings } from './settings.ts';
import { resolveAsTrained } from './as-trained.ts';

/** The readers of format 1 dropped hidden files, and columns that are now part of the question. */
const hadOldReaders = ({ format }: Run): boolean => format === 1;

function isFullerReading(before: Task, now: Task): boolean {
  const hasSameFolders = (['workspace', 'checks'] as const).every(
    (part) => before.folders?.[part] === now.folders?.[part],
  );
  return (
    hasSameFolders && before.id === now.id && before.answer === now.answer && now.question.includes(before.question)
  );
}

/** In format 1 a workspace saw all of the worker's programs, and a resources server's `passingReward` was 1 by default. */
function withEnvironmentDefaultsOf(run: Run, wanted: BenchmarkSettings): BenchmarkSettings {
  const [was, now] = [counterpartOf(wanted, run.settings.benchmarks)?.environment, wanted.environment];
  if (was?.kind === 'workspace' && was.showsAllPrograms && now?.kind === 'workspace')
    return { ...wanted, environment: { ...now, showsAllPrograms: true } };
  if (run.format > 1 || was?.kind !== 'server' || was.passingReward !== 1 || now?.kind !== 'server') return wanted;
  return { ...wanted, environment: { ...now, passingReward: now.passingReward ?? 1 } };
}

/**
 * The settings of a new run. One that is gated on a run of format 1 is scored as that was: it counts a server's rewards
 * alike, and its golds choose no scorer.
 */
export async function resolveLikeBaseline(store: Store, input: EvaluateInput, env: ProcessEnv): Promise<RunSettings> {
  const run = input.baseline ? await store.runs.find(input.baseline) : undefined;
  if (run?.format !== 1) return resolveAsTrained(store, input, env);
  const byMath = run.settings.benchmarks.filter(({ scorer }) => scorer === 'math');
  const wanted = await resolveSettings(store, input, env, byMath);
  return { ...wanted, benchmarks: wanted.benchmarks.map((each) => withEnvironmentDefaultsOf(run, each)) };
}

async function withStoredTasks(
  store: Store,
  run: Run,
  input: EvaluateInput,
  wanted: BenchmarkSettings,
): Promise<BenchmarkSettings> {
  const stored = counterpartOf(wanted, run.settings.benchmarks);
  if (stored?.fileSha256 !== wanted.fileSha256 || String(stored.taskIds) !== String(wanted.taskIds)) return wanted;
  const { dataset, examples, totalTasks, template, choiceTemplate, scorer, scorerOptions, otherScorers } = stored;
  const same = { ...wanted, dataset, totalTasks, tasks: Math.min(input.limit ?? Infinity, totalTasks) };
  const isOwn = input.dataset ?? wanted.environment ?? YAML_FILE.test(input.benchmark ?? '');
  if (!isOwn && BENCHMARK_NAMES.includes(wanted.name))
    return {
      ...same,
      ...(!givesAny(SCORER_SETTINGS, input) && { scorer, scorerOptions, otherScorers, rubric: stored.rubric }),
      ...(!givesAny(PROMPT_SETTINGS, input) && { examples, template, choiceTemplate }),
    };
  if (!hadOldReaders(run)) return wanted;
  // If flags or a YAML file say how to read the rows, a difference may be the user's change and not the readers'.
  const saysHow = !input.dataset || givesAny(DATASET_LAYOUT, input);
  return !saysHow || (await everyTaskPair(store, stored, wanted, isFullerReading)) ? same : wanted;
}

async function isStoredFile({ settings }: Run, file: string | undefined): Promise<boolean> {
  if (!file || !statSync(allowedPath(file), { throwIfNoEntry: false })?.isFile()) return false;
  return (await sha256OfFile(file)) === settings.benchmarks[0]!.fileSha256;
}

/** A run may have begun on an endpoint's own model called "mock", which its command now reads as the built-in one. */
function withStoredEndpoint<Choice extends ModelChoice>(wanted: Choice, stored: ModelChoice | null): Choice {
  return isMock(wanted) && wanted.model === stored?.model ? { ...wanted, endpoint: stored.endpoint } : wanted;
}

/**
 * The settings that an input gives, but with the run's stored tasks for each file that has not changed.
 * Undefined if the file is unchanged but today's readers refuse it. Only the input's flags can then be compared.
 */
export async function resolveAsBegun(
  store: Store,
  run: Run,
  input: EvaluateInput,
  env: ProcessEnv,
): Promise<RunSettings | undefined> {
  const resolve = (): Promise<RunSettings> =>
    resolveAsTrained(
      store,
      withApisInUse(input, run),
      { AGENT0_EVAL_MODEL: run.settings.model, ...env },
      run.settings.benchmarks,
    );
  let wanted: RunSettings;
  try {
    wanted = await (hadOldReaders(run) ? withoutHiddenFiles(resolve) : resolve());
  } catch (error) {
    if (!(error instanceof BadInput) || !hadOldReaders(run)) throw error;
    if (await isStoredFile(run, input.dataset)) return undefined;
    throw new BadInput(`${error.message} To go on with the tasks that the run has stored, give only its run id.`);
  }
  const benchmarks: BenchmarkSettings[] = [];
  for (const benchmark of wanted.benchmarks)
    benchmarks.push(await withStoredTasks(store, run, input, withEnvironmentDefaultsOf(run, benchmark)));
  if (run.format > 1 && input.model) return { ...wanted, benchmarks };
  const judge = wanted.judge && withStoredEndpoint(wanted.judge, run.settings.judge);
  return { ...withStoredEndpoint(wanted, run.settings), judge, benchmarks };
}
