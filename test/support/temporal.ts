// What Temporal's web UI reads and does, through the same requests.
import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { onTestFinished } from 'vitest';
import { SEARCH_ATTRIBUTES } from '../../src/core/temporal-names.ts';
import type { Installation } from './installation.ts';

export async function connectTemporal(agent0: Installation) {
  const connection = await Connection.connect({ address: agent0.stack().address });
  onTestFinished(() => connection.close());
  const client = new Client({ connection });
  const handle = (id: string, execution?: string) => client.workflow.getHandle(id, execution);
  const events = async (id: string, execution?: string) => (await handle(id, execution).fetchHistory()).events!;
  const namespace = 'default';

  return {
    client,
    handle,
    input: async (id: string) =>
      defaultPayloadConverter.fromPayload(
        (await events(id))[0]!.workflowExecutionStartedEventAttributes!.input!.payloads![0]!,
      ),
    /** The Markdown on the User Metadata tab. */
    details: async (id: string) =>
      (await handle(id).query<{ currentDetails: string }>('__temporal_workflow_metadata')).currentDetails,
    /** Every byte of a history, as text. */
    historyText: async (id: string) =>
      JSON.stringify(await events(id)).replace(/"data":"([^"]*)"/g, (_, data) =>
        Buffer.from(data, 'base64').toString(),
      ),
    /** The newest execution's own status, and its `Agent0Status`. */
    async statuses(id: string) {
      const { status, typedSearchAttributes } = await handle(id).describe();
      return [status.name, typedSearchAttributes.get(SEARCH_ATTRIBUTES.status)];
    },
    listed: async (query: string) =>
      (await Array.fromAsync(client.workflow.list({ query }))).map(({ workflowId }) => workflowId),
    /** The message with which a workflow closes, or fails. */
    lastWords: (id: string, execution?: string) =>
      handle(id, execution)
        .result()
        .catch((error) => error.cause.message),
    /** `point` counts the execution's workflow tasks, from the end if it is negative. */
    async reset(workflowId: string, point: number, runId?: string) {
      const tasks = (await events(workflowId, runId)).filter((event) => event.workflowTaskCompletedEventAttributes);
      const reset = await client.workflowService.resetWorkflowExecution({
        namespace,
        workflowExecution: { workflowId, runId },
        workflowTaskFinishEventId: tasks.at(point)!.eventId,
        requestId: randomUUID(),
      });
      return reset.runId;
    },
    delete: (workflowId: string) =>
      client.workflowService.deleteWorkflowExecution({ namespace, workflowExecution: { workflowId } }),
  };
}
