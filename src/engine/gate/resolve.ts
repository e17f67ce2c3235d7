// Reads a run's --baseline and --min-score, and refuses what could not be checked, before anything is spent.
import { existsSync } from 'node:fs';
import { isAllowed } from '../../core/allowed-paths.ts';
import { BadInput, unknownName } from '../../core/errors.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import type { Limits } from '../../core/types/run.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import { noScorer } from '../../scorers/registry.ts';
import type { Store } from '../../store/store.ts';
import type { BaselineSource } from './baseline.ts';
import { readBaselineFile } from './baseline-file.ts';
import { digestKeyOf } from './digests.ts';
import { fileBaseline, type KeyedBaseline } from './file-baseline.ts';
import { runBaseline } from './run-baseline.ts';

export type GateLimits = Pick<Limits, 'baseline' | 'baselineFile' | 'minScore'>;

const STORED_AS = 'baseline.json';

export async function objectionOf(
  name: string,
  source: BaselineSource,
  settings: RunSettings,
): Promise<string | undefined> {
  const objection = await source.objection(settings);
  return objection && `The baseline "${name}" ${objection}`;
}

async function requireFit(name: string, source: BaselineSource, settings: RunSettings): Promise<void> {
  const objection = await objectionOf(name, source, settings);
  if (objection) throw new BadInput(objection);
}

/** Refuses a run that could not be the baseline of one with these settings. */
export async function requireBaseline(store: Store, id: string, settings: RunSettings): Promise<void> {
  const baseline = await store.runs.find(id);
  if (!baseline) {
    const known = (await store.runs.list(['completed'])).map((run) => run.id);
    throw new BadInput(unknownName('baseline run', id, known));
  }
  if (baseline.status !== 'completed')
    throw new BadInput(`The baseline "${id}" is ${baseline.status}. Finish it first.`);
  await requireFit(id, runBaseline(store, baseline), settings);
}

/** A file is copied into the store, since the worker may not share this disk. Returns its hash there. */
async function admitBaseline(
  store: Store,
  name: string,
  settings: RunSettings,
  env: ProcessEnv,
): Promise<string | undefined> {
  const isFile = !(await store.runs.find(name)) && (/\.json$/i.test(name) || (isAllowed(name) && existsSync(name)));
  if (!isFile) return requireBaseline(store, name, settings).then(() => undefined);
  const file: KeyedBaseline = { baseline: readBaselineFile(name), key: digestKeyOf(env) };
  await requireFit(name, fileBaseline(store, file), settings);
  return store.folders.save({ [STORED_AS]: JSON.stringify(file) });
}

function requireScores({ benchmarks, judge }: RunSettings): void {
  const unscored = benchmarks.find(({ scorer, rubric }) => scorer === noScorer.id || (rubric && !judge));
  if (unscored) throw new BadInput(`A minimum score needs a score, and ${unscored.name} would have none. Add a judge.`);
}

/** What the input leaves out stays as the run has it. */
export async function resolveGate(
  store: Store,
  input: { baseline?: string; minScore?: number },
  settings: RunSettings,
  env: ProcessEnv,
  stored?: GateLimits,
): Promise<GateLimits> {
  if (input.minScore !== undefined) requireScores(settings);
  return {
    baseline: input.baseline ?? stored?.baseline ?? null,
    baselineFile: input.baseline ? await admitBaseline(store, input.baseline, settings, env) : stored?.baselineFile,
    minScore: input.minScore ?? stored?.minScore,
  };
}

export async function storedBaseline(store: Store, hash: string): Promise<KeyedBaseline> {
  return JSON.parse((await store.folders.get(hash))[STORED_AS]!) as KeyedBaseline;
}

/** Undefined if the run that was the baseline has been deleted. */
export async function findBaseline(store: Store, name: string, hash?: string): Promise<BaselineSource | undefined> {
  if (hash) return fileBaseline(store, await storedBaseline(store, hash));
  const run = await store.runs.find(name);
  return run && runBaseline(store, run);
}
