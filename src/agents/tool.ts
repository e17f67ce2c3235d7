import type { ToolSettings, Turn } from '../core/types/turn.ts';
import type { TurnAgent } from './agent.ts';

export const DEFAULT_TOOL_CALLS = 4;

const timesOf = (maxCalls: number): string => (maxCalls === 1 ? 'once' : `up to ${maxCalls} times`);

export function toolInstruction(format: ToolSettings['format'], maxCalls: number): string {
  const how =
    format === 'native'
      ? 'Call the python tool with a program'
      : 'Write a program in a fenced code block marked python, then stop and wait for its output';
  return (
    `You can run Python, with SymPy, NumPy and SciPy, ${timesOf(maxCalls)}. ${how}. ` +
    'Print what you want to see. Each program starts afresh. Give the final answer in your own words, outside any program.'
  );
}

export function workspaceInstruction(maxCalls: number): string {
  return (
    `You can run Python in a folder that holds the task's files, ${timesOf(maxCalls)}. ` +
    'Write a program in a fenced code block marked python, then stop and wait for its output. Print what you want to see. ' +
    'Files last from one program to the next, and variables do not. End with your answer in words, outside any program.'
  );
}

export function callsLeft({ maxCalls }: ToolSettings, turns: Turn[]): number {
  return Math.max(0, maxCalls - turns.reduce((sum, { calls }) => sum + calls.length, 0));
}

/** What every agent with the Python loop has in common. A model in training may have no tool. */
export function loopTraits(tool: ToolSettings | null): Omit<TurnAgent, 'request' | 'read'> {
  return { kind: 'turns', mostTurns: (tool?.maxCalls ?? 0) + 1, toolFormat: tool?.format, savesTurns: true };
}
