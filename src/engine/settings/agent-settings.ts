import { importHarness } from '../../agents/harness/folder.ts';
import { DEFAULT_TOOL_CALLS, toolInstruction, workspaceInstruction } from '../../agents/tool.ts';
import { DEPLOYED_API } from '../../core/deployed-agent.ts';
import { BadInput } from '../../core/errors.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import { toMilliseconds } from '../../core/schema.ts';
import { givesAny } from '../../core/setting.ts';
import { hasShell } from '../../core/types/environment-settings.ts';
import { DEFAULT_BUDGET, type EpisodeBudget } from '../../core/types/harness.ts';
import { DEFAULT_LIMITS } from '../../core/types/sandbox.ts';
import type { BenchmarkSettings, RunSettings } from '../../core/types/settings.ts';
import type { ToolSettings } from '../../core/types/turn.ts';
import { modelApi } from '../../models/apis/list.ts';
import type { Store } from '../../store/store.ts';
import { EPISODE_BUDGET, type EvaluateInput, PYTHON_TOOL } from './input.ts';

const TASKS_LOOKED_AT = 1000;

type AgentSettings = Pick<RunSettings, 'agent' | 'tool' | 'harness'>;

/** `inTokens` is set for a model that is asked in token ids, whose two agents can work in an environment too. */
type Stored = Partial<AgentSettings> & Pick<RunSettings, 'benchmarks' | 'training'> & { inTokens?: boolean };

function toolOf(input: EvaluateInput, { tool: before, benchmarks }: Stored): ToolSettings {
  const { toolFormat, maxToolCalls, toolTimeout, toolMemoryMb } = input;
  const format = toolFormat ?? before?.format ?? 'fenced';
  if (format === 'native' && modelApi(input.api).takes === 'text')
    throw new BadInput(`The ${input.api} API has no function calling. Use --tool-format fenced or --api chat.`);
  const maxCalls = maxToolCalls ?? before?.maxCalls ?? DEFAULT_TOOL_CALLS;
  const limits = { ...(before?.limits ?? DEFAULT_LIMITS) };
  if (toolTimeout) limits.timeoutMs = toMilliseconds(toolTimeout);
  if (toolMemoryMb) limits.memoryMb = toolMemoryMb;
  const inWorkspace = benchmarks.every(hasShell);
  if (inWorkspace && (toolTimeout ?? toolMemoryMb))
    throw new BadInput(`${benchmarks[0]!.name} sets its own limits. Leave out --tool-timeout and --tool-memory-mb.`);
  const instruction = inWorkspace ? workspaceInstruction(maxCalls) : toolInstruction(format, maxCalls);
  return { format, maxCalls, limits, instruction: before?.instruction ?? instruction };
}

function budgetOf({ maxSteps, episodeTokens, episodeTimeout }: EvaluateInput, before = DEFAULT_BUDGET): EpisodeBudget {
  return {
    steps: maxSteps ?? before.steps,
    tokens: episodeTokens ?? before.tokens,
    timeMs: episodeTimeout ? toMilliseconds(episodeTimeout) : before.timeMs,
  };
}

function checkFits(
  agent: RunSettings['agent'],
  input: EvaluateInput,
  { benchmarks, training, inTokens }: Stored,
): void {
  if (agent !== 'python' && givesAny(PYTHON_TOOL, input))
    throw new BadInput("The tool's settings need --agent python.");
  if (agent !== 'harness' && givesAny(EPISODE_BUDGET, input))
    throw new BadInput("An episode's budget needs a harness, such as --agent seed.");
  const scripted = benchmarks.find(({ mostTurns }) => mostTurns);
  if (agent !== 'direct' && scripted)
    throw new BadInput(`${scripted.name} has conversations of several turns, which only --agent direct holds.`);
  const stateful = benchmarks.find(({ environment }) => environment);
  if (input.api === DEPLOYED_API && stateful)
    throw new BadInput(
      `${stateful.name} is an environment, whose tools an agent behind a URL cannot reach. Give the agent an agent.yaml.`,
    );
  if (agent !== 'harness' && stateful && !(training ?? inTokens))
    throw new BadInput(
      `${stateful.name} is an environment, so it needs a harness: --agent seed, reference or a folder.`,
    );
  if (agent === 'harness' && modelApi(input.api).takes === 'text')
    throw new BadInput(`A harness uses the chat API, responses or messages, and not ${input.api}. Leave out --api.`);
  const coding = benchmarks.find(({ scorer }) => scorer === 'code');
  if (agent === 'python' && coding)
    throw new BadInput(
      `${coding.name} scores the code in a reply, which --agent python would run and leave out. For a shell, give --agent seed.`,
    );
  const calling = benchmarks.find(({ expectsCalls }) => expectsCalls);
  if (calling && agent !== 'direct')
    throw new BadInput(
      `${calling.name} scores the function calls of one reply, so it takes no agent. Leave out --agent.`,
    );
  if (calling && modelApi(input.api).takes === 'text')
    throw new BadInput(`${calling.name} needs function calling, which the ${input.api} API lacks. Leave out --api.`);
  const taken = ['stop', 'tools', 'tool_choice'].find((field) => input.extraBody?.[field] !== undefined);
  if (agent !== 'direct' && taken)
    throw new BadInput(`The extra body may not set "${taken}", which the tool loop sets itself.`);
}

async function hasTools(store: Store, { environment, dataset }: BenchmarkSettings): Promise<boolean> {
  if (environment?.kind === 'workspace') return environment.tools.length > 0 || environment.mcp !== undefined;
  if (environment?.kind !== 'server') return environment !== undefined;
  return (await store.datasets.tasks(dataset, 0, TASKS_LOOKED_AT)).some(({ tools }) => tools?.length);
}

async function defaultAgent(store: Store, { benchmarks, inTokens }: Stored): Promise<string> {
  if (inTokens)
    return (await Array.fromAsync(benchmarks, (each) => hasTools(store, each))).includes(true) ? 'python' : 'direct';
  if (benchmarks.some(({ user }) => user)) return 'tool-calling';
  return benchmarks.some(({ environment }) => environment) ? 'seed' : 'direct';
}

/** The input's agent. Settings that the input does not give come from the stored run, or else the defaults. */
export async function chooseAgent(
  store: Store,
  input: EvaluateInput,
  env: ProcessEnv,
  stored: Stored,
): Promise<AgentSettings> {
  const { benchmarks } = stored;
  const given = input.agent ?? stored.harness?.hash ?? stored.agent ?? (await defaultAgent(store, stored));
  if (given === 'direct' || given === 'python') {
    checkFits(given, input, stored);
    return { agent: given, tool: given === 'python' ? toolOf(input, stored) : null, harness: undefined };
  }
  const harness = await importHarness(store, given, env);
  checkFits('harness', input, stored);
  const pictured = benchmarks.find(({ hasImages }) => hasImages);
  if (pictured && !harness.command)
    throw new BadInput(`${pictured.name} has images, and a harness is given only text. Use --agent direct or python.`);
  return { agent: 'harness', tool: null, harness: { ...harness, budget: budgetOf(input, stored.harness?.budget) } };
}
