// What a run that trains may change when it is started again: how it uses the machine, and how long it goes on.
import { isDeepStrictEqual } from 'node:util';
import { BadInput } from '../core/errors.ts';
import { positiveNumber, wholeNumber } from '../core/schema.ts';
import { givenIn, givesAny, setting, type ValuesOf } from '../core/setting.ts';
import type { SamplerSettings } from '../core/types/training.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { requireSameRecipe } from './recipe-files.ts';

/** Keys of a recipe's `trainer` that change memory and speed, and no result beyond rounding. */
export const MACHINE_SETTINGS = {
  microBatchSize: setting(wholeNumber(1, 4096), "rows in one pass of the trainer, in place of the recipe's"),
  processes: setting(wholeNumber(1, 64), "the trainer's processes, one for each card"),
  memoryShare: setting(positiveNumber(1), "vLLM's share of each card"),
  replicas: setting(wholeNumber(1, 64), 'the cards that vLLM samples on'),
};

const MACHINE_KEYS = [...Object.keys(MACHINE_SETTINGS), 'sampler', 'saveEvery'].map((key) => `trainer.${key}`);

/** The key that says how long a run is. */
type Length = 'iterations' | 'steps';

type Stored<Key extends Length> = Run<{ recipe: Record<Key, number> }>;

export function withMachine<Recipe extends { config: string; trainer: { sampler: string } | null }>(
  recipe: Recipe,
  input: ValuesOf<typeof MACHINE_SETTINGS>,
): Recipe {
  if (!givesAny(MACHINE_SETTINGS, input)) return recipe;
  if (!recipe.trainer)
    throw new BadInput(`The recipe "${recipe.config}" trains nothing. Leave out the trainer's settings.`);
  const { sampler } = recipe.trainer;
  if ((input.memoryShare ?? input.replicas) && (sampler === 'builtin' || sampler === 'vllm-server')) {
    throw new BadInput(
      `The recipe "${recipe.config}" has "sampler: ${sampler}", so it starts no vLLM. Leave out --memory-share and --replicas.`,
    );
  }
  return { ...recipe, trainer: { ...recipe.trainer, ...givenIn(MACHINE_SETTINGS, input) } };
}

/** Refuses a recipe under which the work that is done would have come out otherwise. */
export function requireContinuable<Key extends Length>(
  run: Stored<Key>,
  recipe: Record<Key, number>,
  length: Key,
): void {
  const grows = recipe[length] > run.jobData.recipe[length];
  requireSameRecipe(run.id, run.jobData.recipe, recipe, [...MACHINE_KEYS, ...(grows ? [length] : [])]);
  // Its workflow has read how far to go.
  if (grows && run.status === 'running')
    throw new BadInput(`Run "${run.id}" is under way. Pause it before giving it more ${length}.`);
}

interface Amendment<Key extends Length> {
  recipe: Record<Key, number>;
  length: Key;
  /** Null without a trainer. */
  sampler: SamplerSettings | null;
  /** The held-out result that the user could see before asking for more, if any. */
  seen: string | undefined;
}

/** Stores the new recipe. A completed run that has grown is open again. */
export async function amendRecipe<Key extends Length>(
  store: Store,
  run: Stored<Key>,
  { recipe, length, sampler, seen }: Amendment<Key>,
): Promise<void> {
  if (isDeepStrictEqual(JSON.parse(JSON.stringify(recipe)), run.jobData.recipe)) return;
  for (const { id, status, settings } of await store.runs.childrenOf(run.id)) {
    if (status !== 'completed' && settings.training && sampler)
      await store.runs.setSettings(id, { ...settings, training: { ...settings.training, sampler } });
  }
  const [was, now] = [run.jobData.recipe[length], recipe[length]];
  if (now > was && seen) {
    const warning = `The run grew from ${was} to ${now} ${length} after a held-out result was known (${seen}). That choice may bias later scores upwards.`;
    await store.notes.warn(run.id, `extended/${String(was).padStart(6, '0')}`, warning);
  }
  // The recipe comes last, so that a start that died half-way is done again.
  if (now > was && run.status === 'completed')
    await store.runs.setState(run.id, { status: 'incomplete', reason: `It was given ${now} ${length}.` });
  await store.runs.setJobData(run.id, { ...run.jobData, recipe });
}
