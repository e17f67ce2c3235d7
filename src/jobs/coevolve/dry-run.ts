import { localName } from '../../core/local-name.ts';
import { costOf, formatUsd, type Tokens } from '../../models/prices.ts';
import { estimateTokens } from '../../models/tokens.ts';
import { estimateTraining } from '../../models/training/estimate.ts';
import { formatCount } from '../../reports/facts.ts';
import { table } from '../../reports/terminal.ts';
import { sumOf } from '../../stats/sums.ts';
import { dryRunFields, TYPICAL_REPLY_TOKENS } from '../dry-run.ts';
import type { Plan, Shown } from '../job.ts';
import { curriculumPrompt, executorTemplate } from './prompts.ts';
import type { AgentName } from './stages.ts';
import type { Coevolution } from './stored.ts';
import { stepsOf, trainingLoadOf, usesTool, workloadOf } from './workload.ts';

const TYPICAL_TASK_TOKENS = 100;

interface Estimate {
  /** With one tool call a rollout and replies of a usual length. */
  typical: number;
  /** With every call made and every turn at its cap. */
  atCap: number;
}

function range({ typical, atCap }: Estimate, format = formatCount): string {
  return `about ${format(typical)}, and ${format(atCap)} at the caps`;
}

/** The counts are upper bounds, because a malformed or repeated task gets no attempts. */
export function dryRunCoevolution({ jobData: { recipe }, settings, limits: { price } }: Plan<Coevolution>): Shown {
  const executor = [settings.tool!.instruction, executorTemplate(recipe)].filter(Boolean).join('\n\n');
  const prompts = { curriculum: curriculumPrompt(recipe), executor };
  const batches = workloadOf(recipe, settings);
  const promptTokensOf = (agent: AgentName): number =>
    estimateTokens(prompts[agent].length) + (agent === 'executor' ? TYPICAL_TASK_TOKENS : 0);

  function tokensAt(level: keyof Estimate, loads = batches): Tokens & { calls: number } {
    const each = loads.map(({ batch, agent, rollouts }) => {
      const turns = usesTool(recipe, batch) ? (level === 'typical' ? 1 : recipe.maxToolCalls) + 1 : 1;
      const reply = Math.min(recipe[agent].maxTokens, level === 'typical' ? TYPICAL_REPLY_TOKENS : Infinity);
      const prompt = promptTokensOf(agent);
      // Each turn's prompt repeats the earlier turns.
      return {
        calls: rollouts * turns,
        sent: rollouts * (turns * prompt + (reply * turns * (turns - 1)) / 2),
        written: rollouts * turns * reply,
      };
    });
    return {
      promptTokens: sumOf(each, ({ sent }) => sent),
      completionTokens: sumOf(each, ({ written }) => written),
      calls: sumOf(each, ({ calls }) => calls),
    };
  }

  const [typical, atCap] = [tokensAt('typical'), tokensAt('atCap')];
  const { curriculumSteps, executorSteps } = stepsOf(recipe);
  const trainedOn = batches.filter(({ batch }) => batch === 'proposals' || batch === 'rollouts');
  const training =
    recipe.trainer &&
    estimateTraining({
      ...trainingLoadOf(recipe),
      base: recipe.toyWarmUp ? null : localName(settings.model)!,
      calls: typical.calls,
      writtenTokens: typical.completionTokens,
      trainedTokens: tokensAt('typical', trainedOn).completionTokens,
      trainedPromptTokens: sumOf(trainedOn, ({ agent, rollouts }) => rollouts * promptTokensOf(agent)),
    });
  const json = {
    ...dryRunFields(settings),
    recipe,
    batches,
    rollouts: sumOf(batches, ({ rollouts }) => rollouts),
    optimizerSteps: recipe.iterations * (curriculumSteps + executorSteps),
    promptTokens: { typical: typical.promptTokens, atCap: atCap.promptTokens },
    completionTokens: { typical: typical.completionTokens, atCap: atCap.completionTokens },
    estimatedCostUsd: price && {
      typical: costOf(price, typical, typical.calls),
      atCap: costOf(price, atCap, atCap.calls),
    },
    training: training?.json ?? null,
    prompts,
  };
  const { model, rollouts, optimizerSteps, estimatedCostUsd: cost } = json;
  const text = [
    `Dry run of the recipe ${recipe.config} on ${model}. No model was called.`,
    table(
      ['BATCH', 'AGENT', 'ROLLOUTS'],
      batches.map((load) => [load.batch, load.agent, formatCount(load.rollouts)]),
    ),
    ...Object.entries(prompts).map(([agent, prompt]) => `The ${agent} agent's prompt:\n${prompt.replace(/^/gm, '  ')}`),
    [
      `Iterations: ${recipe.iterations}, with at most ${formatCount(rollouts)} rollouts and ${optimizerSteps} training steps in all.`,
      `Tokens in: ${range(json.promptTokens)}.`,
      `Tokens out: ${range(json.completionTokens)}.`,
      ...(training
        ? training.lines
        : [
            cost
              ? `Cost: ${range(cost, formatUsd)}.`
              : `Cost: unknown. Add the price of ${model} to configs/prices.yaml.`,
            'No weights will change.',
          ]),
      ...json.warnings.map((text) => `Warning: ${text}`),
    ].join('\n'),
  ].join('\n\n');
  return { json, text };
}
