import { join } from 'node:path';
import { writeText } from '../../core/output-files.ts';
import { mockField } from '../../models/mock/label.ts';
import type { Views } from '../job.ts';
import { dryRunSearch } from './dry-run.ts';
import { lineageOf } from './lineage.ts';
import { formatSearch, searchMarkdown } from './report/text.ts';
import type { Search, SearchSummary } from './result-types.ts';

export const views: Views<Search, SearchSummary> = {
  text: formatSearch,
  dryRun: dryRunSearch,
  manifest: ({ settings, jobData: { recipe, weights, selectionHarnesses, evolver } }) => ({
    ...mockField(settings, { evolver }),
    search: { recipe, weights, surveyors: selectionHarnesses, evolver },
  }),
  scoredRunId: ({ heldOut }) => heldOut?.frozen.runId,
  async page({ store, run, summary }) {
    const { searchPage } = await import('./report/page.tsx');
    const lineage = await Array.fromAsync(lineageOf(store, run));
    return searchPage(summary, lineage, run.jobData.recipe, await store.runs.childrenOf(run.id));
  },
  rows: lineageOf,
  async promoted({ store, run, summary }) {
    const hypotheses = await Array.fromAsync(lineageOf(store, run), ({ hypothesis }) => hypothesis);
    const results = { ...summary, hypotheses };
    return { results, markdown: (clean: typeof results, _, note) => searchMarkdown(clean, clean.hypotheses, note) };
  },
  async writeProduct({ store, home, summary }) {
    const { hash } = summary.frozen!;
    const path = join(home, 'harnesses', hash.slice(0, 12));
    for (const [name, text] of Object.entries(await store.folders.get(hash))) await writeText(join(path, name), [text]);
    return { field: 'harnessFolder', label: 'The frozen harness', path };
  },
};
