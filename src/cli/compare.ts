import { resolve } from 'node:path';
import { writeText } from '../core/output-files.ts';
import { formatComparison } from '../reports/comparison.ts';
import { formatRanking } from '../reports/ranking.ts';
import { comparedOf } from '../runtime/client/compare.ts';
import { openInstallation } from '../runtime/client/installation.ts';
import { jsonCommand } from './command.ts';
import { type JsonOption, note, show } from './output.ts';

async function compare(ids: string[], options: JsonOption & { output?: string }): Promise<void> {
  const installation = await openInstallation();
  const compared = await comparedOf(installation, ids);
  if ('comparison' in compared) {
    const { comparison } = compared;
    show(options, comparison.rows, () => formatComparison(comparison));
    if (options.json) for (const text of comparison.notes) note(`Note: ${text}`);
  } else show(options, compared.ranking, () => formatRanking(compared.ranking));
  if (!options.output) return;

  const { comparisonPage } = await import('../reports/pages/compare/page.tsx');
  const { renderFile } = await import('../reports/pages/file.tsx');
  const page = await comparisonPage(installation.store, compared, ids, { medium: 'file' });
  await writeText(resolve(options.output), [renderFile(page)]);
  note([`Wrote ${resolve(options.output)}`, ...(page.omissions ?? [])].join('\n'));
}

export const compareCommand = jsonCommand(
  'compare <ids...>',
  "test whether two runs differ, task by task, as the second minus the first; rank more than two, or a matrix's cells",
  'agent0 compare before after',
  'agent0 compare small medium large -o comparison.html',
  'agent0 compare my-matrix newcomer --json',
)
  .option('-o, --output <file>', 'also write one HTML file, with these figures and the tasks that flipped')
  .action(compare);
