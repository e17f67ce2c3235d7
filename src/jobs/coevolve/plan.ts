import { importTasks } from '../../benchmarks/common/import.ts';
import { BadInput } from '../../core/errors.ts';
import { LOCAL_PREFIX, localName } from '../../core/local-name.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import { resolveLimits } from '../../engine/runs/limits.ts';
import { requireApiFits } from '../../engine/settings/api-settings.ts';
import { type EvaluateInput, parseEvaluateInput } from '../../engine/settings/input.ts';
import { resolveSettings } from '../../engine/settings/settings.ts';
import { warnOfTrainedTasks } from '../../engine/settings/trained-tasks.ts';
import type { Store } from '../../store/store.ts';
import { amendRecipe, requireContinuable, withMachine } from '../continued-recipe.ts';
import { namesTasks } from '../evaluate/plan.ts';
import type { Plan, PlanContext } from '../job.ts';
import { retarget, withStoredModel } from '../recipe-files.ts';
import { samplerOf } from '../train/settings.ts';
import type { CoevolveInput } from './input.ts';
import { heldOutTasks } from './miniature/tasks.ts';
import { executorTemplate } from './prompts.ts';
import { readRecipe, type Recipe } from './recipe.ts';
import { type Coevolution, type CoevolutionRun, stageResults } from './stored.ts';

const TOY_MODEL = 'toy-qwen3';

export function withInput(recipe: Recipe, input: CoevolveInput): Recipe {
  const { seed = recipe.seed, ablation = recipe.ablation, iterations = recipe.iterations } = input;
  return { ...withMachine(retarget(recipe, input), input), seed, ablation, iterations };
}

function checkRecipe(recipe: Recipe): void {
  const { config, model, trainer, toyWarmUp, evaluation, ablation } = recipe;
  const hasEndpoint = Boolean(recipe.endpoint ?? recipe.baseUrl);
  const problems: [boolean, string][] = [
    [
      Boolean(toyWarmUp && (model ?? namesTasks(evaluation))),
      'builds its own model and tasks. For a pretrained model, use the recipe "small"',
    ],
    [Boolean(toyWarmUp) && !trainer, 'needs a trainer to build its model'],
    [
      !toyWarmUp && !namesTasks(evaluation),
      'must name held-out tasks under "evaluation": a suite, a benchmark or a dataset',
    ],
    [Boolean(trainer) && !toyWarmUp && !model, 'names no model to train. Give --model'],
    [
      Boolean(trainer) && trainer?.sampler !== 'vllm-server' && hasEndpoint,
      'trains its model, so an endpoint needs "sampler: vllm-server". For a hosted model, use the recipe "frozen"',
    ],
    [
      trainer?.sampler === 'vllm-server' && !hasEndpoint,
      'samples from a vLLM server. Name it with --endpoint or --base-url',
    ],
    [!trainer && ablation !== null, 'trains nothing, so it has no ablations'],
    [
      !trainer && recipe.format !== undefined,
      'trains nothing, so the endpoint formats its prompts. Leave out "format"',
    ],
    [!executorTemplate(recipe).includes('{question}'), 'needs {question} in executor.prompt'],
  ];
  const problem = problems.find(([applies]) => applies);
  if (problem) throw new BadInput(`The recipe "${config}" ${problem[1]}.`);
}

/** The settings of the held-out evaluation. Each child run's settings are derived from them. */
async function settingsOf(store: Store, recipe: Recipe, env: ProcessEnv): Promise<RunSettings> {
  const { model = TOY_MODEL, endpoint, baseUrl, trainer, toyWarmUp, maxToolCalls, seed } = recipe;
  const { greedyToo: _, ...evaluation } = recipe.evaluation;
  if (toyWarmUp) {
    const tasks = heldOutTasks().map(({ steps, ...task }) => ({ ...task, level: String(steps) }));
    evaluation.dataset = (await importTasks(store, 'toy-arithmetic', tasks)).hash;
  }
  const input: EvaluateInput = parseEvaluateInput(
    {
      ...evaluation,
      ...(trainer
        ? { model: LOCAL_PREFIX + (localName(model) ?? model), seed }
        : { model: recipe.model, endpoint, baseUrl }),
      agent: 'python',
      maxToolCalls,
      maxTokens: recipe.executor.maxTokens,
    },
    (key) => `"${key}" in the recipe`,
  );
  const settings = { ...(await resolveSettings(store, input, env)), chosen: [] };
  settings.api ??= 'chat'; // the stages that sample send a seed, and all stages must be asked alike
  requireApiFits(settings, [{ seed }]);
  const { benchmarks, averages, tool } = settings;
  if (benchmarks.some(({ rubric }) => rubric))
    throw new BadInput('Held-out tasks need a rule to score them, not a rubric.');
  if (benchmarks.length > 1 && Object.keys(averages).length === 0)
    averages.average = benchmarks.map(({ name }) => name);
  if (trainer) await warnOfTrainedTasks(store, localName(settings.model)!, benchmarks);
  if (toyWarmUp) {
    tool!.instruction = '';
    benchmarks[0]!.template = executorTemplate(recipe);
  }
  return settings;
}

/** In format 1 the miniature warmed up for one epoch, and the same command must go on with such a run. */
function withStoredWarmUp(recipe: Recipe, { format, jobData }: CoevolutionRun): Recipe {
  const [was, now] = [jobData.recipe.toyWarmUp, recipe.toyWarmUp];
  return format === 1 && was && now ? { ...recipe, toyWarmUp: { ...now, epochs: was.epochs } } : recipe;
}

export async function planCoevolution(
  input: CoevolveInput,
  { store, env, stored }: PlanContext<Coevolution>,
): Promise<Plan<Coevolution>> {
  const named = input.config ? readRecipe(input.config, env) : stored?.jobData.recipe;
  if (!named) throw new BadInput('Name a recipe with --config ("config" in a workflow input), such as miniature.');
  const given = withInput(stored ? withStoredWarmUp(named, stored) : named, input);
  const recipe = stored ? withStoredModel(given, stored.jobData.recipe) : given;
  if (stored) requireContinuable(stored, recipe, 'iterations');
  checkRecipe(recipe);
  const settings = stored?.settings ?? (await settingsOf(store, recipe, env));
  const concurrency = input.concurrency ?? stored?.limits.concurrency ?? recipe.concurrency;
  return {
    jobData: { recipe },
    settings,
    limits: resolveLimits({ ...input, concurrency }, settings, env, stored?.limits),
  };
}

export async function amendCoevolution(store: Store, run: CoevolutionRun, plan: Plan<Coevolution>): Promise<void> {
  const { recipe } = plan.jobData;
  const last = recipe.trainer && (await stageResults(store).all('iteration', run.id)).at(-1);
  await amendRecipe(store, run, {
    recipe,
    length: 'iterations',
    sampler: recipe.trainer && samplerOf(recipe),
    seen: last ? `${last.value.score?.toFixed(1)}% after iteration ${last.iteration}` : undefined,
  });
}
