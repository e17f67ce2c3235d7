import { localName } from '../../core/local-name.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import type { PreflightRequest } from '../../core/types/training.ts';
import { samplerOf } from './settings.ts';
import { startFrom } from './start.ts';
import { keyOf, stageResults, type Training, type TrainingRun } from './stored.ts';
import { checkpointFolder, type TrainerContext } from './trainer-context.ts';

/** The least room for a task and for programs' outputs, beside what the model writes. */
export const PROMPT_TOKENS = 1024;

/** Few of a conversation's replies reach the cap, so a long one is taken to be as long as this many that do. */
const REPLIES_AT_THE_CAP = 3;

/** The best by validation, the newest, and the one being written. */
const CHECKPOINTS_KEPT = 3;

/** What the preflight and the dry run judge. */
export function trainingLoadOf(
  { recipe, sets }: Training,
  settings: RunSettings,
): Omit<PreflightRequest, 'base' | 'folder'> {
  const { lora, microBatchSize, processes } = recipe.trainer;
  const { mostTurns = 1, user } = sets.training;
  const turns = (settings.tool?.maxCalls ?? 0) + Math.min(user?.maxTurns ?? mostTurns, REPLIES_AT_THE_CAP);
  return {
    lora,
    longestSequence:
      (recipe.tasks.generated ? 0 : Math.max(PROMPT_TOKENS, sets.promptTokens)) +
      sets.training.sampling.maxTokens * turns,
    microBatchSize,
    processes,
    checkpointsKept: CHECKPOINTS_KEPT,
    sampler: samplerOf(recipe),
  };
}

/** Records the model that training starts from, after checking that it fits this machine. */
export async function checkModel(context: TrainerContext, run: TrainingRun): Promise<void> {
  const load = { ...trainingLoadOf(run.jobData, run.settings), folder: checkpointFolder(context, run) };
  const base = await startFrom(context, localName(run.settings.model)!, run.jobData.recipe, load);
  await stageResults(context.store).save('base', keyOf(run.id), base);
}
