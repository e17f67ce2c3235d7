import { z } from 'zod';
import type { Message } from '../../models/types.ts';
import { plainName, type Row } from '../files/row.ts';
import { content, type Conversation, decoded, functionDefinition, parseField, role, text } from './messages.ts';

export const TRACE_NAMES = ['messages', 'request', 'body'];

const functionCall = z.object(
  {
    id: text,
    type: z.literal('function', { error: 'must be "function"' }).default('function'),
    function: z.object({ name: text, arguments: text }, { error: 'must have a name and arguments' }),
  },
  { error: 'must be a function call' },
);

const message = z
  .object(
    {
      role,
      content,
      tool_calls: z.array(functionCall, { error: 'must be a list' }).nullish(),
      tool_call_id: text.nullish(),
    },
    { error: 'must be a message with a role and content' },
  )
  .transform(({ tool_calls: calls, tool_call_id: callId, ...said }): Message => ({
    ...said,
    ...(calls?.length && { tool_calls: calls }),
    ...(callId && { tool_call_id: callId }),
  }));

const messageList = z.array(message, { error: 'must be a list of messages' });
const toolList = z.array(z.object({ function: functionDefinition }, { error: 'must be a function' }), {
  error: 'must be a list of functions',
});

function field(record: unknown, name: string): unknown {
  if (typeof record !== 'object' || record === null) return undefined;
  const value: unknown = Object.entries(record).find(([key]) => plainName(key) === name)?.[1];
  return value === '' || value === null ? undefined : decoded(value);
}

/** The Batch API and many gateways wrap a request or a response in `body`. */
function unwrapped(record: unknown): unknown {
  return field(record, 'body') ?? record;
}

/** Undefined if the row logs no response, and null if the one that it logs holds no message. */
function loggedReply(row: Row, record: unknown): Message | null | undefined {
  const response = field(record, 'choices') ? record : unwrapped(field(record, 'response'));
  if (response === undefined) return row.namesOf(['response', 'error']).length > 0 ? null : undefined;
  const choices = field(response, 'choices');
  const said = Array.isArray(choices) ? field(choices[0], 'message') : field(response, 'role') && response;
  if (said) return parseField(row, 'response', message, { role: 'assistant', ...said });
  const own = row.value('response');
  const isText = typeof own === 'string' && !field(response, 'error');
  return isText ? { role: 'assistant', content: own } : null;
}

export interface Trace extends Conversation {
  /** The request that it logs got no reply. */
  failed: boolean;
}

/** A row of `messages`, or a request with its response, as one list of messages. Undefined for any other row. */
export function readTrace(row: Row): Trace | undefined {
  if (row.namesOf(TRACE_NAMES).length === 0) return undefined;
  const record: unknown = JSON.parse(row.json);
  const request = field(record, 'messages') ? record : unwrapped(field(record, 'request') ?? record);
  const given = field(request, 'messages');
  if (given === undefined) return undefined;
  const messages = parseField(row, 'messages', messageList, given);
  const tools = parseField(row, 'tools', toolList, field(request, 'tools') ?? []).map((tool) => tool.function);
  const reply = loggedReply(row, record);
  const failed = reply === null && messages.at(-1)?.role !== 'assistant';
  return { messages: reply ? [...messages, reply] : messages, tools, failed };
}

/** What came before the last assistant message, with that as the reference. Null if it is not a reply in words. */
export function beforeLastReply({ messages, tools }: Conversation): Conversation | null {
  const place = messages.findLastIndex((each) => each.role === 'assistant');
  const { content: reference, tool_calls: calls } = messages[place]!;
  return calls || !reference.trim() ? null : { messages: messages.slice(0, place), tools, reference: reference.trim() };
}
