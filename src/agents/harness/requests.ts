import { z } from 'zod';
import type { FunctionCall, Message, Reply } from '../../models/types.ts';

/** Servers parse the arguments of earlier calls, and would refuse the rest of the episode over a malformed one. */
function sendableArguments(given: string): string {
  try {
    JSON.parse(given);
    return given;
  } catch {
    return '{}';
  }
}

const functionCall = z.looseObject({
  id: z.string(),
  type: z.literal('function').default('function'),
  function: z.object({ name: z.string(), arguments: z.string().transform(sendableArguments) }),
});

// Unknown fields are dropped, and content is text alone, so a harness cannot make the endpoint fetch anything.
const message = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: z
    .string()
    .nullish()
    .transform((text) => text?.toWellFormed() ?? ''),
  reasoning: z.string().optional(),
  reasoning_content: z.string().optional(),
  tool_calls: absent(z.array(functionCall)),
  tool_call_id: z.string().optional(),
});

const tool = z.object({
  type: z.literal('function'),
  function: z.object({
    name: z.string(),
    description: z.string().optional(),
    parameters: z.looseObject({}).optional(),
    strict: z.boolean().optional(),
  }),
});

/** Python's None, and an empty list, which endpoints refuse, both mean that the field is left out. */
function absent<Item>(list: z.ZodType<Item[]>): z.ZodType<Item[] | undefined> {
  return list.nullish().transform((items) => (items?.length ? items : undefined));
}

/** All that a harness may ask of the host. It has no say in the model, the endpoint or the sampling. */
export const harnessRequest = z.discriminatedUnion('method', [
  z.object({
    method: z.literal('model'),
    messages: z.array(message).min(1),
    tools: absent(z.array(tool)),
    maxTokens: z.int().positive().nullish(),
    stop: absent(z.array(z.string().min(1)).max(4)),
  }),
  z.object({ method: z.literal('tool'), name: z.string(), arguments: z.string() }),
]);

export type ModelCall = Extract<z.infer<typeof harnessRequest>, { method: 'model' }>;

/** The reply as a message that can be sent back. Some servers give a call no id, and then want one. */
export function messageOf({ content, reasoning, reasoningField, functionCalls = [] }: Reply, step: number): Message {
  const calls = functionCalls.map((call, index): FunctionCall => ({ ...call, id: call.id || `call_${step}_${index}` }));
  return {
    role: 'assistant',
    content,
    ...(reasoningField && { [reasoningField]: reasoning ?? undefined }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}
