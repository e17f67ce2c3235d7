import type { Message } from '../../core/types/model.ts';
import type { Turn } from '../../core/types/turn.ts';
import { messagesOf } from '../messages.ts';

/** Whether the environment ran a tool call that the model itself made in this turn. */
function callsATool({ calls, results }: Turn): boolean {
  return calls.some(({ native }, index) => !native?.id.startsWith('harness_') && results![index]!.status !== 'kept');
}

/**
 * The conversation that a judge is shown. `heard` is all that the user was told. An agent also asks its model for plans
 * and drafts, which a judge would take as said to the user. Words that go with a tool call stay, as they do in τ²-bench.
 */
export function judgedConversation(turns: Turn[], heard: string): Message[] {
  const isShown = (turn: Turn): boolean =>
    turn.speaker === 'user' || heard.includes(turn.text.trim()) || callsATool(turn);
  return turns
    .flatMap((turn) => messagesOf(isShown(turn) ? turn : { ...turn, text: '' }))
    .filter(({ role, content, tool_calls: calls }) => role !== 'assistant' || content !== '' || calls!.length > 0);
}
