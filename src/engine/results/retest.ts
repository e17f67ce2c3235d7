import pLimit from 'p-limit';
import { SEND_MESSAGE } from '../../agents/conversation/play.ts';
import { BadInput } from '../../core/errors.ts';
import { fromFile } from '../../core/file-problem.ts';
import type { Verification } from '../../core/types/environment.ts';
import { hasTest } from '../../core/types/environment-settings.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import type { EnvironmentState } from '../../environments/environment.ts';
import { environmentOf } from '../../environments/registry.ts';
import { type Broken, listBroken, tryTests, warnOfIdlePasses } from '../../environments/workspace/try-tests.ts';
import { BrokenTest } from '../../environments/workspace/verify.ts';
import { machineCapacity } from '../../sandbox/local.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { EpisodeKey } from '../../store/tables.ts';
import { withVerification } from '../rollout/episode-rows.ts';
import { scoreShard } from '../rollout/score.ts';
import { rescore } from './rescore.ts';

interface Retested {
  key: EpisodeKey;
  verification: Verification;
  wasRebuilt: boolean;
}

function refuseBroken({ name }: BenchmarkSettings, broken: Broken[]): void {
  if (broken.length === 0) return;
  const why = `${broken[0]!.fault.message}.\n${fromFile(listBroken(broken))}`;
  throw new BadInput(`The new test of ${name} cannot run, so the run is as it was: ${why}`);
}

/** Rebuilds a workspace that was too large to keep, or that an older release did not keep. */
async function runCommandsAgain(store: Store, key: EpisodeKey, state: EnvironmentState): Promise<void> {
  const turns = await store.turns.all(key.runId, { benchmark: key.benchmark, firstTask: key.task, taskCount: 1 });
  for (const { calls, results } of turns.filter(({ repeat }) => repeat === key.repeat)) {
    for (const [index, { status }] of results!.entries()) {
      const call = calls[index]!.native?.function;
      if (!call || status === 'kept' || call.name === SEND_MESSAGE || (await state.call(call)).status === status)
        continue;
      throw new BadInput(
        `A workspace of ${key.benchmark} was not kept, and its commands now end otherwise, so the new test cannot score it. Use a new run id.`,
      );
    }
  }
}

/** What the new test says of each episode that was played to its end. Nothing is written. */
async function testAgain(store: Store, runId: string, benchmark: BenchmarkSettings): Promise<Retested[]> {
  if (!hasTest(benchmark)) return [];
  const { name, dataset } = benchmark;
  const keys = [...(await store.episodes.tested(runId, name)), ...(await store.workspaces.unverified(runId, name))];
  const stop = new AbortController();
  const retestOne = async (key: EpisodeKey): Promise<Retested> => {
    stop.signal.throwIfAborted();
    const task = (await store.datasets.tasks(dataset, key.task, 1))[0]!;
    const kept = await store.workspaces.find(key);
    const state = await environmentOf(store, benchmark).open(task, stop.signal, kept?.snapshot);
    try {
      if (!kept && (await store.runs.get(runId)).settings.harness?.command)
        throw new BadInput(
          `A workspace of ${name} was too large to keep, and the agent's own commands cannot be run again, so the new test cannot score it. Use a new run id.`,
        );
      if (!kept) await runCommandsAgain(store, key, state);
      const answer = kept?.unverified?.reply.content ?? (await store.episodes.content(key));
      return { key, verification: (await state.verify(answer, []))!, wasRebuilt: !kept };
    } catch (fault) {
      if (fault instanceof BrokenTest) refuseBroken(benchmark, [{ task, fault }]);
      throw fault;
    } finally {
      await state.close();
    }
  };
  return pLimit(machineCapacity())
    .map(keys, retestOne)
    .finally(() => stop.abort());
}

async function saveVerifications(store: Store, retested: Retested[]): Promise<void> {
  for (const { key, verification } of retested) {
    const kept = await store.workspaces.find(key);
    if (kept?.unverified) await store.drafts.finish(withVerification(kept.unverified, verification), kept.snapshot);
  }
  await store.episodes.setVerifications(
    retested.map(({ key, verification }) => ({ key, verification: JSON.stringify(verification) })),
  );
}

/**
 * Scores every episode that was played with a mended test, as the run's next revision. No model is called.
 * The settings are stored last, so that an interrupted try is simply repeated.
 */
export async function retest(store: Store, run: Run, mended: RunSettings): Promise<Run> {
  if (run.status === 'running' && (await store.workers.alive()).some(({ servesSince }) => run.askedAt >= servesSince))
    throw new BadInput(`Run "${run.id}" is running, so its test cannot be changed. Pause it first.`);
  const changed = await Array.fromAsync(mended.benchmarks.filter(hasTest), async (benchmark) => {
    const trial = await tryTests(store, benchmark, new AbortController().signal);
    refuseBroken(benchmark, trial.broken);
    return { name: benchmark.name, trial, retested: await testAgain(store, run.id, benchmark) };
  });

  for (const shard of await store.shards.list(run.id, 'any')) await scoreShard(store, run, shard); // so that the old revision is whole
  await saveVerifications(
    store,
    changed.flatMap(({ retested }) => retested),
  );
  await rescore(store, { ...run, settings: mended });
  await store.runs.setSettings(run.id, mended);

  for (const { name, trial, retested } of changed) {
    await warnOfIdlePasses(store, run.id, name, trial);
    const rebuilt = retested.filter(({ wasRebuilt }) => wasRebuilt).length;
    const message = `In ${name}, ${rebuilt} workspaces were not kept, and were rebuilt for the new test by running their commands again.`;
    if (rebuilt > 0) await store.notes.warn(run.id, `test/${name}/rebuilt`, message);
  }
  const kept = `The test was changed. The scores before that are kept as revision ${run.revision}.`;
  await store.notes.warn(run.id, 'test/changed', kept);
  return store.runs.get(run.id);
}
