import { parse } from 'node:path';
import type { Job } from '../job.ts';
import { COEVOLVE_SETTINGS, type CoevolveInput, parseCoevolveInput } from './input.ts';
import { amendCoevolution, planCoevolution, withInput } from './plan.ts';
import { readRecipe } from './recipe.ts';
import type { CoevolutionSummary } from './result-types.ts';
import type { Coevolution } from './stored.ts';
import { summarizeCoevolution } from './summary.ts';
import { views } from './views.ts';

export const coevolve: Job<CoevolveInput, Coevolution, CoevolutionSummary> = {
  name: 'coevolve',
  noun: 'a co-evolution',
  command: {
    name: 'coevolve',
    description: 'train a curriculum agent and a tool-using executor against each other (the Agent0 method)',
    examples: [
      'agent0 coevolve --config miniature --seed 1',
      'agent0 coevolve --config miniature --seed 1 --ablation random-rewards',
      'agent0 coevolve --config paper --dry-run',
      'agent0 coevolve --config frozen --model gpt-6-luna --budget-usd 10',
    ],
  },
  settings: COEVOLVE_SETTINGS,
  parseInput: parseCoevolveInput,
  subject: ({ config }) => config && parse(config).name,
  modelChoice(input, env) {
    if (!input.config) return undefined;
    const { trainer, model, endpoint, baseUrl } = withInput(readRecipe(input.config, env), input);
    return trainer ? undefined : { model, endpoint, baseUrl };
  },
  plan: planCoevolution,
  amend: amendCoevolution,
  summarize: summarizeCoevolution,
  settingsForHistory({ jobData: { recipe } }) {
    const { config, seed, ablation, iterations, poolSize, votes, trainer } = recipe;
    const steps = trainer && { curriculum: recipe.curriculum.steps, executor: recipe.executor.steps };
    return { config, seed, ablation, iterations, poolSize, votes, steps };
  },
  views,
};
