import { jobOf } from '../jobs/list.ts';
import { currentSummary } from '../runtime/client/installation.ts';
import { CANCEL, PAUSE, stopRun } from '../runtime/client/stop.ts';
import { jsonCommand, onRun } from './command.ts';
import { EXIT, type JsonOption, note, show } from './output.ts';

function stopAction(stopping: typeof PAUSE): (runId: string, options: JsonOption) => Promise<void> {
  return onRun(async (installation, run, options: JsonOption) => {
    const { leftBatchesOpen } = await stopRun(installation, run, stopping, note);
    if (leftBatchesOpen) process.exitCode = EXIT.resumable;
    const summary = await currentSummary(installation, await installation.store.runs.get(run.id));
    show(options, summary, () => jobOf(run).views.text(summary));
  });
}

export const pauseCommand = jsonCommand(
  'pause <id>',
  'start no more calls for a run, and wait until those in flight are saved',
  'agent0 pause my-run',
).action(stopAction(PAUSE));

export const cancelCommand = jsonCommand(
  'cancel <id>',
  'end a run, drop its calls in flight and cancel its provider batches; what was saved is kept',
  'agent0 cancel my-run',
).action(stopAction(CANCEL));
