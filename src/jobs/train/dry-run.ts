import { listedTools } from '../../agents/token-episode.ts';
import { asPlainText, messagesInTokens } from '../../agents/token-prompt.ts';
import { localName } from '../../core/local-name.ts';
import type { Message } from '../../core/types/model.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import { environmentOf } from '../../environments/registry.ts';
import { estimateTraining } from '../../models/training/estimate.ts';
import { nameOfScorer } from '../../scorers/request.ts';
import { formatCount } from '../../reports/facts.ts';
import { printable } from '../../reports/terminal.ts';
import type { Store } from '../../store/store.ts';
import { dryRunFields, TYPICAL_REPLY_TOKENS } from '../dry-run.ts';
import type { Plan, PlanContext, Shown } from '../job.ts';
import { trainingLoadOf } from './base.ts';
import { describeReward, describeTasks } from './report/text.ts';
import type { Training } from './stored.ts';
import { taskCounts, workloadOf } from './summary.ts';
import { promptOf } from './trajectories.ts';

async function firstPrompt(store: Store, { reward, sets }: Training, settings: RunSettings): Promise<Message[]> {
  const benchmark = sets.training;
  const task = (await store.datasets.tasks(benchmark.dataset, 0, 1))[0]!;
  if (!reward) return promptOf(settings, benchmark, task);
  const tools =
    benchmark.environment && listedTools(benchmark, task, await environmentOf(store, benchmark).tools(task));
  return messagesInTokens(settings, { benchmark, task, turns: [], tools });
}

export async function dryRunTraining(
  { jobData, settings }: Plan<Training>,
  { store }: PlanContext<Training>,
): Promise<Shown> {
  const { recipe, reward, sets } = jobData;
  const prompt = asPlainText(await firstPrompt(store, jobData, settings));
  const episodes = workloadOf(jobData);
  const { rollouts, validation, heldOut } = episodes;
  // With a tool, one call and then the answer.
  const turns = settings.tool ? 2 : 1;
  const reply = Math.min(sets.training.sampling.maxTokens, TYPICAL_REPLY_TOKENS);
  const calls = turns * (rollouts + validation + heldOut);
  const training = estimateTraining({
    ...trainingLoadOf(jobData, settings),
    base: localName(settings.model)!,
    calls,
    writtenTokens: calls * reply,
    trainedTokens: turns * rollouts * reply,
  });
  const json = {
    ...dryRunFields(settings),
    recipe,
    reward,
    scorer: nameOfScorer(sets.training),
    tasks: taskCounts(jobData),
    episodes,
    training: training.json,
    prompt,
  };
  const text = [
    `Dry run of the recipe ${recipe.config} on ${json.model}. No model was called.`,
    `A training task's prompt:\n${printable(prompt).replace(/^/gm, '  ')}`,
    [
      describeTasks(json.tasks),
      `Steps: ${recipe.steps}, ${describeReward(reward)}. Scorer: ${json.scorer}.`,
      `Episodes: ${formatCount(rollouts)} to train on and ${formatCount(validation + heldOut)} to measure, with at most ${sets.training.sampling.maxTokens} tokens a reply.`,
      ...training.lines,
      ...json.warnings.map((warning) => `Warning: ${warning}`),
    ].join('\n'),
  ].join('\n\n');
  return { json, text };
}
