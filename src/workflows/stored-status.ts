import { workflowInfo } from '@temporalio/workflow';
import { report } from './activities.ts';
import { refuseCommands } from './control.ts';
import { failure } from './failures.ts';
import { RunProgress } from './progress.ts';

/** Shows a run that stopped with no workflow to say so, as after a termination. It changes nothing, and fails. */
export async function storedStatus(): Promise<never> {
  refuseCommands();
  const progress = new RunProgress();
  const stored = await report({ runId: workflowInfo().workflowId });
  progress.show(stored);
  const { status, reason } = stored.summary;
  throw failure(`The run is ${status}. ${reason ?? ''}`.trim(), 'Stopped');
}
