import type { Environment } from '../config/environment.ts';
import { parseEvaluateInput } from '../config/evaluate-input.ts';
import type { SearchRecipe } from '../config/search-recipes.ts';
import { BadInput } from '../errors.ts';
import { chooseCompanion, resolveSettings } from '../runs/settings.ts';
import type { EvolverSettings, RunSettings } from '../runs/settings-types.ts';
import type { Store } from '../store/store.ts';

/** Evo-Bench's. At 0, fresh rollouts would repeat the old ones and confirm nothing. */
const POLICY_TEMPERATURE = 1;

/** It writes whole files. */
const EVOLVER_MAX_TOKENS = { endpoint: 16_384, local: 1024 };

function evolverOf({ evolver }: SearchRecipe, policy: RunSettings, environment: Environment): EvolverSettings {
  const { temperature, maxTokens, extraBody } = evolver;
  const { model, endpoint } = chooseCompanion(
    { ...evolver, model: evolver.model ?? policy.model },
    policy.endpoint,
    environment,
  );
  return {
    model,
    endpoint,
    sampling: { maxTokens: maxTokens ?? EVOLVER_MAX_TOKENS[endpoint ? 'endpoint' : 'local'], temperature, extraBody },
    chosen: (['maxTokens', 'temperature'] as const).filter((key) => evolver[key] !== undefined),
  };
}

/** The seed harness on all candidate tasks. Each part's settings are derived from these. */
export async function searchSettings(
  store: Store,
  recipe: SearchRecipe,
  environment: Environment,
): Promise<RunSettings> {
  const { policy, judge, episode, harness } = recipe;
  if (harness === 'direct' || harness === 'python')
    throw new BadInput(`A search starts from a harness: seed, reference or a folder. "${harness}" is none.`);
  const byDomain: RunSettings[] = [];
  for (const { benchmark, dataset, candidates } of recipe.domains) {
    const given = {
      temperature: POLICY_TEMPERATURE,
      ...policy,
      benchmark,
      dataset,
      limit: candidates,
      agent: harness,
      maxSteps: episode.steps,
      episodeTokens: episode.tokens,
      episodeTimeout: episode.time,
      judge: judge.model,
      judgeEndpoint: judge.endpoint,
      judgeBaseUrl: judge.baseUrl,
    };
    byDomain.push(
      await resolveSettings(
        store,
        parseEvaluateInput(given, (key) => `"${key}" in the recipe`),
        environment,
      ),
    );
  }
  const benchmarks = byDomain.flatMap((settings) => settings.benchmarks);
  const twice = benchmarks.find(({ name }, index) => benchmarks.findIndex((other) => other.name === name) < index);
  if (twice) throw new BadInput(`The recipe "${recipe.config}" has two domains named ${twice.name}.`);
  const unjudged = benchmarks.find(({ rubric }) => rubric && !judge.model);
  if (unjudged) throw new BadInput(`${unjudged.name} has a rubric, so the recipe needs "judge: {model: …}".`);
  const settings = { ...byDomain[0]!, benchmarks };
  return { ...settings, evolver: evolverOf(recipe, settings, environment) };
}
