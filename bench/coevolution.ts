// Whether the miniature learns: npm run bench:coevolution [-- ten-seeds controls ablations]
// The runs stay in a home of their own, for `report` and `promote`. BENCH_HOME names one to go on in.
import { text } from 'node:stream/consumers';
import type { Ablation } from '../src/jobs/coevolve/method/ablations.ts';
import type { CoevolutionSummary, Gain } from '../src/jobs/coevolve/result-types.ts';
import type { TrainingTask } from '../src/jobs/coevolve/training-data.ts';
import { describeChange } from '../src/reports/gate-phrases.ts';
import { meanOf, sumOf } from '../src/stats/sums.ts';
import { cpuSeconds } from './support/process-tree.ts';
import { Home, record, runScenarios } from './support/rig.ts';

/** The recipe was tuned on seeds from 100 up. */
const TEN_SEEDS = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20];
const CONTROL_SEEDS = TEN_SEEDS.slice(0, 3);
const LEAST_GAIN = 35;

const home = new Home({}, process.env.BENCH_HOME);
const idOf = (seed: number, ablation?: Ablation): string => `toy-${ablation ?? 'method'}-${seed}`;

async function timedRun(seed: number, ablation?: Ablation): Promise<[CoevolutionSummary, string]> {
  const args = ['coevolve', '--config', 'miniature', '--seed', String(seed), '--run-id', idOf(seed, ablation)];
  const [startedAt, cpuBefore] = [Date.now(), cpuSeconds(process.pid)];
  await home.json('up', '--detach');
  const run = await home.json<CoevolutionSummary>(...args, ...(ablation ? ['--ablation', ablation] : []));
  const cpu = cpuSeconds(home.stack().pid) + cpuSeconds(process.pid) - cpuBefore;
  const time = `${((Date.now() - startedAt) / 1000).toFixed(0)} s, ${cpu.toFixed(0)} s of CPU`;
  await home.json('down');
  return [run, Date.parse(run.createdAt) < startedAt ? 'begun earlier, so not timed' : time];
}

/** A toy task's length is a measure of difficulty that owes nothing to the executor. */
async function stepsOfFrontiers(runId: string): Promise<number[]> {
  const tasks = JSON.parse(await text(home.start('export', runId, '--json').stdout!)) as TrainingTask[];
  const frontiers = [...Map.groupBy(tasks, ({ iteration }) => iteration).values()];
  return frontiers.map((frontier) => meanOf(frontier, ({ question }) => question.split(', ').length - 1));
}

async function miniature(seed: number, ablation?: Ablation, meets?: (gain: Gain) => boolean): Promise<number> {
  const [{ runId, status, baseline, iterations }, time] = await timedRun(seed, ablation);
  const series = (values: number[], digits: number): string => values.map((value) => value.toFixed(digits)).join(' → ');
  const executors = [baseline!, ...iterations];
  const { gain } = iterations.at(-1)!;
  const votes = iterations.flatMap((iteration) => iteration.votes ?? []);
  const lines = [
    `${status}, gain ${gain ? describeChange(gain) : 'none'}; ${time}`,
    `score ${series(
      executors.map(({ score }) => score!),
      1,
    )}`,
    `by level ${executors.map(({ byLevel = [] }) => byLevel.map(({ score }) => score!.toFixed(0)).join('/')).join(' → ')}`,
    `greedy ${series(
      executors.map(({ greedy }) => greedy!.score!),
      1,
    )}`,
    `calls on the frontier ${series(
      iterations.map(({ meanToolCalls }) => meanToolCalls),
      2,
    )}`,
    `labels right ${sumOf(votes, ({ right }) => right)} of ${sumOf(votes, ({ labels }) => labels)}`,
    `steps of a frontier task ${series(await stepsOfFrontiers(runId), 2)}`,
    `first executor passes ${series(
      iterations.map(({ firstExecutorPassRate }) => firstExecutorPassRate!.score!),
      1,
    )}`,
  ];
  if (ablation) lines.push(`against the whole method ${await againstMethod(seed, runId)}`);
  const figure = lines.join('\n         ');
  if (meets) record(runId, figure, status === 'completed' && gain !== null && meets(gain));
  else console.log(`       ${runId}: ${figure}`);
  return gain?.difference ?? 0;
}

function againstMethod(seed: number, runId: string): Promise<string> {
  return home.json<Gain[]>('compare', idOf(seed), runId).then(
    ([row]) => describeChange(row!),
    () => 'needs the scenario "ten-seeds"',
  );
}

await runScenarios(
  {
    async 'ten-seeds'() {
      const gains = (await Array.fromAsync(TEN_SEEDS, (seed) => miniature(seed))).sort((left, right) => left - right);
      const [worst, median] = [gains[0]!, (gains[4]! + gains[5]!) / 2];
      record('Ten seeds', `median gain ${median.toFixed(1)}, worst ${worst.toFixed(1)}`, worst >= LEAST_GAIN);
    },
    async controls() {
      for (const seed of CONTROL_SEEDS) await miniature(seed, 'random-rewards', ({ ci95 }) => ci95[0] <= 0);
      for (const seed of CONTROL_SEEDS) await miniature(seed, 'frozen-curriculum');
    },
    async ablations() {
      for (const ablation of ['no-tool-reward', 'no-repetition-penalty', 'plain-grpo', 'single-turn'] as const)
        await miniature(TEN_SEEDS[0]!, ablation);
    },
  },
  `A toy task, with real training. The runs are kept in ${home.folder}.`,
);
