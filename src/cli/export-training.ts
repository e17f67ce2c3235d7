// The formats of `export` that are folders, and that only training has.
import { copyFileSync, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BadInput } from '../core/errors.ts';
import { requireWritable } from '../core/output-files.ts';
import { PROTOCOL_FILE } from '../engine/settings/trained-protocol.ts';
import { TRAINED_TASKS_FILE } from '../engine/settings/trained-tasks.ts';
import { jobOf } from '../jobs/list.ts';
import { policyIn } from '../models/training/policy.ts';
import { type Installation, requireRun } from '../runtime/client/installation.ts';
import { viewed } from '../runtime/client/view.ts';
import type { Run } from '../store/runs.ts';
import { note, show } from './output.ts';

export const TRAINING_FORMATS = ['model', 'tensorboard'] as const;

export type TrainingFormat = (typeof TRAINING_FORMATS)[number];

function notTrained(run: Run): BadInput {
  return new BadInput(`Run "${run.id}" has trained nothing, so it has no weights or curves to export.`);
}

/** `source` is a run's id or a checkpoint's folder. */
async function checkpointOf(installation: Installation, source: string): Promise<string> {
  const isFolder = ['config.json', 'adapter_config.json'].some((file) => existsSync(join(source, file)));
  if (isFolder && !(await installation.store.runs.find(source))) return resolve(source);
  const run = await requireRun(installation, source);
  const checkpoint = jobOf(run).views.checkpoint?.((await viewed(installation, run)).summary);
  if (!checkpoint) throw notTrained(run);
  if (!existsSync(checkpoint))
    throw new BadInput(`The checkpoint ${checkpoint} is not on this machine. Export it where the trainer ran.`);
  if (run.status !== 'completed') note(`Run "${run.id}" is not complete, so this is its checkpoint so far.`);
  return checkpoint;
}

async function exportModel(installation: Installation, source: string, folder: string): Promise<object> {
  const checkpoint = await checkpointOf(installation, source);
  const { TrainingServices } = await import('../models/training/services.ts');
  const training = new TrainingServices(installation.home);
  note(`Writing ${checkpoint} as whole weights in bfloat16.`);
  try {
    const exported = await training.exportModel(policyIn(checkpoint), folder, new AbortController().signal);
    for (const file of [PROTOCOL_FILE, TRAINED_TASKS_FILE])
      if (existsSync(join(checkpoint, file))) copyFileSync(join(checkpoint, file), join(folder, file));
    return { checkpoint, ...exported };
  } finally {
    training.stopAll();
  }
}

async function exportCurves(installation: Installation, runId: string, folder: string): Promise<object> {
  const run = await requireRun(installation, runId);
  const points = await jobOf(run).views.curves?.(installation.store, run);
  if (!points?.length) throw notTrained(run);
  requireWritable(join(folder, 'events'));
  await (await import('../reports/tensorboard.ts')).writeTensorBoard(folder, points);
  return { runId, steps: points.length };
}

export async function exportTraining(
  installation: Installation,
  source: string,
  format: TrainingFormat,
  options: { output?: string; json?: boolean },
): Promise<void> {
  if (!options.output) throw new BadInput(`--format ${format} writes a folder. Name it with --output.`);
  const folder = resolve(options.output);
  const written = await (format === 'model' ? exportModel : exportCurves)(installation, source, folder);
  show(options, { ...written, folder, format }, () => `Wrote ${folder}`);
}
