import { randomBytes } from 'node:crypto';
import type { Command } from 'commander';
import { resolveEndpoint } from '../config/endpoints.ts';
import type { EvaluateInput } from '../config/evaluate-input.ts';
import { BadInput } from '../errors.ts';
import { formatDryRun } from '../reports/dry-run.ts';
import { prepareWorkDir, writeWorkDir } from '../reports/opencompass-work-dir.ts';
import { command as commandLine } from '../reports/terminal.ts';
import { dryRun } from '../runs/dry-run.ts';
import { namesTasks, planRun, registerRun } from '../runs/register.ts';
import { chooseModel } from '../runs/settings.ts';
import { drive, type DriveOptions } from './drive.ts';
import { inputFromFlags, withEvalOptions } from './eval-options.ts';
import { type Installation, openInstallation, requireRun } from './installation.ts';
import { note, show, withExamples, withJson } from './output.ts';

function newRunId({ suite, benchmark }: EvaluateInput): string {
  const time = new Date().toISOString().replace(/[-:]/g, '').replace('T', '-').slice(0, 13);
  return `${(suite ?? benchmark ?? 'eval').toLowerCase().replace(/[^a-z0-9]+/g, '-')}-${time}-${randomBytes(2).toString('hex')}`;
}

/** An endpoint that serves one model needs no --model. */
async function withModel({ environment }: Installation, input: EvaluateInput): Promise<EvaluateInput> {
  const { model, endpoint } = chooseModel(input, environment);
  if (model || !endpoint) return input;
  const { ModelClient } = await import('../models/client.ts');
  const resolved = resolveEndpoint(endpoint, environment);
  const names = (await new ModelClient(resolved).listModels()).map(({ id }) => id);
  if (names.length === 1) return { ...input, model: names[0] };
  const served =
    names.length === 0
      ? 'does not answer with a list of models; check that it is up'
      : `serves ${names.slice(0, 10).join(', ')}`;
  throw new BadInput(`Name the model with --model or AGENT0_EVAL_MODEL. ${resolved.baseUrl} ${served}.`);
}

/** OpenCompass's files cannot say that a run is unfinished, so only a completed one is written. */
async function leaveWorkDir({ store }: Installation, runId: string, workDir: string): Promise<void> {
  const run = await store.runs.get(runId);
  if (run.status === 'completed') return note(`Work directory: ${await writeWorkDir(store, run, workDir)}`);
  const again = commandLine('eval', '--run-id', runId, '--work-dir', workDir);
  note(`The work directory is written once the run is complete: ${again}`);
}

async function evaluate(options: DriveOptions & { dryRun?: boolean }): Promise<void> {
  let input = inputFromFlags(options);
  if (input.workDir && options.detach)
    throw new BadInput('--work-dir is written when the run ends, so it cannot go with --detach.');
  const installation = await openInstallation();
  const { store, environment } = installation;
  const runId = input.runId ?? newRunId(input);
  if (input.runId && !namesTasks(input)) await requireRun(installation, runId);
  if (namesTasks(input) && !(await store.runs.find(runId))?.saved) input = await withModel(installation, input);

  if (options.dryRun) {
    const preview = await dryRun(store, await planRun(store, runId, input, environment));
    return show(options, preview, () => formatDryRun(preview));
  }
  if (input.workDir) prepareWorkDir(input.workDir);
  // The worker may share neither this disk nor these variables, so the run's settings and tasks go through the store.
  const run = await registerRun(store, runId, input, environment);
  await drive(installation, run, { signal: 'resume' }, options);
  if (input.workDir) await leaveWorkDir(installation, runId, input.workDir);
}

export function addEvalCommand(program: Command): void {
  const command = program.command('eval').description('evaluate a model on a benchmark, a suite or your own tasks');
  withEvalOptions(command)
    .option('--run-id <id>', 'name the run; starting an id again does only what is missing')
    .option('--work-dir <dir>', "also write OpenCompass's predictions, results and summaries there")
    .option('--dry-run', 'show the tasks, a prompt, the request count and a cost estimate, and call no model');
  withExamples(
    withJson(command).action(evaluate),
    'agent0 eval --benchmark gsm8k --limit 20',
    'agent0 eval --suite math-lite --model gpt-4o-mini --budget-usd 5',
    'agent0 eval --suite math-lite --protocol opencompass --work-dir outputs',
    'agent0 eval --dataset tasks.jsonl --base-url http://127.0.0.1:8000/v1 --model my-model --concurrency 64',
    'agent0 eval --benchmark math500 --model local:HuggingFaceTB/SmolLM2-135M-Instruct --dry-run',
  );
}
