import { BadInput } from '../errors.ts';
import { waitReason } from '../rollout/patience.ts';
import type { RoundEnd } from '../rollout/round-end.ts';
import { type Bench, checkSandbox, type ProgramsEnd, runPrograms } from '../rollout/run-programs.ts';
import { hasResults } from '../runs/settings.ts';
import type { Sandbox } from '../sandbox/types.ts';
import type { Store } from '../store/store.ts';
import { SANDBOX_CHECK } from '../workflows/messages.ts';
import { activity, type Attempt } from './attempt.ts';
import type { ShardReference } from './runs.ts';

export interface SandboxActivities {
  /** Finds a missing sandbox before any model is paid. */
  preflightSandbox: (runId: string) => Promise<RoundEnd>;
  runPython: (input: ShardReference) => Promise<ProgramsEnd>;
}

export function createSandboxActivities(store: Store, currentSandbox: () => Sandbox): SandboxActivities {
  async function withBench<End extends ProgramsEnd>(
    { runId, shard }: ShardReference,
    attempt: Attempt,
    work: (bench: Bench) => Promise<End>,
  ): Promise<End | RoundEnd> {
    const run = await store.runs.get(runId);
    const signal = attempt.context.cancellationSignal;
    try {
      const end = await work({ store, sandbox: currentSandbox(), run, signal });
      await store.notes.setWait(runId, shard, end.kind === 'ran' ? null : waitReason(end, Date.now()));
      return end;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof BadInput && hasResults(run))
        return { kind: 'pause', cause: 'settings', reason: error.message };
      throw error;
    }
  }

  return {
    preflightSandbox: activity(async (runId, attempt) => {
      await store.notes.setWait(
        runId,
        SANDBOX_CHECK,
        'the sandbox to start (its first start installs SymPy and SciPy)',
      );
      return withBench({ runId, shard: SANDBOX_CHECK }, attempt, checkSandbox);
    }),
    runPython: activity((reference, attempt) =>
      withBench(reference, attempt, async (bench) =>
        runPrograms(bench, await store.shards.get(reference.runId, reference.shard)),
      ),
    ),
  };
}
