import { workflowInfo } from '@temporalio/workflow';
import { report, scoreSaved } from './activities.ts';
import { refuseCommands } from './control.ts';
import { failure } from './failures.ts';
import { RunProgress } from './progress.ts';

/** Shows a run that stopped with no workflow to say so, as after a termination. It calls no model, and fails. */
export async function storedStatus(): Promise<never> {
  refuseCommands();
  const progress = new RunProgress();
  const runId = workflowInfo().workflowId;
  await scoreSaved(runId);
  const stored = await report({ runId });
  progress.show(stored);
  const { status, reason } = stored.summary;
  const sentences = [`The run is ${status}.`, reason, 'Reset it to go on.'];
  throw failure(sentences.filter(Boolean).join(' '), 'Stopped');
}
