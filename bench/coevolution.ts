// Whether the miniature learns: npm run bench:coevolution [-- method controls ablations]
// The runs stay in a home of their own, for `report` and `promote`. BENCH_HOME names one to go on in.
import type { Ablation } from '../src/coevolution/method/ablations.ts';
import type { CoevolutionSummary } from '../src/coevolution/result-types.ts';
import { cpuSeconds } from './support/cpu-time.ts';
import { Home, record, runScenarios } from './support/rig.ts';

/** The recipe was tuned on seeds from 100 up. */
const SEEDS = [1, 2, 3];
const LEAST_GAIN = 30;

const home = new Home({}, process.env.BENCH_HOME);

async function miniature(seed: number, ablation?: Ablation): Promise<{ run: CoevolutionSummary; figure: string }> {
  const [startedAt, cpuBefore] = [Date.now(), cpuSeconds(process.pid)];
  await home.json('up', '--detach');
  const flags = ['--seed', String(seed), '--run-id', `toy-${ablation ?? 'method'}-${seed}`];
  const run = await home.json<CoevolutionSummary>(
    'coevolve',
    '--config',
    'miniature',
    ...flags,
    ...(ablation ? ['--ablation', ablation] : []),
  );
  const [wall, cpu] = [
    (Date.now() - startedAt) / 1000,
    cpuSeconds(home.stack().pid) + cpuSeconds(process.pid) - cpuBefore,
  ];
  await home.json('down');
  const scores = [run.baseline!, ...run.iterations].map(({ score }) => score!.toFixed(1)).join(' → ');
  return { run, figure: `${run.status}, ${scores}, ${wall.toFixed(0)} s, ${cpu.toFixed(0)} s of CPU` };
}

await runScenarios(
  {
    async method() {
      for (const seed of SEEDS) {
        const { run, figure } = await miniature(seed);
        record(`seed ${seed}`, figure, run.iterations.at(-1)!.gain!.difference >= LEAST_GAIN);
      }
    },
    async controls() {
      for (const seed of SEEDS) {
        const { run, figure } = await miniature(seed, 'random-rewards');
        record(`random-rewards, seed ${seed}`, figure, run.iterations.at(-1)!.gain!.ci95[0] <= 0);
      }
      for (const seed of SEEDS)
        console.log(`frozen-curriculum ${seed}`, (await miniature(seed, 'frozen-curriculum')).figure);
    },
    async ablations() {
      for (const ablation of ['no-tool-reward', 'no-repetition-penalty', 'plain-grpo', 'single-turn'] as const)
        console.log(ablation, (await miniature(1, ablation)).figure);
    },
  },
  `A toy task, with real training. The runs are kept in ${home.folder}.`,
);
