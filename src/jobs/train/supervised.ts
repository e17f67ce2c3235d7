import { asPlainText } from '../../agents/token-prompt.ts';
import { BadInput } from '../../core/errors.ts';
import { Interruption } from '../../core/round-end.ts';
import type { Message } from '../../core/types/model.ts';
import type { BatchRow } from '../../core/types/training.ts';
import { ModelClient } from '../../models/client.ts';
import { tasksOfStep, trainingOf } from './batches.ts';
import { firstPrompts } from './first-prompt.ts';
import { baseOf, type TrainingRun } from './stored.ts';
import type { TrainerContext } from './trainer-context.ts';
import { segmentsOf } from './trajectories.ts';

/** A step's trajectories in the ids that the model would be asked in, with the prompt and each output masked. */
export async function supervisedRows(context: TrainerContext, run: TrainingRun, step: number): Promise<BatchRow[]> {
  const { store, training, signal, onWait } = context;
  const { recipe } = run.jobData;
  const promptOf = firstPrompts(store, run.jobData, run.settings);
  const { policy, sampler, ...format } = await trainingOf(store, run, 0);
  const { contextLength, endTokenId } = (await baseOf(store, run.id)).preflight;
  const end = format.stopTokenIds?.[0] ?? endTokenId;
  if (end === undefined || end === null)
    throw new BadInput('The model has no end token to finish a trajectory with. Give one in format.stopTokenIds.');
  const tasks = await tasksOfStep(store, run, step, recipe.groups * recipe.groupSize);

  return training.sample(policy, sampler, signal, onWait, async (endpoint) => {
    const client = new ModelClient(endpoint);
    async function tokenize(input: string | Message[]): Promise<number[]> {
      const ids = await client.tokenize(input, format);
      if (Array.isArray(ids)) return ids;
      if (ids.kind === 'rejected') throw new BadInput(`The sampler cannot tokenize a trajectory: ${ids.message}`);
      throw new Interruption({ kind: 'outage', reason: 'the sampler to come back', progressed: false });
    }

    const rows: BatchRow[] = [];
    for (const task of tasks) {
      const messages = await promptOf(task);
      const prompt = await tokenize(format.chatTemplate ? messages : asPlainText(messages));
      const parts = [{ ids: prompt, trained: false }];
      for (const { text, trained } of segmentsOf(task)) parts.push({ ids: await tokenize(text), trained });
      parts.push({ ids: [end], trained: true });
      const tokenIds = parts.flatMap(({ ids }) => ids);
      if (tokenIds.length <= contextLength)
        rows.push({ tokenIds, lossMask: parts.flatMap(({ ids, trained }) => ids.map(() => Number(trained))) });
      else await store.notes.warn(run.id, 'long-trajectories', "Trajectories over the model's context were left out.");
    }
    return rows;
  });
}
