import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ScheduleHandle } from '@temporalio/client';
import type { Command } from 'commander';
import { BadInput, unknownName } from '../core/errors.ts';
import { writeText } from '../core/output-files.ts';
import { viewerUrl } from '../core/viewer-address.ts';
import { requireBaseline } from '../engine/gate/resolve.ts';
import { runsOfSchedule } from '../engine/schedules/firing.ts';
import { reconcileSchedules } from '../engine/temporal/schedules.ts';
import { workflowStatusOf } from '../engine/temporal/workflows.ts';
import { mockLabel } from '../models/mock/label.ts';
import { command, table } from '../reports/terminal.ts';
import { type Installation, openInstallation } from '../runtime/client/installation.ts';
import { listSchedules } from '../runtime/client/schedules.ts';
import { openSession, type Session } from '../runtime/client/session.ts';
import type { Schedule } from '../store/schedules.ts';
import { jsonCommand, plainCommand } from './command.ts';
import { type JsonOption, show } from './output.ts';
import { createCommand } from './schedule-create.ts';

const TRIGGER_WAIT_MS = 20_000;

type Action<Options = object> = (
  installation: Installation,
  schedule: Schedule,
  options: Options,
) => Promise<[json: object, text: string]>;

function onSchedule<Options>(action: Action<Options>): (name: string, options: Options & JsonOption) => Promise<void> {
  return async (name, options) => {
    const installation = await openInstallation();
    const schedules = new Map((await installation.store.schedules.list()).map((each) => [each.name, each]));
    const schedule = schedules.get(name);
    if (!schedule) throw new BadInput(unknownName('schedule', name, [...schedules.keys()]));
    const [json, text] = await action(installation, schedule, options);
    show(options, { name, ...json }, () => text);
  };
}

/** The schedule in Temporal, recreated if it was lost. */
async function handleOf({ store }: Installation, { client }: Session, schedule: Schedule): Promise<ScheduleHandle> {
  await reconcileSchedules(store, client, [schedule]);
  if (!(await store.schedules.find(schedule.name)))
    throw new BadInput(`The schedule "${schedule.name}" was deleted in Temporal. Create it again.`);
  return client.schedule.getHandle(schedule.name);
}

const trigger: Action = async (installation, schedule) => {
  const { store } = installation;
  const session = await openSession(installation, { run: schedule });
  const { client } = session;
  const handle = await handleOf(installation, session, schedule);
  const latest = async (): Promise<{ id: string; askedAt: number } | undefined> =>
    (await runsOfSchedule(store, schedule)).at(-1);
  const before = await latest();
  if (before && (await workflowStatusOf(client, before.id)) === 'RUNNING')
    throw new BadInput(`Runs of a schedule do not overlap, and ${before.id} is still open. Let it end, or cancel it.`);

  await store.schedules.update(schedule.name, { triggeredAt: Date.now() });
  for (const deadline = Date.now() + TRIGGER_WAIT_MS; Date.now() < deadline; await sleep(1000)) {
    // A trigger is skipped while the last firing is still closing, so it is repeated until a run appears.
    if ((await latest())?.id === before?.id) await handle.trigger('SKIP');
    for (let polls = 0; polls < 30; polls++, await sleep(100)) {
      const run = await latest();
      if (run && run.id !== before?.id && run.askedAt > 0)
        return [{ runId: run.id }, `Started ${run.id}. Follow it with: ${command('watch', run.id)}`];
    }
  }
  throw new Error(`No run of "${schedule.name}" has started yet. Check with: ${command('doctor')}`);
};

function setPaused(paused: boolean): Action {
  return async (installation, schedule) => {
    const session = await openSession(installation, paused ? {} : { run: schedule });
    await (await handleOf(installation, session, schedule))[paused ? 'pause' : 'unpause']();
    await installation.store.schedules.update(schedule.name, { paused: paused ? 1 : 0 });
    return [{ paused }, `"${schedule.name}" is ${paused ? 'paused' : 'active'}.`];
  };
}

const remove: Action = async (installation, schedule) => {
  const { ScheduleNotFoundError } = await import('@temporalio/client');
  const { client } = await openSession(installation);
  await client.schedule
    .getHandle(schedule.name)
    .delete()
    .catch((error: unknown) => {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    });
  await installation.store.schedules.remove(schedule);
  return [{ deleted: true }, `Deleted "${schedule.name}". Its runs are kept.`];
};

const pin: Action<{ run: string }> = async ({ store }, schedule, { run }) => {
  await requireBaseline(store, run, schedule.settings);
  await store.schedules.update(schedule.name, { baseline: run });
  return [{ baseline: run }, `Runs of "${schedule.name}" are now compared with ${run}.`];
};

const trend: Action<{ output?: string }> = async (installation, schedule, options) => {
  const { output = `${schedule.name}-trend.html` } = options;
  const [{ currentTrend }, { trendPage }, { renderFile }] = await Promise.all([
    import('../runtime/client/trend.ts'),
    import('../reports/pages/schedules/trend-page.tsx'),
    import('../reports/pages/file.tsx'),
  ]);
  const found = await currentTrend(installation, schedule);
  await writeText(resolve(output), [renderFile(trendPage(schedule, found, viewerUrl(installation.env)))]);
  return [{ file: output, runs: found.nights, baseline: found.baseline }, `Wrote ${output} (runs: ${found.runs}).`];
};

async function list(options: JsonOption): Promise<void> {
  const schedules = (await listSchedules(await openInstallation())).map(({ listing }) => listing);
  const rows = schedules.map((each) => [
    each.name,
    `${each.cron} (${each.timeZone})`,
    `${each.model}${mockLabel(each)} on ${each.benchmarks.join(', ')}`,
    each.paused ? 'paused' : (each.nextRunAt ?? `needs \`${command('up')}\``),
    each.runs,
    each.baseline ?? '',
  ]);
  show(options, schedules, () =>
    rows.length > 0 ? table(['SCHEDULE', 'WHEN', 'WHAT', 'NEXT', 'RUNS', 'BASELINE'], rows) : 'No schedules yet.',
  );
}

function subcommand(usage: string, description: string, example = usage.replace('<name>', 'nightly')): Command {
  return jsonCommand(usage, description, `agent0 schedule ${example}`);
}

const SUBCOMMANDS = [
  createCommand,
  subcommand('list', 'list schedules').action(list),
  subcommand('trigger <name>', 'start a run now').action(onSchedule(trigger)),
  subcommand('pause <name>', 'stop firing; a run under way goes on').action(onSchedule(setPaused(true))),
  subcommand('resume <name>', 'fire again after a pause').action(onSchedule(setPaused(false))),
  subcommand('delete <name>', 'delete a schedule and keep its runs').action(onSchedule(remove)),
  subcommand('pin <name>', 'choose the run that later ones are compared with', 'pin nightly --run my-run')
    .requiredOption('--run <id>', 'a completed run on the same tasks')
    .action(onSchedule(pin)),
  subcommand('trend <name>', 'write a page that plots scores and cost by night')
    .option('-o, --output <file>', 'default: NAME-trend.html')
    .action(onSchedule(trend)),
];

export const scheduleCommand = plainCommand(
  'schedule',
  'evaluate on a timetable, and be told when the model gets worse',
  'agent0 schedule create nightly --cron "0 2 * * *" --benchmark gsm8k --model my-model',
  'agent0 schedule list',
);
for (const each of SUBCOMMANDS) scheduleCommand.addCommand(each);
