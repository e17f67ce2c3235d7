// The prompt of a model that is asked in token ids. Those carry only text, so tools and their calls are written out.
import type { ToolDefinition } from '../core/types/environment.ts';
import type { Message } from '../core/types/model.ts';
import type { RunSettings } from '../core/types/settings.ts';
import type { Turn } from '../core/types/turn.ts';
import { asksForCalls, formatMadeCalls } from '../datasets/calls.ts';
import type { EpisodeSoFar } from './agent.ts';
import { afterOutputFence, OUTPUT_FENCE } from './fences.ts';
import { renderMessages } from './prompt.ts';

const HOW_TO_CALL =
  'You also have the functions below. To use them, write a python block that holds only calls, one on a line, with ' +
  'named arguments and plain values, as in name(text="a", count=2).';

const HOW_TO_ANSWER_WITH_CALLS =
  'You have the functions below. To use them, reply with only the calls, one on a line, with named arguments and ' +
  'plain values, as in name(text="a", count=2). If none is of use, reply in words.';

function listed(how: string, tools: ToolDefinition[] = []): string {
  const lines = tools.map(({ function: { name, description, parameters } }) =>
    JSON.stringify({ name, description, parameters }),
  );
  return lines.length > 0 ? [how, ...lines].join('\n') : '';
}

const paragraphs = (...texts: (string | undefined)[]): string => texts.filter(Boolean).join('\n\n');

export function outputOf({ results }: Turn): string {
  return results!.map(({ output }) => output).join('\n');
}

/** The turns of each reply of the model's, and each turn of a simulated user. A reply ends with a turn that has no call. */
export function repliesIn<Each extends Turn>(turns: readonly Each[]): Each[][] {
  const replies: Each[][] = [[]];
  for (const turn of turns) {
    replies.at(-1)!.push(turn);
    if (turn.calls.length === 0) replies.push([]);
  }
  return replies;
}

function messageOf(reply: Turn[]): Message {
  const written = (turn: Turn): string =>
    turn.calls.length > 0 ? `${turn.text.trimEnd()}\n${OUTPUT_FENCE}${afterOutputFence(outputOf(turn))}` : turn.text;
  return { role: reply[0]!.speaker ?? 'assistant', content: reply.map(written).join('') };
}

/** A chat template may drop a message's calls, and plain text would. */
function withCallsAsText(messages: Message[]): Message[] {
  const written: Message[] = [];
  for (const [index, { role, content, tool_calls: calls = [] }] of messages.entries()) {
    const output = OUTPUT_FENCE + afterOutputFence(content);
    if (role !== 'tool')
      written.push({ role, content: paragraphs(content, formatMadeCalls(calls.map((call) => call.function))) });
    else if (messages[index - 1]?.role === 'tool') written.at(-1)!.content += output;
    else written.push({ role: 'user', content: output });
  }
  return written;
}

/** All that comes before the reply that the model is now writing. */
export function messagesInTokens(settings: RunSettings, episode: Omit<EpisodeSoFar, 'repeat'>): Message[] {
  const { benchmark, task, turns, tools } = episode;
  const earlier = repliesIn(turns).slice(0, -1).map(messageOf);
  const tool = settings.tool && {
    ...settings.tool,
    instruction: paragraphs(settings.tool.instruction, listed(HOW_TO_CALL, tools)),
  };
  const scripted = task.userTurns && earlier.map(({ content }) => content);
  const asked = withCallsAsText(renderMessages({ ...settings, tool }, benchmark, task, scripted));
  // Where the user speaks first, there is no question for the tool's instruction to go with.
  const instruction = paragraphs(
    asked.some(({ role }) => role === 'user') ? undefined : tool?.instruction,
    asksForCalls(task) ? listed(HOW_TO_ANSWER_WITH_CALLS, task.tools) : undefined,
  );
  if (instruction) {
    const system = asked[0]?.role === 'system' ? asked.shift() : undefined;
    asked.unshift({ role: 'system', content: paragraphs(system?.content, instruction) });
  }
  return scripted ? asked : [...asked, ...earlier];
}

export function asPlainText(messages: Message[]): string {
  return messages.map(({ content }) => content).join('\n\n');
}
