import type { Execution, LimitName, SandboxLimits } from '../sandbox/types.ts';
import type { ToolResult, ToolSettings, Turn } from './types.ts';

export const DEFAULT_TOOL_CALLS = 4;

/** About the paper's 512 tokens. */
export const OUTPUT_CHARACTERS_SHOWN = 2000;

export function toolInstruction(format: ToolSettings['format'], maxCalls: number): string {
  const how =
    format === 'native'
      ? 'Call the python tool with a program'
      : 'Write a program in a fenced code block marked python, then stop and wait for its output';
  return (
    `You can run Python, with SymPy, NumPy and SciPy, ${maxCalls === 1 ? 'once' : `up to ${maxCalls} times`}. ${how}. ` +
    'Print what you want to see. Each program starts afresh. Give the final answer in your own words, outside any program.'
  );
}

export function callsLeft({ maxCalls }: ToolSettings, turns: Turn[]): number {
  return maxCalls - turns.reduce((sum, { calls }) => sum + calls.length, 0);
}

function describeLimit(limit: LimitName, limits: SandboxLimits): string {
  return {
    time: `The program was stopped after ${limits.timeoutMs / 1000} seconds.`,
    memory: `The program reached its limit of ${limits.memoryMb} MiB of memory.`,
    processes: `The program reached its limit of ${limits.processes} processes.`,
    disk: `The program reached its limit of ${limits.diskMb} MiB of files.`,
    output: 'The program printed too much, and was stopped.',
  }[limit];
}

/** The end is kept, since that is where a result or an error stands. */
export function resultOf({ status, stdout, stderr, limit }: Execution, limits: SandboxLimits): ToolResult {
  const printed = `${stdout.trimEnd()}\n${stderr}`.trim();
  const shown =
    printed.length > OUTPUT_CHARACTERS_SHOWN ? `[…]${printed.slice(-OUTPUT_CHARACTERS_SHOWN).toWellFormed()}` : printed;
  const output = [shown, limit && describeLimit(limit, limits)].filter(Boolean).join('\n');
  return { status, limit, output: output || `The program ${status === 'ok' ? 'printed nothing' : 'failed'}.` };
}
