import { parse } from 'node:path';
import { curveOf, type CurvePoint } from '../../reports/curves.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { Job } from '../job.ts';
import { dryRunTraining } from './dry-run.ts';
import { parseTrainInput, TRAIN_SETTINGS, type TrainInput } from './input.ts';
import { amendTraining, planTraining } from './plan.ts';
import { formatTraining, trainingMarkdown } from './report/text.ts';
import type { TrainingSummary } from './result-types.ts';
import type { Training } from './stored.ts';
import { historyOf, summarizeTraining } from './summary.ts';

async function curvesOf(store: Store, { id }: Run): Promise<CurvePoint[]> {
  return curveOf('policy', await historyOf(store, id));
}

export const training: Job<TrainInput, Training, TrainingSummary> = {
  name: 'train',
  noun: 'a training run',
  command: {
    name: 'train',
    description: "train a model on a scorer's rewards, on its own votes, or on exported trajectories",
    examples: [
      'agent0 train --config miniature',
      'agent0 train --config miniature --reward random',
      'agent0 train --config small --dataset tasks.jsonl --scorer reward.py --dry-run',
      'agent0 train --config small --dataset tasks.jsonl --trajectories samples.jsonl',
    ],
  },
  settings: TRAIN_SETTINGS,
  parseInput: parseTrainInput,
  subject: ({ config }) => config && parse(config).name,
  modelChoice: () => undefined,
  plan: planTraining,
  amend: amendTraining,
  summarize: summarizeTraining,
  settingsForHistory({ jobData: { recipe, reward, sets } }) {
    const { config, seed, steps, groups, groupSize, learningRate, klWeight } = recipe;
    const trainingTasks = sets.training.tasks;
    return { config, seed, reward, trainingTasks, steps, groups, groupSize, learningRate, klWeight };
  },
  views: {
    text: formatTraining,
    dryRun: dryRunTraining,
    manifest: ({ jobData: { recipe, reward } }) => ({ recipe, reward }),
    scoredRunId: ({ final }) => final.evaluationRunId,
    curves: curvesOf,
    checkpoint: ({ final }) => final.checkpoint,
    async page({ store, run, summary }) {
      const { trainingPage } = await import('./report/page.tsx');
      return trainingPage(summary, await curvesOf(store, run), run.jobData.recipe, await store.runs.childrenOf(run.id));
    },
    async *rows(store, run) {
      for (const { step, value } of await historyOf(store, run.id)) yield { step, ...value };
    },
    async promoted({ store, run, summary }) {
      const results = { ...summary, curves: await curvesOf(store, run) };
      return { results, markdown: (clean: typeof results, _, note) => trainingMarkdown(clean, clean.curves, note) };
    },
  },
};
