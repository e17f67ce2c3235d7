import { CommanderError } from 'commander';
import { BadInput, messageOf } from '../core/errors.ts';
import { EVALUATE, MATRIX } from '../core/jobs.ts';
import { ownPackage } from '../engine/runs/provenance.ts';
import { JOBS } from '../jobs/list.ts';
import { isPassingStoreError } from '../store/errors.ts';
import { plainCommand } from './command.ts';
import { compareCommand } from './compare.ts';
import { doctorCommand } from './doctor.ts';
import { downCommand } from './down.ts';
import { evalCommand, firstRunCommand } from './eval.ts';
import { exportCommand } from './export.ts';
import { gradeCommand } from './grade.ts';
import { jobCommand } from './job-command.ts';
import { leaderboardCommand } from './leaderboard.ts';
import { EXIT, note } from './output.ts';
import { promoteCommand } from './promote.ts';
import { pruneCommand } from './prune.ts';
import { pythonCommand } from './python.ts';
import { refuseRepeatedFlags } from './repeated-flags.ts';
import { reportCommand } from './report.ts';
import { rescoreCommand } from './rescore.ts';
import { resumeCommand, retryCommand } from './resume.ts';
import { runsCommand } from './runs.ts';
import { scheduleCommand } from './schedule.ts';
import { sensitivityCommand } from './sensitivity.ts';
import { statusCommand } from './status.ts';
import { cancelCommand, pauseCommand } from './stop.ts';
import { temporalCommand } from './temporal.ts';
import { upCommand } from './up.ts';
import { viewCommand } from './view.ts';
import { watchCommand } from './watch.ts';
import { workerCommand } from './worker.ts';

const COMMANDS = [
  evalCommand,
  ...JOBS.filter(({ name }) => name !== EVALUATE && name !== MATRIX).map((job) => jobCommand(job)),
  gradeCommand,
  sensitivityCommand,
  pythonCommand,
  viewCommand,
  runsCommand,
  statusCommand,
  watchCommand,
  pauseCommand,
  resumeCommand,
  retryCommand,
  cancelCommand,
  rescoreCommand,
  reportCommand,
  compareCommand,
  leaderboardCommand,
  exportCommand,
  promoteCommand,
  scheduleCommand,
  pruneCommand,
  upCommand,
  downCommand,
  workerCommand,
  doctorCommand,
  temporalCommand,
];

const program = plainCommand(
  'agent0',
  'Evaluate and train language models durably: runs survive crashes, outages and rate limits.',
  'agent0 eval --benchmark gsm8k --limit 20',
  'agent0 eval --help',
);
program.version(ownPackage().version).enablePositionalOptions().addCommand(firstRunCommand, { hidden: true });
for (const command of COMMANDS) program.addCommand(command);
refuseRepeatedFlags(program);

// Ignore a closed pipe or terminal, so that the command lives long enough to pause its run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  } else {
    const advice = isPassingStoreError(error)
      ? '. Check that the store is reachable and its disk has room. Nothing already saved is lost.'
      : '';
    note(`error: ${messageOf(error)}${advice}`);
    if (process.env.AGENT0_DEBUG) console.error(error);
    process.exitCode = error instanceof BadInput ? EXIT.badInput : EXIT.failed;
  }
}

// Exit explicitly, because long polls to Temporal would keep the process alive. Flush the output first.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
);
process.exit();
