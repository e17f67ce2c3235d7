import type { Command } from 'commander';
import { BATCH, LIMITS, parseEvaluateInput } from '../engine/settings/input.ts';
import { prepareOrder } from '../runtime/client/continue.ts';
import type { Order } from '../runtime/client/follow.ts';
import type { Installation } from '../runtime/client/installation.ts';
import type { Run } from '../store/runs.ts';
import { jsonCommand, onRun } from './command.ts';
import { drive, type DriveOptions } from './drive.ts';
import { parseAsFlags, withSettings } from './flags.ts';

type Options = DriveOptions & { acceptModelChange?: boolean };

async function continueRun(installation: Installation, run: Run, order: Order, options: Options): Promise<void> {
  const registered = await prepareOrder(installation, run, order, parseAsFlags(parseEvaluateInput, options));
  await drive(installation, registered, order, options);
}

function resume(installation: Installation, run: Run, options: Options): Promise<void> {
  return continueRun(installation, run, { command: 'resume', acceptModelChange: options.acceptModelChange }, options);
}

function retry(installation: Installation, run: Run, shard: string | undefined, options: Options): Promise<void> {
  return continueRun(installation, run, { command: 'retry', shard }, options);
}

function withLimits(...definition: Parameters<typeof jsonCommand>): Command {
  return withSettings(jsonCommand(...definition), { ...LIMITS, ...BATCH }).option(
    '--detach',
    'return once the run is under way',
  );
}

export const resumeCommand = withLimits(
  'resume <id>',
  'go on with a paused, interrupted or incomplete run',
  'agent0 resume my-run',
  'agent0 resume my-run --budget-usd 20 --detach',
)
  .option('--accept-model-change', 'go on although the endpoint now serves other weights')
  .action(onRun(resume));

export const retryCommand = withLimits(
  'retry <id> [shard]',
  "run what a run's failed shards, or one of them, are missing",
  'agent0 retry my-run',
  'agent0 retry my-run gsm8k/shard-007',
).action(onRun(retry));
