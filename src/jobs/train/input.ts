import { setting, type ValuesOf } from '../../core/setting.ts';
import { EVALUATE_SETTINGS, inputParser, LIMITS, runId } from '../../engine/settings/input.ts';
import { MACHINE_SETTINGS } from '../continued-recipe.ts';
import { reward, setSize, steps, TASK_SETTINGS } from './recipe.ts';
import { seed } from './settings.ts';

const { model, endpoint, baseUrl, environment, dataset: path } = EVALUATE_SETTINGS;

/** The flags that change a recipe's `tasks`. */
export const TASK_FLAGS = {
  ...TASK_SETTINGS,
  validation: setting(setSize, 'tasks that choose the checkpoint (default: a tenth, at most 200)'),
  heldOut: setting(setSize, 'tasks that measure the gain (default: a fifth, at most 1000)'),
};

export const TRAIN_SETTINGS = {
  config: setting(path, 'miniature, small, a recipe in configs/train, or a YAML file', 'name'),
  model: setting(model, 'a Hugging Face model or a folder to train'),
  endpoint: setting(endpoint, 'for a vLLM server: an endpoint from configs/endpoints.yaml'),
  baseUrl: setting(baseUrl, 'the same, by its URL'),
  ...TASK_FLAGS,
  environment,
  reward: setting(reward, 'scorer (default), votes (default with no golds), or random as a control'),
  trajectories: setting(path, 'train by imitation on a file that `agent0 export` wrote', 'file'),
  steps: setting(steps, "in place of the recipe's"),
  seed: setting(seed, 'for sampling and the order of the tasks (default: 0)'),
  ...MACHINE_SETTINGS,
  ...LIMITS,
  runId,
};

/** The input of the `train` workflow: the flags of `agent0 train`, in camel case. */
export type TrainInput = ValuesOf<typeof TRAIN_SETTINGS>;

export const parseTrainInput = inputParser(TRAIN_SETTINGS, [
  ['benchmark', 'environment', 'dataset'],
  ['endpoint', 'baseUrl'],
  ['judgeEndpoint', 'judgeBaseUrl'],
  ['userEndpoint', 'userBaseUrl'],
]);
