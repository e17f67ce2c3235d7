import { parse } from 'node:path';
import type { Job } from '../job.ts';
import { EVOLVE_HARNESS_SETTINGS, type EvolveHarnessInput, parseEvolveHarnessInput } from './input.ts';
import { planSearch, withInput } from './plan.ts';
import { readSearchRecipe } from './recipe.ts';
import type { Search, SearchSummary } from './result-types.ts';
import { summarizeSearch } from './summary.ts';
import { views } from './views.ts';

export const evolveHarness: Job<EvolveHarnessInput, Search, SearchSummary> = {
  name: 'evolveHarness',
  noun: 'a harness search',
  command: {
    name: 'evolve-harness',
    description: 'search for a better harness around a frozen model (Evo-Bench-style), and test the gain',
    examples: [
      'agent0 evolve-harness --config miniature',
      'agent0 evolve-harness --config standard --model gpt-6-luna --evolver gpt-6-sol --budget-usd 100 --run-id first',
      'agent0 evolve-harness --try first --model gpt-6-sol',
    ],
  },
  settings: EVOLVE_HARNESS_SETTINGS,
  parseInput: parseEvolveHarnessInput,
  subject: (input) => (input.try ? 'trial' : input.config && `harness-${parse(input.config).name}`),
  modelChoice: (input, env) =>
    input.config ? withInput(readSearchRecipe(input.config, env), input).policy : undefined,
  plan: planSearch,
  otherEndpoints: ({ jobData: { evolver } }) => (evolver?.endpoint ? [evolver.endpoint] : []),
  summarize: summarizeSearch,
  settingsForHistory: ({ jobData: { recipe, evolver, inherited } }) => ({
    config: recipe.config,
    seed: recipe.seed,
    evolver: evolver?.model,
    iterations: evolver && recipe.budget.iterations,
    tasksOf: inherited?.from,
  }),
  views,
};
