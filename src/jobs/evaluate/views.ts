import type { RunSummary } from '../../core/types/results.ts';
import { analyze } from '../../engine/results/analysis.ts';
import { readSamples } from '../../engine/results/samples.ts';
import { markdownSummary } from '../../reports/markdown.ts';
import { formatAnalysis, formatSummary } from '../../reports/terminal.ts';
import type { Views } from '../job.ts';
import { dryRunEvaluation } from './dry-run.ts';

export const views: Views<unknown, RunSummary> = {
  text: formatSummary,
  dryRun: dryRunEvaluation,
  async details({ store, run, summary }) {
    const json = await analyze(store, run, summary);
    return { json, text: formatAnalysis(json) };
  },
  async page({ store, run, summary }, context) {
    const { evaluationPage } = await import('../../reports/pages/evaluation/evaluation-page.tsx');
    return evaluationPage(store, run, await analyze(store, run, summary), context);
  },
  rows: readSamples,
  promoted: async ({ store, run, summary }) => ({
    results: await analyze(store, run, summary),
    markdown: markdownSummary,
  }),
};
