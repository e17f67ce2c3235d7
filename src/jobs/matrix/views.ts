import type { Entrant, MatrixSummary } from '../../core/types/ranking.ts';
import { type Filter, readSamples, type Sample } from '../../engine/results/samples.ts';
import { entrantsOf } from '../../engine/compare/entrants.ts';
import { formatMatrix, markdownMatrix } from '../../reports/matrix.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { Views } from '../job.ts';
import { dryRunMatrix } from './dry-run.ts';
import { cellId, cellsOf, type Matrix } from './plan.ts';
import { modelsOf } from './summary.ts';

/** What an export adds to each sample, to say which cell it is of. */
export const CELL_FIELDS = ['runId', 'model', 'prompt', 'agent'] as const satisfies (keyof Entrant)[];

type CellSample = Pick<Entrant, (typeof CELL_FIELDS)[number]> & Sample;

async function* samplesOf(store: Store, run: Run<Matrix>, only?: Filter): AsyncGenerator<CellSample> {
  const cells = await cellsOf(store, run);
  for (const [index, { runId, model, prompt, agent }] of (await entrantsOf(store, cells)).entrants.entries())
    for await (const sample of readSamples(store, cells[index]!, only))
      yield { runId, model, prompt, agent, ...sample };
}

export const views: Views<Matrix, MatrixSummary> = {
  text: formatMatrix,
  dryRun: dryRunMatrix,
  manifest: ({ id, jobData }) => ({
    model: { requested: modelsOf(jobData), served: [], root: null },
    // Each cell's own manifest has these.
    ...Object.fromEntries(['endpoint', 'agent', 'tool', 'harness', 'benchmarks'].map((key) => [key, undefined])),
    cells: jobData.cells.map(({ settings }, index) => ({ runId: cellId(id, index), model: settings.model })),
  }),
  async page({ store, run, summary }, context) {
    const { matrixPage } = await import('../../reports/pages/compare/page.tsx');
    const { compareMany } = await import('../../engine/compare/compared.ts');
    return matrixPage(store, await compareMany(store, await cellsOf(store, run)), summary, context);
  },
  rows: samplesOf,
  promoted: async ({ summary }) => ({
    results: summary,
    markdown: (results) => markdownMatrix(results as MatrixSummary),
  }),
};
