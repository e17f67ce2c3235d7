import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { BadInput, excerpt } from '../../core/errors.ts';
import type { RoundEnd } from '../../core/round-end.ts';
import type { Shard } from '../../core/types/run.ts';
import { type Sandbox, SandboxFault, type SandboxLimits } from '../../core/types/sandbox.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import type { ToolCall, ToolResult } from '../../core/types/turn.ts';
import { resultOf } from '../../sandbox/tool-result.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { EpisodeKey } from '../../store/tables.ts';

const TRIES_PER_ROUND = 3;
const BACKOFF_MS = 100;

/** On a cold server, the test program's imports may take longer than the run's time limit for a program. */
const LEAST_CHECK_MS = 30_000;

/** For each library that a prompt may promise, a line that uses it. */
const LIBRARY_CHECKS = {
  sympy: 'import sympy; sympy.factorint(42)',
  numpy: 'import numpy; numpy.eye(200) @ numpy.eye(200)',
  scipy: 'import scipy.linalg; scipy.linalg.det([[1, 0], [0, 1]])',
};

/** What an activity needs to run programs. */
export interface SandboxContext {
  store: Store;
  sandbox: Sandbox;
  run: Run;
  signal: AbortSignal;
}

/** `ran` means that some episodes can now take their next turn. */
export type ProgramsEnd = RoundEnd | { kind: 'ran' };

async function runCall(
  { sandbox, signal }: SandboxContext,
  { code, objection }: ToolCall,
  limits: SandboxLimits,
): Promise<ToolResult> {
  if (objection) return { status: 'not-run', limit: null, output: objection };
  for (let tries = 1; ; tries++) {
    try {
      return resultOf(await sandbox.run(code, limits, signal), limits);
    } catch (error) {
      if (!(error instanceof SandboxFault) || tries === TRIES_PER_ROUND) throw error;
      await sleep(BACKOFF_MS * tries, undefined, { signal });
    }
  }
}

function testProgram({ tool, systemPrompt, benchmarks }: RunSettings): string {
  const prompts = [tool!.instruction, systemPrompt, ...benchmarks.map(({ template }) => template)].join().toLowerCase();
  const promised = Object.entries(LIBRARY_CHECKS).flatMap(([library, line]) => (prompts.includes(library) ? line : []));
  return [...promised, 'print(6 * 7)'].join('\n');
}

/** Runs a program that uses the libraries that the prompt promises. If it fails, the sandbox is treated as down. */
export async function checkSandbox(context: SandboxContext): Promise<RoundEnd> {
  const { settings } = context.run;
  const limits = { ...settings.tool!.limits, timeoutMs: Math.max(settings.tool!.limits.timeoutMs, LEAST_CHECK_MS) };
  let problem: string;
  try {
    const { status, output } = await runCall(context, { code: testProgram(settings) }, limits);
    if (status === 'ok' && /^42$/m.test(output)) return { kind: 'done' }; // an import may also print a warning
    problem = `a test program gave: ${output.slice(-250)}`;
  } catch (error) {
    if (!(error instanceof SandboxFault)) throw error;
    problem = error.message;
  }
  const missing = /No module named '(\w+)/.exec(problem)?.[1];
  if (missing)
    throw new BadInput(`The sandbox cannot import ${missing}, which the prompt promises the model. Install it there.`);
  return { kind: 'outage', reason: `the sandbox to work (${excerpt(problem, 300)})`, progressed: false };
}

/** Runs the programs that a shard's episodes are waiting for, and saves each turn's results as they come. */
export async function runPrograms(context: SandboxContext, shard: Shard): Promise<ProgramsEnd> {
  const { store, sandbox, run } = context;
  const waiting = await store.turns.awaitingResults(run.id, shard);
  const faults: (EpisodeKey & { message: string })[] = [];
  const saving: Promise<void>[] = [];
  let check: Promise<RoundEnd> | undefined;

  // Twice the capacity keeps the sandbox busy, and leaves other shards a place in its queue.
  await pLimit(2 * sandbox.capacity).map(waiting, async (turn) => {
    if (check && (await check).kind !== 'done') return;
    try {
      const results: ToolResult[] = [];
      for (const call of turn.calls) results.push(await runCall(context, call, run.settings.tool!.limits));
      const saved = store.turns.saveResults(turn, results);
      saved.catch(() => {}); // awaited below
      saving.push(saved);
    } catch (error) {
      if (!(error instanceof SandboxFault)) throw error;
      const { runId, benchmark, task, repeat } = turn;
      faults.push({ runId, benchmark, task, repeat, message: `the sandbox failed: ${excerpt(error.message, 300)}` });
      await (check = checkSandbox(context));
    }
  });
  await Promise.all(saving);
  if (saving.length > 0) return { kind: 'ran' };
  if (!check) return { kind: 'done' };

  const checked = await check;
  if (checked.kind !== 'done') return checked;
  await store.episodes.saveFailures(faults);
  return {
    kind: 'failing',
    reason: `${faults.length} of its programs could not be run (${faults[0]!.message})`,
    progressed: false,
    final: false,
  };
}
