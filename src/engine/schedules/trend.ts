import type { RunSummary, Scored } from '../../core/types/results.ts';
import type { Run } from '../../store/runs.ts';
import type { Schedule } from '../../store/schedules.ts';
import type { Store } from '../../store/store.ts';
import { matchBenchmarks } from '../compare/pairing.ts';
import { counterpartIn } from '../gate/file-baseline.ts';
import { storedBaseline } from '../gate/resolve.ts';
import { gradedAlike } from '../results/regraded.ts';
import { summarize } from '../results/summary.ts';
import { describeModelChange } from '../rollout/served-model.ts';
import { baselineAmong, fileOf, runsOfSchedule } from './firing.ts';

export interface Night extends RunSummary {
  /** How the served model differs from that of the last run that reached it. */
  modelChange: string | null;
  /** The run's original grader, if the run was regraded so that all nights are graded alike. */
  regradedFrom: string | null;
  /** The stored run that its gate held it against, or else the schedule's baseline. Null if that is itself or a file. */
  comparedWith: string | null;
}

export interface TrendBaseline {
  /** A run's id or a file's name. */
  name: string;
  kind: 'run' | 'file' | 'deleted';
  /** Under the names of the schedule's benchmarks and averages. A file has no intervals. */
  scores: (Scored & { name: string })[];
}

export interface Trend {
  /** Oldest first. */
  nights: Night[];
  /** How many runs the schedule has. `nights` may be only the latest. */
  runs: number;
  /** Null until one is pinned or a run completes. */
  baseline: TrendBaseline | null;
}

async function fromFile(store: Store, { settings }: Schedule, name: string, hash: string): Promise<TrendBaseline> {
  const { baseline } = await storedBaseline(store, hash);
  const scores = settings.benchmarks.map((benchmark) => {
    return { name: benchmark.name, score: counterpartIn(baseline, settings, benchmark)?.score ?? null, ci95: null };
  });
  return { name, kind: 'file', scores };
}

async function fromRun(store: Store, { settings }: Schedule, run: Run): Promise<TrendBaseline> {
  const { results, averages } = await summarize(store, run);
  const ofBenchmarks = matchBenchmarks(run.settings, settings).map(([theirs, { name }]) => {
    return { ...results.find(({ benchmark }) => benchmark === theirs.name)!, name };
  });
  const scores = [...averages, ...ofBenchmarks].map(({ name, score, ci95 }) => ({ name, score, ci95 }));
  return { name: run.id, kind: 'run', scores };
}

async function comparedWith(store: Store, { id, gate, limits }: Run, pinned: Run | undefined): Promise<string | null> {
  if (gate?.baseline && limits.baselineFile) return null;
  const other = gate?.baseline ? await store.runs.find(gate.baseline) : pinned;
  return other && other.id !== id ? other.id : null;
}

/** A baseline that is not one of the nights is graded alike with them, as the gate does. */
export async function trendOf(store: Store, schedule: Schedule, most = Infinity): Promise<Trend> {
  const all = await runsOfSchedule(store, schedule);
  const runs = all.slice(-most - 1); // one more, against which a change of model shows
  const name = baselineAmong(all, schedule);
  const file = fileOf(name, schedule);
  const pinned = name !== null && !file ? await store.runs.find(name) : undefined;
  const graded = await gradedAlike(store, pinned ? [...runs, pinned] : runs);

  const nights: Night[] = [];
  let last: { run: Run; served: RunSummary['served'] } | undefined;
  for (const [index, own] of runs.entries()) {
    const { run, regradedFrom } = graded[index]!;
    const summary = await summarize(store, run);
    const now = run.preflight && { ...run.preflight.served, root: run.preflight.root };
    nights.push({
      ...summary,
      revision: own.revision,
      regradedFrom,
      modelChange: last && now ? describeModelChange(last.served, last.run.preflight!.root, now) : null,
      comparedWith: await comparedWith(store, run, pinned),
    });
    if (now) last = { run, served: [now, ...summary.served] };
  }

  const shown = { nights: nights.slice(-most), runs: all.length };
  if (name === null) return { ...shown, baseline: null };
  if (file) return { ...shown, baseline: await fromFile(store, schedule, name, file) };
  if (pinned) return { ...shown, baseline: await fromRun(store, schedule, graded.at(-1)!.run) };
  return { ...shown, baseline: { name, kind: 'deleted', scores: [] } };
}
