import { DEFAULT_TOOL_CALLS, toolInstruction } from '../agents/tool.ts';
import type { EvaluateInput } from '../config/evaluate-input.ts';
import { toMilliseconds } from '../config/schema.ts';
import { BadInput } from '../errors.ts';
import { DEFAULT_LIMITS } from '../sandbox/types.ts';
import type { RunSettings } from './settings-types.ts';

type AgentSettings = Pick<RunSettings, 'agent' | 'tool'>;

/** The input's agent, with what it leaves open taken from the stored run or the defaults. */
export function chooseAgent(input: EvaluateInput, stored?: AgentSettings): AgentSettings {
  const { agent = stored?.agent ?? 'direct', toolFormat, maxToolCalls, toolTimeout, toolMemoryMb } = input;
  if (agent === 'direct') {
    if (toolFormat ?? maxToolCalls ?? toolTimeout ?? toolMemoryMb)
      throw new BadInput("The tool's settings need --agent python.");
    return { agent, tool: null };
  }
  const taken = ['stop', 'tools', 'tool_choice'].find((field) => input.extraBody?.[field] !== undefined);
  if (taken) throw new BadInput(`The extra body may not set "${taken}", which the tool loop sets itself.`);
  const before = stored?.tool;
  const format = toolFormat ?? before?.format ?? 'fenced';
  if (format === 'native' && input.api === 'completions')
    throw new BadInput('The completions API has no function calling. Use --tool-format fenced or --api chat.');
  const maxCalls = maxToolCalls ?? before?.maxCalls ?? DEFAULT_TOOL_CALLS;
  const limits = { ...(before?.limits ?? DEFAULT_LIMITS) };
  if (toolTimeout) limits.timeoutMs = toMilliseconds(toolTimeout);
  if (toolMemoryMb) limits.memoryMb = toolMemoryMb;
  return {
    agent,
    tool: { format, maxCalls, limits, instruction: before?.instruction ?? toolInstruction(format, maxCalls) },
  };
}
