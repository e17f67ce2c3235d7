import { resolve } from 'node:path';
import { fileNameOf, writeText } from '../core/output-files.ts';
import { jobOf } from '../jobs/list.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { viewed } from '../runtime/client/view.ts';
import type { Run } from '../store/runs.ts';
import { jsonCommand, onRun } from './command.ts';
import { show } from './output.ts';
import { onlyOption, requireSamples, type SampleOptions } from './sample-options.ts';

async function report(installation: Installation, run: Run, options: SampleOptions): Promise<void> {
  const { home, store } = installation;
  if (options.only) await requireSamples(store, run, '--only');
  const page = await jobOf(run).views.page(await viewed(installation, run), { medium: 'file', only: options.only });
  const { samples = 0, omissions = [] } = page;
  const { renderFile } = await import('../reports/pages/file.tsx');
  // It holds every question and reply, so by default it stays out of the working folder and its commits.
  const file = resolve(options.output ?? resolve(home, 'reports', `${fileNameOf(run.id)}.html`));
  await writeText(file, [renderFile(page)]);
  show(options, { runId: run.id, file, samples, omissions }, () => [`Wrote ${file}`, ...omissions].join('\n'));
}

export const reportCommand = jsonCommand(
  'report <id>',
  'write one self-contained HTML file with plots and a transcript browser',
  'agent0 report my-run',
  'agent0 report my-run --only wrong -o wrong.html',
)
  .option('-o, --output <file>', 'where to write it (default: reports/ID.html under AGENT0_HOME)')
  .addOption(onlyOption())
  .action(onRun(report));
