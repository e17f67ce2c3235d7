import { readGymRow, REQUEST_KEY, ROW_FILE } from '../../gym/dataset-row.ts';
import type { Row } from '../files/row.ts';
import type { RowTask } from '../types.ts';
import { beforeLastReply, readTrace } from './chat-trace.ts';
import { type Column, findColumn } from './columns.ts';
import type { Layout } from './layout.ts';
import { askedAs, type Conversation } from './messages.ts';

export interface ConversationContext {
  layout: Layout;
  answer: Column;
  readAnswer: (row: Row) => string;
  caveats: Set<string>;
}

function taskOf(
  row: Row,
  conversation: Conversation,
  { layout, caveats }: ConversationContext,
): Omit<RowTask, 'answer'> {
  if (!conversation.messages.some(({ role }) => role === 'user' || role === 'system'))
    row.fail('the conversation has no message from the user to answer');
  if (layout.hasPrompt) caveats.add('Rows that hold messages are asked as they are, without the "prompt".');
  if (conversation.tools.length > 0 && !layout.hasServer)
    caveats.add("The rows' own tools cannot be called, since only an environment's resources server runs them.");
  return askedAs(conversation);
}

function gymTask(row: Row, context: ConversationContext): RowTask | undefined {
  const { layout, readAnswer, caveats } = context;
  const read = readGymRow(row);
  if (!read) return layout.hasServer ? row.fail(`a resources server needs rows with "${REQUEST_KEY}"`) : undefined;
  for (const key of read.ignored) caveats.add(`The rows' own "${key}" is not sent. The run's flags set the sampling.`);
  if (!layout.goldIsOptional && !findColumn(row, context.answer)) {
    row.fail(
      `this row has no "expected_answer". Name the column with ${context.answer.setting}, ` +
        'or verify with its resources server: see docs/nemo-gym.md',
    );
  }
  // The server reads its own fields, which may be of any shape. One in words is shown in reports.
  const expected = layout.hasServer ? row.value('expected_answer') : readAnswer(row);
  const answer = typeof expected === 'string' ? expected : '';
  return { ...taskOf(row, read, context), answer, folders: { row: { [ROW_FILE]: row.json } } };
}

function traceTask(row: Row, context: ConversationContext): RowTask | null | undefined {
  const { layout, answer, readAnswer } = context;
  const trace = readTrace(row);
  if (!trace) return undefined;
  const hasGold = layout.goldIsOptional || findColumn(row, answer) !== undefined;
  const replied = trace.messages.findLastIndex(({ role }) => role === 'assistant');
  const isAnswered = replied >= 0 && (replied === trace.messages.length - 1 || !hasGold);
  const asked = trace.failed && !hasGold ? null : isAnswered ? beforeLastReply(trace) : trace;
  if (!asked) return null;
  const task = taskOf(row, asked, context);
  if (asked.reference === undefined || answer.named !== undefined) return { ...task, answer: readAnswer(row) };
  return { ...task, answer: asked.reference, metadata: { ...task.metadata, gold: 'reply' } };
}

/** The task of a row of NeMo Gym or of a chat trace. Undefined for any other row, and null for one to leave out. */
export function conversationTask(
  row: Row,
  hasQuestion: boolean,
  context: ConversationContext,
): RowTask | null | undefined {
  if (context.layout.columns.question !== undefined && !context.layout.hasServer) return undefined;
  return gymTask(row, context) ?? (hasQuestion ? undefined : traceTask(row, context));
}
