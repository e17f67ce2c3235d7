import type { Command } from 'commander';
import { BadInput } from '../errors.ts';
import { GRADER_VERSION } from '../grading/grade.ts';
import { describeScore } from '../reports/phrases.ts';
import { formatSummary } from '../reports/terminal.ts';
import { hasParts } from '../runs/jobs.ts';
import { rescore } from '../runs/rescore.ts';
import { summarize } from '../runs/summary.ts';
import { isUnderWay, openInstallation, requireRun } from './installation.ts';
import { needsOneBatch } from './job-views.ts';
import { type JsonOption, show, withExamples, withJson } from './output.ts';

async function rescoreRun(runId: string, options: JsonOption): Promise<void> {
  const installation = await openInstallation();
  const { store } = installation;
  const before = await requireRun(installation, runId);
  if (hasParts(before)) throw needsOneBatch(before, 'Rescoring');
  if (await isUnderWay(installation, before))
    throw new BadInput(`Run "${runId}" is running. Let it finish, or pause it first.`);
  const after = await rescore(store, before);
  const [earlier, summary] = [await summarize(store, before), await summarize(store, after)];
  const changed = await store.episodes.changedVerdicts(runId, before.revision, after.revision);
  const previous = { revision: before.revision, grader: await store.results.grader(before), results: earlier.results };
  show(options, { ...summary, changed, previous }, () =>
    [
      formatSummary(summary),
      '',
      `Grader ${GRADER_VERSION} changed ${changed} verdicts. The scores of grader ${previous.grader} are kept as revision ${previous.revision}:`,
      ...earlier.results.map((result) => `  ${result.benchmark}: ${describeScore(result)}`),
    ].join('\n'),
  );
}

export function addRescoreCommand(program: Command): void {
  const command = program
    .command('rescore <id>')
    .description("grade a run's stored replies again, with no model call, and keep the earlier scores");
  withExamples(withJson(command).action(rescoreRun), 'agent0 rescore my-run');
}
