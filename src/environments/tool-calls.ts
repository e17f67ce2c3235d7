import { excerpt } from '../core/errors.ts';
import { isTree, parseJson } from '../core/schema.ts';
import type { ToolDefinition } from '../core/types/environment.ts';
import type { FunctionCall } from '../core/types/model.ts';
import type { ToolResult } from '../core/types/turn.ts';
import type { TimedResult } from './environment.ts';

/** A harness may shorten an output further. This bounds what is stored for each call. */
export const MOST_OUTPUT_CHARACTERS = 30_000;

/** Both ends are kept: a file's header is at the start, and an error at the end. */
export function shortened(output: string, most = MOST_OUTPUT_CHARACTERS): string {
  const [half, omitted] = [most / 2, output.length - most];
  if (omitted <= 0) return output;
  return `${output.slice(0, half)}\n[… ${omitted} characters left out …]\n${output.slice(-half)}`.toWellFormed();
}

export function notRun(output: string): ToolResult {
  return { status: 'not-run', limit: null, output };
}

/** Runs a call only if it names one of the tools and its arguments are a JSON object. */
export async function checkedCall(
  tools: ToolDefinition[],
  { name, arguments: given }: FunctionCall['function'],
  run: (json: string, parsed: Record<string, unknown>) => Promise<TimedResult>,
): Promise<TimedResult> {
  const names = tools.map((tool) => tool.function.name);
  if (!names.includes(name))
    return notRun(`There is no tool "${excerpt(name, 80)}". The tools are: ${names.join(', ') || 'none'}.`);
  const json = given.trim() || '{}'; // some servers give nothing for a tool without parameters
  const parsed = parseJson(json);
  return isTree(parsed) ? run(json, parsed) : notRun('The arguments must be one JSON object.');
}
