import { resolve } from 'node:path';
import { findScorer } from '../../benchmarks/common/find-scorer.ts';
import { BadInput } from '../../core/errors.ts';
import { givenIn, givesAny } from '../../core/setting.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import { resolveLimits } from '../../engine/runs/limits.ts';
import { LIMITS } from '../../engine/settings/input.ts';
import { nameOfScorer, SCORER_SETTINGS } from '../../scorers/request.ts';
import type { Store } from '../../store/store.ts';
import { amendRecipe, requireContinuable, withMachine } from '../continued-recipe.ts';
import type { Plan, PlanContext } from '../job.ts';
import { retarget, withStoredModel } from '../recipe-files.ts';
import { TASK_FLAGS, type TrainInput } from './input.ts';
import { heldOutResult } from './measure.ts';
import { inBand } from './method/vote.ts';
import { readRecipe, type Recipe } from './recipe.ts';
import type { Reward } from './result-types.ts';
import { samplerOf } from './settings.ts';
import { isScored } from './source.ts';
import { stageResults, type TaskSets, type Training, type TrainingRun } from './stored.ts';
import { planTasks } from './tasks.ts';

/** Other tasks replace the whole section, as its prompt, scorer and cap were meant for its own. */
function tasksWith(tasks: Recipe['tasks'], input: TrainInput): Recipe['tasks'] {
  const flags = givenIn(TASK_FLAGS, { ...input, benchmark: input.benchmark ?? input.environment });
  const named = flags.benchmark ?? flags.dataset;
  const own = tasks.benchmark ?? tasks.dataset ?? tasks.generated;
  if (named && own && resolve(named) !== resolve(own)) return flags;
  const kept = Object.entries(tasks).filter(([key]) => !(flags.scorer && key in SCORER_SETTINGS));
  return { ...Object.fromEntries(kept), ...flags };
}

export function withInput(recipe: Recipe, input: TrainInput): Recipe {
  const { seed = recipe.seed, steps = recipe.steps } = input;
  const { reward = recipe.reward, trajectories = recipe.trajectories } = input;
  return {
    ...withMachine(retarget(recipe, input), input),
    tasks: tasksWith(recipe.tasks, input),
    seed,
    steps,
    reward,
    trajectories,
  };
}

function checkRecipe({ config, model, tasks, evaluation, trainer, reward, trajectories, ...recipe }: Recipe): void {
  const hasEndpoint = Boolean(recipe.endpoint ?? recipe.baseUrl);
  const sources = [tasks.benchmark, tasks.dataset, tasks.generated].filter(Boolean).length;
  const problems: [unknown, string][] = [
    [!model, 'names no model to train. Give --model'],
    [sources === 0, 'names no tasks. Give --dataset or --benchmark'],
    [sources > 1, 'must have only one of benchmark, dataset and generated under "tasks"'],
    [evaluation && !(evaluation.benchmark ?? evaluation.dataset), 'needs a benchmark or a dataset under "evaluation"'],
    [trajectories && reward, 'imitates trajectories, which takes no reward. Leave out one of the two'],
    [trajectories && evaluation, 'imitates trajectories, and is measured on its "tasks". Leave out "evaluation"'],
    [hasEndpoint && trainer.sampler !== 'vllm-server', 'trains its model, so an endpoint needs "sampler: vllm-server"'],
    [!hasEndpoint && trainer.sampler === 'vllm-server', 'samples from a vLLM server. Give --endpoint or --base-url'],
  ];
  const problem = problems.find(([applies]) => applies);
  if (problem) throw new BadInput(`The recipe "${config}" ${problem[1]}.`);
}

/** Some scorers read no answer out of a reply, and some only look for the gold in it. */
function readsAnswers({ scorer, scorerOptions }: BenchmarkSettings): boolean {
  const seeksGold = scorer === 'contains' || (scorer === 'regex' && !scorerOptions?.pattern);
  return !seeksGold && !findScorer(scorer).needs;
}

/** A run goes on with the tasks and the scorer that it stored, so files that have since changed are refused. */
function requireSameTasks({ id, jobData }: TrainingRun, sets: TaskSets): void {
  const ofSet = ({
    dataset,
    template,
    system,
    fewShot,
    scorerOptions,
    rubric,
    environment,
    user,
  }: BenchmarkSettings): unknown[] => [dataset, template, system, fewShot, scorerOptions, rubric, environment, user];
  const identify = ({ training, heldOut }: TaskSets): string =>
    JSON.stringify([training, heldOut].map((set) => set && ofSet(set)));
  if (identify(sets) === identify(jobData.sets)) return;
  throw new BadInput(
    `The tasks, the prompt, the examples, the environment or the scorer have changed since run "${id}" began. Give only its --run-id to go on with the old ones, or a new run id.`,
  );
}

function chooseReward({ reward, trajectories, groupSize, method }: Recipe, { training }: TaskSets): Reward | null {
  if (trajectories) return null;
  if (reward === 'scorer' && !isScored(training))
    throw new BadInput(`${training.name} has no golds. Give a --scorer that needs none, or --reward votes.`);
  const chosen = reward ?? (isScored(training) ? 'scorer' : 'votes');
  if (chosen === 'votes' && !readsAnswers(training)) {
    throw new BadInput(
      `Votes need each reply's answer, read without the gold, and the scorer ${nameOfScorer(training)} gives none. Use --reward scorer, or a scorer such as math, exact or label.`,
    );
  }
  const majorities = Array.from({ length: groupSize - 2 }, (_, index) => (index + 2) / groupSize);
  if (chosen === 'votes' && !majorities.some((p) => inBand(p, method.band)))
    throw new BadInput(`No split vote among ${groupSize} samples is inside method.band. Raise groupSize.`);
  return chosen;
}

export async function planTraining(
  input: TrainInput,
  { store, env, stored }: PlanContext<Training>,
): Promise<Plan<Training>> {
  const named = input.config ? readRecipe(input.config, env) : stored?.jobData.recipe;
  if (!named) throw new BadInput('Name a recipe with --config ("config" in a workflow input), such as miniature.');
  const given = withInput(named, input);
  const recipe = stored ? withStoredModel(given, stored.jobData.recipe) : given;
  if (stored) requireContinuable(stored, recipe, 'steps');
  checkRecipe(recipe);
  if (stored && (input.config ?? givesAny(TASK_FLAGS, input)))
    requireSameTasks(stored, (await planTasks(store, recipe, env)).sets);
  const { settings, sets } = stored ? { ...stored, ...stored.jobData } : await planTasks(store, recipe, env);
  const concurrency = input.concurrency ?? stored?.limits.concurrency ?? recipe.concurrency;
  return {
    jobData: { recipe, sets, reward: chooseReward(recipe, sets) },
    settings,
    limits: resolveLimits({ concurrency, ...givenIn(LIMITS, input) }, settings, env, stored?.limits),
  };
}

export async function amendTraining(
  store: Store,
  run: TrainingRun,
  { jobData: { recipe } }: Plan<Training>,
): Promise<void> {
  const known = (await heldOutResult(store, run)) ?? (await stageResults(store).all('heldOut', run.id)).at(-1)?.value;
  const last = known?.final;
  const seen = last && `${last.score?.toFixed(1)}% after step ${last.step}`;
  await amendRecipe(store, run, { recipe, length: 'steps', sampler: samplerOf(recipe), seen });
}
