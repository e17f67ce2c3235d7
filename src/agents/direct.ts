import type { ModelRequest, Prompt } from '../core/types/model.ts';
import type { BenchmarkSettings, RunSettings } from '../core/types/settings.ts';
import type { Task } from '../core/types/task.ts';
import { modelApi } from '../models/apis/list.ts';
import type { TurnAgent } from './agent.ts';
import { renderMessages } from './prompt.ts';

export { renderMessages };

export function renderPrompt(
  settings: RunSettings,
  benchmark: BenchmarkSettings,
  task: Task,
  replies: string[] = [],
): Prompt {
  const messages = renderMessages(settings, benchmark, task, replies);
  // Some servers refuse earlier tool calls unless the tools are sent too. Nothing runs new calls, so they are
  // forbidden unless they are the answer.
  const { tools = [] } = task;
  const toolChoice = task.expectedCalls ? undefined : 'none';
  if (modelApi(settings.api).takes === 'messages')
    return { kind: 'messages', messages, ...(tools.length > 0 && { tools, toolChoice }) };
  return { kind: 'text', text: messages.map(({ content }) => content).join('\n\n'), stop: benchmark.stop };
}

/** An episode's first request, or the one after `replies` in a scripted conversation.
 Repeats are separate requests, since some servers ignore `n`. */
export function directRequest(
  settings: RunSettings,
  benchmark: BenchmarkSettings,
  task: Task,
  repeat: number,
  replies: string[] = [],
): ModelRequest {
  const { seed } = benchmark.sampling;
  return {
    model: settings.model,
    prompt: renderPrompt(settings, benchmark, task, replies),
    sampling: {
      ...benchmark.sampling,
      seed: seed === undefined ? undefined : seed + repeat, // one seed for all repeats would give one reply
    },
  };
}

/** One request, whose reply is the answer. */
export function directAgent(settings: RunSettings): TurnAgent {
  return {
    kind: 'turns',
    mostTurns: 1,
    savesTurns: false,
    toolFormat: settings.benchmarks.some(({ expectsCalls }) => expectsCalls) ? 'native' : undefined,
    request: ({ benchmark, task, repeat, turns }) =>
      directRequest(
        settings,
        benchmark,
        task,
        repeat,
        turns.map(({ text }) => text),
      ),
    read: ({ content }) => ({ text: content, calls: [] }),
  };
}
