// A GRPO step here and in TRL's GRPOTrainer, in turns, on one model, tasks and batch:
//   npm run bench:step-speed -- --trl PYTHON [--steps 3] [--groups 8] [--max-tokens 16] [--full-weights]
// A step is sampling, rewards and the update. Ours also writes a checkpoint and loads it into the sampler.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { FIRST_RUN_MODEL as model } from '../src/core/local-name.ts';
import type { BatchRow, Policy } from '../src/core/types/training.ts';
import { groupAdvantages } from '../src/jobs/train/method/advantages.ts';
import { completions } from '../src/models/apis/completions.ts';
import { ModelClient } from '../src/models/client.ts';
import { TrainingServices } from '../src/models/training/services.ts';
import { seedOf, shuffled } from '../src/stats/seeds.ts';
import { sumOf } from '../src/stats/sums.ts';
import { cpuSecondsOf, descendantsOf } from './support/descendants.ts';
import { Home, record } from './support/rig.ts';

const { values } = parseArgs({
  options: {
    trl: { type: 'string' },
    steps: { type: 'string', default: '3' },
    groups: { type: 'string', default: '8' },
    'max-tokens': { type: 'string', default: '16' },
    'full-weights': { type: 'boolean' },
  },
});
if (!values.trl) throw new Error('Give --trl, the Python of an environment with TRL. See docs/trainer.md.');
/** The first step loads the models, and is not counted. */
const steps = Number(values.steps) + 1;
const [groups, groupSize, maxTokens] = [Number(values.groups), 4, Number(values['max-tokens'])];
const lora = values['full-weights'] ? null : { rank: 8, alpha: 16 };
// The rate is so low that the replies of both stay as long as the base model's.
const shared = { lora, learningRate: 1e-6, klWeight: 0.01, microBatchSize: 8 };
const tasks = Array.from({ length: steps * groups }, (_, index) => {
  const [left, right] = [1 + ((index * 7) % 20), 1 + ((index * 3) % 19)];
  return { question: `What is ${left} + ${right}?`, answer: String(left + right) };
});

interface Timing {
  wall: number;
  cpu: number;
  tokens: number;
}

const home = new Home();
const training = new TrainingServices(home.folder);
const { signal } = new AbortController();
const quiet = (): void => {};
const settings = JSON.stringify({ ...shared, model, tasks, steps, groups, groupSize, maxTokens });
const trl = spawn(values.trl, [join(import.meta.dirname, 'support/trl-step.py'), settings], {
  stdio: ['pipe', 'pipe', 'inherit'],
});
const trlLines = createInterface(trl.stdout)[Symbol.asyncIterator]();
const reference: Policy = { base: model, checkpoint: null };
let parent = reference;

async function sampleGroup(client: ModelClient, { question, answer }: (typeof tasks)[number]): Promise<BatchRow[]> {
  const tokenIds = await client.tokenize([{ role: 'user', content: question }]);
  if (!Array.isArray(tokenIds)) throw new Error(tokenIds.message);
  const replies = await Promise.all(
    Array.from({ length: groupSize }, async (_, index) => {
      const sampling = { maxTokens, temperature: 1, topP: 1, seed: seedOf(question, index) };
      const prompt = { kind: 'text' as const, text: '', stop: [], tokenIds };
      const result = await client.call(completions, { model, prompt, sampling });
      if (result.kind === 'fault') throw new Error(result.fault.message);
      return result.reply;
    }),
  );
  const advantages = groupAdvantages(replies.map(({ content }) => Number(content.includes(answer))));
  const masked = tokenIds.map(() => 0);
  return replies.map(({ tokens }, index) => ({
    tokenIds: [...tokenIds, ...tokens!.ids],
    lossMask: [...masked, ...tokens!.ids.map(() => 1)],
    samplerLogprobs: [...masked, ...tokens!.logprobs],
    advantage: advantages[index],
    epsHigh: 0.2,
  }));
}

const ourCpu = (): number =>
  sumOf([process.pid, ...descendantsOf(process.pid).filter((pid) => pid !== trl.pid)], cpuSecondsOf);

async function ourStep(step: number): Promise<Timing> {
  const [started, cpu] = [performance.now(), ourCpu()];
  const sampled = await training.sample(parent, { kind: 'builtin' }, signal, quiet, (endpoint) =>
    Promise.all(
      tasks.slice(step * groups, (step + 1) * groups).map((task) => sampleGroup(new ModelClient(endpoint), task)),
    ),
  );
  const sampling = ourCpu() - cpu;
  const method = { weightDecay: 0, maxGradNorm: 1, epsLow: 0.2, minibatches: 1, epochs: 1, temperature: 1, seed: 0 };
  const request = { ...shared, ...method, parent, reference, continueOptimizer: true, processes: 1 };
  const output = join(home.folder, `step-${step}`);
  const rows = shuffled(sampled.flat(), step);
  const result = await training.step({ ...request, objective: 'policy', output }, rows, signal, quiet);
  if (result.outcome !== 'applied') throw new Error(`The ${result.quantity} is not finite.`);
  parent = { base: model, checkpoint: output };
  const phases = Object.entries(result.phaseSeconds!).map(([name, seconds]) => `${name} ${seconds.toFixed(1)} s`);
  console.log(`  sampling ${sampling.toFixed(1)} CPU-s, ${phases.join(', ')}`);
  return { wall: (performance.now() - started) / 1000, cpu: ourCpu() - cpu, tokens: result.trainableTokens };
}

async function trlSays(): Promise<Timing> {
  const { value, done } = await trlLines.next();
  if (done) throw new Error('TRL ended early.');
  return JSON.parse(value) as Timing;
}

try {
  const [ours, theirs]: [Timing[], Timing[]] = [[], []];
  for (let step = 0; step < steps; step++) {
    ours.push(await ourStep(step));
    if (step === 0) await trlSays();
    trl.stdin.write('\n');
    theirs.push(await trlSays());
    console.log(`step ${step}: ours ${JSON.stringify(ours.at(-1))}, TRL ${JSON.stringify(theirs.at(-1))}`);
  }
  for (const [name, figure] of [
    ['seconds', 'wall'],
    ['CPU-seconds', 'cpu'],
    ['tokens written', 'tokens'],
  ] as const) {
    const [our, their] = [ours, theirs].map((all) => sumOf(all.slice(1), (each) => each[figure]) / (steps - 1)) as [
      number,
      number,
    ];
    const met = figure === 'tokens' ? Math.abs(our / their - 1) < 0.15 : our <= their;
    record(
      `${name} a step`,
      `${our.toFixed(1)}, and ${their.toFixed(1)} in TRL: ratio ${(our / their).toFixed(2)}`,
      met,
    );
  }
} finally {
  trl.stdin.end();
  training.stopAll();
  await home.remove();
}
