import { asPlainText } from '../../agents/token-prompt.ts';
import { localName } from '../../core/local-name.ts';
import { estimateTokens } from '../../models/tokens.ts';
import { estimateTraining } from '../../models/training/estimate.ts';
import { nameOfScorer } from '../../scorers/request.ts';
import { formatCount } from '../../reports/facts.ts';
import { printable } from '../../reports/terminal.ts';
import { dryRunFields, TYPICAL_REPLY_TOKENS } from '../dry-run.ts';
import type { Plan, PlanContext, Shown } from '../job.ts';
import { trainingLoadOf } from './base.ts';
import { firstPrompts } from './first-prompt.ts';
import { describeReward, describeTasks } from './report/text.ts';
import type { Training } from './stored.ts';
import { taskCounts, workloadOf } from './summary.ts';

export async function dryRunTraining(
  { jobData, settings }: Plan<Training>,
  { store }: PlanContext<Training>,
): Promise<Shown> {
  const { recipe, reward, sets } = jobData;
  const task = (await store.datasets.tasks(sets.training.dataset, 0, 1))[0]!;
  const prompt = asPlainText(await firstPrompts(store, jobData, settings)(task));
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
    trainedPromptTokens: rollouts * estimateTokens(prompt.length),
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
