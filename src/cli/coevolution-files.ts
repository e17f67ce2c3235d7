import { join } from 'node:path';
import type { CoevolutionSummary } from '../coevolution/result-types.ts';
import { historyOf } from '../coevolution/summary.ts';
import { trainingData } from '../coevolution/training-data.ts';
import { BadInput } from '../errors.ts';
import { coevolutionMarkdown } from '../reports/coevolution-text.ts';
import { fileNameOf, writeText } from '../reports/files.ts';
import type { Run } from '../store/runs.ts';
import { currentSummary, type Installation } from './installation.ts';

async function summaryOf(installation: Installation, run: Run): Promise<CoevolutionSummary> {
  return (await currentSummary(installation, run)) as CoevolutionSummary;
}

export function refuseFilter({ id }: Run, only: string | undefined): void {
  if (only) throw new BadInput(`--only needs one batch of a co-evolution, such as ${id}/baseline/evaluation.`);
}

export async function coevolutionReport(installation: Installation, run: Run): Promise<string> {
  const { coevolutionPage } = await import('../reports/coevolution-page.ts');
  return coevolutionPage(await summaryOf(installation, run), await historyOf(installation.store, run.id), run.recipe!);
}

export async function* coevolutionExport(installation: Installation, run: Run, format: string): AsyncGenerator<string> {
  const { store } = installation;
  const { asJsonArray, asJsonl } = await import('../reports/export.ts');
  if (format.startsWith('json')) return yield* (format === 'json' ? asJsonArray : asJsonl)(trainingData(store, run));
  yield coevolutionMarkdown(await summaryOf(installation, run), await historyOf(store, run.id));
}

/** What a run without a trainer is for. Returns the file. */
export async function writeTrainingData(installation: Installation, run: Run): Promise<string> {
  const file = join(installation.home, 'exports', `${fileNameOf(run.id)}.jsonl`);
  await writeText(file, coevolutionExport(installation, run, 'jsonl'));
  return file;
}
