import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { allowedPath } from '../../core/allowed-paths.ts';
import { chatFormat } from '../../core/chat-format.ts';
import { namedIn } from '../../core/config-files.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import { SAMPLING } from '../../core/sampling.ts';
import { baseUrl, fields, isTree, name, nameOrPath, oneOf, type Tree, wholeNumber } from '../../core/schema.ts';
import {
  DATASET_LAYOUT,
  EVALUATE_SETTINGS,
  JUDGE,
  PROMPT_SETTINGS,
  PYTHON_TOOL,
  USER,
} from '../../engine/settings/input.ts';
import { setting } from '../../core/setting.ts';
import { SCORER_SETTINGS } from '../../scorers/request.ts';
import { readRecipeFile } from '../recipe-files.ts';
import { ADPO_DEFAULTS } from './method/settings.ts';
import { ADPO_SETTINGS, refuseEmptySwitches, seed, STEP_SETTINGS, trainer } from './settings.ts';

const { benchmark, dataset, limit, taskIds, systemPrompt, imageMirror } = EVALUATE_SETTINGS;
const { toolFormat: _, ...toolLimits } = PYTHON_TOOL;
const { maxTokens, stop } = SAMPLING;

/** Which tasks, and how they are asked and scored. Each means what it does for `eval`. */
export const OF_TASKS = {
  benchmark,
  dataset,
  ...DATASET_LAYOUT,
  ...PROMPT_SETTINGS,
  ...SCORER_SETTINGS,
  taskIds,
  limit,
};

const AGENT_SETTINGS = {
  agent: setting(
    oneOf(['direct', 'python']),
    'direct (default): one reply; python (default in an environment with tools): the model may run programs',
  ),
  ...toolLimits,
};

export const TASK_SETTINGS = {
  ...OF_TASKS,
  systemPrompt,
  maxTokens: setting(maxTokens, "the cap on each reply (default: the recipe's, the benchmark's, or 512)"),
  stop,
  ...AGENT_SETTINGS,
  ...JUDGE,
  ...USER,
  imageMirror,
};

export const steps = wholeNumber(1, 10_000);
export const reward = oneOf(['scorer', 'votes', 'random']);
export const setSize = wholeNumber(2, 100_000);

const recipe = fields({
  model: nameOrPath.optional(),
  endpoint: name.optional(),
  baseUrl: baseUrl.optional(),
  seed: seed.default(0),
  /** Naming other tasks replaces all of this section. */
  tasks: fields({ ...TASK_SETTINGS, generated: oneOf(['larger-number']), validation: setSize, heldOut: setSize })
    .partial()
    .prefault({}),
  /** Gives the validation and held-out tasks, which otherwise come out of `tasks`. */
  evaluation: fields(OF_TASKS).partial().optional(),
  /** By default the scorer, or votes if there is nothing to score. */
  reward: reward.optional(),
  /** A file of exported trajectories makes the training supervised. */
  trajectories: z.string({ error: 'must be a path' }).optional(),
  /** For tasks that are given no cap of their own. */
  maxTokens: maxTokens.optional(),
  steps: steps.default(40),
  validateEvery: steps.default(5),
  ...STEP_SETTINGS,
  method: fields(ADPO_SETTINGS)
    .partial()
    .transform((given) => ({ ...ADPO_DEFAULTS, ...given }))
    .prefault({}),
  format: chatFormat.optional(),
  concurrency: wholeNumber(1, 4096).default(256),
  trainer: trainer.prefault({}),
});

/** Everything that fixes what a training run does. `config` is the name that it was read under. */
export type Recipe = z.infer<typeof recipe> & { config: string };

const PATHS = ['dataset', 'benchmark', 'scorer', 'prompt', 'examples', 'schema', 'tools', 'trajectories'];

/** Most of these may also be a name or a text, so only one that names something beside the recipe is a path. */
function besideFile(given: unknown, file: string): unknown {
  if (Array.isArray(given)) return given.map((each) => besideFile(each, file));
  const path = typeof given === 'string' && given !== '' && resolve(dirname(file), given);
  return path && existsSync(path) ? namedIn(file, () => allowedPath(path)) : given;
}

function prepare(own: Tree, file: string): void {
  refuseEmptySwitches(file);
  for (const section of [own, own.tasks, own.evaluation].filter(isTree))
    for (const key of PATHS.filter((each) => each in section)) section[key] = besideFile(section[key], file);
}

/** By its name in `configs/train`, or by its path. */
export function readRecipe(config: string, env: ProcessEnv): Recipe {
  return readRecipeFile({ folder: 'train', schema: recipe, prepare }, config, env);
}
