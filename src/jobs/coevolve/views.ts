import { join } from 'node:path';
import { fileNameOf, writeText } from '../../core/output-files.ts';
import type { Views } from '../job.ts';
import { dryRunCoevolution } from './dry-run.ts';
import { coevolutionMarkdown, curvesOf, formatCoevolution } from './report/text.ts';
import type { CoevolutionSummary } from './result-types.ts';
import type { Coevolution } from './stored.ts';
import { historyOf } from './summary.ts';
import { trainingData } from './training-data.ts';

export const views: Views<Coevolution, CoevolutionSummary> = {
  text: formatCoevolution,
  dryRun: dryRunCoevolution,
  manifest: ({ jobData }) => jobData,
  scoredRunId: ({ iterations, baseline }) => (iterations.at(-1) ?? baseline)?.evaluationRunId,
  async page({ store, run, summary }) {
    const { coevolutionPage } = await import('./report/page.tsx');
    const history = await historyOf(store, run.id);
    return coevolutionPage(summary, history, run.jobData.recipe, await store.runs.childrenOf(run.id));
  },
  curves: async (store, run) => curvesOf(await historyOf(store, run.id)),
  checkpoint: ({ iterations }) => iterations.at(-1)?.checkpoint,
  rows: trainingData,
  async promoted({ store, run, summary }) {
    const results = { ...summary, history: await historyOf(store, run.id) };
    return { results, markdown: (clean: typeof results, _, note) => coevolutionMarkdown(clean, clean.history, note) };
  },
  async writeProduct({ store, home, run }) {
    if (run.jobData.recipe.trainer) return undefined;
    const path = join(home, 'exports', `${fileNameOf(run.id)}.jsonl`);
    await writeText(path, (await import('../../reports/export.ts')).asJsonl(trainingData(store, run)));
    return { field: 'trainingData', label: 'Training data', path };
  },
};
