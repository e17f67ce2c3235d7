import { resolve } from 'node:path';
import type { Command } from 'commander';
import { fileNameOf, writeText } from '../reports/files.ts';
import { analyze } from '../runs/analysis.ts';
import { currentSummary, openInstallation, requireRun } from './installation.ts';
import { show, withExamples, withJson } from './output.ts';
import { onlyOption, type SampleOptions } from './sample-options.ts';

async function report(runId: string, options: SampleOptions): Promise<void> {
  const installation = await openInstallation();
  const { store, home } = installation;
  const run = await requireRun(installation, runId);
  const analysis = await analyze(store, run, await currentSummary(installation, run));
  const { buildReport } = await import('../reports/report-page.ts');
  const { page, samples, omissions } = await buildReport(store, run, analysis, options.only);
  // It holds every question and reply, so by default it stays out of the working folder and its commits.
  const file = resolve(options.output ?? resolve(home, 'reports', `${fileNameOf(runId)}.html`));
  await writeText(file, [page]);
  show(options, { runId, file, samples, omissions }, () => [`Wrote ${file}`, ...omissions].join('\n'));
}

export function addReportCommand(program: Command): void {
  const command = program
    .command('report <id>')
    .description('write one self-contained HTML file with plots and a transcript browser')
    .option('-o, --output <file>', 'where to write it (default: reports/ID.html under AGENT0_HOME)')
    .addOption(onlyOption());
  withExamples(
    withJson(command).action(report),
    'agent0 report my-run',
    'agent0 report my-run --only wrong -o wrong.html',
  );
}
