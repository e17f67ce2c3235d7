// Plays episodes straight against a world, with no model or harness.
import { standardVerdict } from '../../src/benchmarks/rules.ts';
import type { Task } from '../../src/benchmarks/types.ts';
import { openWorld } from '../../src/benchmarks/world/open.ts';
import type { World } from '../../src/benchmarks/world/types.ts';
import type { Environment } from '../../src/config/environment.ts';
import type { EvaluateInput } from '../../src/config/evaluate-input.ts';
import { resolveSettings } from '../../src/runs/settings.ts';
import type { BenchmarkSettings, RunSettings } from '../../src/runs/settings-types.ts';
import type { Store } from '../../src/store/store.ts';
import { referenceSolution } from './solutions.ts';

export interface Loaded {
  settings: RunSettings;
  benchmark: BenchmarkSettings;
  /** In the order of their file. */
  tasks: Task[];
  open: (task: Task, signal?: AbortSignal) => Promise<World>;
}

export async function loadBenchmark(store: Store, input: EvaluateInput, environment: Environment): Promise<Loaded> {
  const settings = await resolveSettings(store, { model: 'scripted', ...input }, environment);
  const benchmark = settings.benchmarks[0]!;
  const tasks = await store.datasets.tasks(benchmark.dataset, 0, benchmark.tasks);
  return {
    settings,
    benchmark,
    tasks: tasks.sort((left, right) => left.position - right.position),
    open: (task, signal = new AbortController().signal) => openWorld(store, benchmark, task, environment, signal),
  };
}

export function shell(world: World, command: string): ReturnType<World['call']> {
  return world.call({ name: 'shell', arguments: JSON.stringify({ command }) });
}

/** The verdicts on a bundled task before and after its reference solution. */
export async function tryReference(
  { benchmark, open }: Loaded,
  task: Task,
): Promise<{ untouched: boolean; solved: boolean; output: string }> {
  const world = await open(task);
  const passes = async (content: string): Promise<boolean> =>
    ((await world.verify(content, [])) ?? standardVerdict(benchmark, task, { outcome: 'answered', content })).correct;
  try {
    const untouched = await passes('Done.');
    let [isOk, output] = [true, ''];
    for (const command of referenceSolution(task.question)!.commands) {
      const result = await shell(world, command);
      [isOk, output] = [isOk && result.status === 'ok', result.output];
    }
    return { untouched, solved: isOk && (await passes(output)), output };
  } finally {
    await world.close();
  }
}
