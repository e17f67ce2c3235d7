// An episode in an environment, for a model that is asked in token ids and so has no harness.
import { hash } from 'node:crypto';
import type { ToolDefinition } from '../core/types/environment.ts';
import type { FunctionCall, ModelRequest } from '../core/types/model.ts';
import type { BenchmarkSettings } from '../core/types/settings.ts';
import type { Task } from '../core/types/task.ts';
import type { ToolCall } from '../core/types/turn.ts';
import { parseExpectedCalls } from '../datasets/calls.ts';
import type { EnvironmentState } from '../environments/environment.ts';
import { shortened } from '../environments/tool-calls.ts';
import type { Received } from '../store/episodes.ts';
import type { EpisodeSoFar, Tokenize, TurnAgent } from './agent.ts';
import type { SimulatedUser } from './conversation/simulated-user.ts';
import { userOpens } from './conversation/user-prompt.ts';
import { proseOf } from './fences.ts';
import type { Played } from './harness/host.ts';
import type { Step } from './harness/transcript.ts';
import { messagesOf } from './messages.ts';
import { repliesIn } from './token-prompt.ts';

/** Every output stays in the sequence that is trained on, so it is kept shorter than a harness's. */
const MOST_OUTPUT_CHARACTERS = 4000;

const SHELL = 'shell';

type Tools = Pick<EnvironmentState, 'tools' | 'call'>;

export interface TokenEpisode extends Omit<EpisodeSoFar, 'turns' | 'tools'> {
  agent: TurnAgent;
  state: Tools;
  /** Runs the programs: the state's own workspace, or an empty one if it has no shell. */
  workspace: Pick<Tools, 'call'>;
  user?: SimulatedUser;
  tokenize: Tokenize;
  ask: (request: ModelRequest, step: number) => Promise<Received>;
}

/** The tools that the prompt lists. A program does all that the shell does, unless an image may lack Python. */
export function listedTools({ environment }: BenchmarkSettings, task: Task, tools: ToolDefinition[]): ToolDefinition[] {
  if (environment?.kind !== 'workspace' || (task.setup?.image ?? environment.setup?.image)) return tools;
  return environment.tools.includes(SHELL) ? tools.filter((tool) => tool.function.name !== SHELL) : tools;
}

/** The calls of a block that holds nothing but calls of these tools. Any other block is a program. */
function callsIn(block: string, tools: ToolDefinition[]): FunctionCall['function'][] | undefined {
  const bare = block.replace(/^\s*#.*$/gm, '').replace(/^print\((.+\))\)\s*$/gm, '$1');
  const calls = parseExpectedCalls(bare);
  if (!calls?.length || !calls.every(({ name }) => tools.some((tool) => tool.function.name === name))) return undefined;
  return calls.map(({ name, arguments: given }) => ({ name, arguments: JSON.stringify(given) }));
}

function runsProgram(code: string): FunctionCall['function'] {
  const end = hash('sha256', code); // no line of a program can be its own hash
  const command = `$(command -v python || echo python3) - <<'${end}'\n${code}\n${end}`;
  return { name: SHELL, arguments: JSON.stringify({ command }) };
}

/** Runs a turn's block, and fills in its calls and results. Returns whether a tool has ended the episode. */
async function act({ state, workspace }: TokenEpisode, step: Step, place: number): Promise<boolean> {
  const { code } = step.calls.pop()!;
  const made = callsIn(code, state.tools);
  for (const [index, call] of (made ?? [runsProgram(code)]).entries()) {
    const { status, limit, output, ends } = await (made ? state : workspace).call(call);
    const native: ToolCall['native'] = { id: `call_${place}_${index}`, type: 'function', function: call };
    // What ran outside the environment is no call of its, so its verifier is not told of one.
    step.calls.push(made ? { code: call.arguments, native } : { code, ...(workspace === state && { native }) });
    step.results.push({ status, limit, output: shortened(output, MOST_OUTPUT_CHARACTERS) });
    if (ends) return true;
  }
  return false;
}

export async function playInTokens(episode: TokenEpisode): Promise<Played> {
  const { agent, benchmark, task, repeat, state, user, tokenize, ask } = episode;
  const tools = listedTools(benchmark, task, state.tools);
  const steps: Step[] = user && userOpens(benchmark.user!, task) ? [await user.speak()] : [];
  const ending = (said: string, outcome: Played['outcome'] = 'answered'): Played => ({
    outcome,
    answer: user ? user.heard.join('\n\n') : said,
    verification:
      outcome === 'answered' ? null : { reward: 0, correct: false, reason: `the reply did not finish (${outcome})` },
    steps,
    exchanged: steps.flatMap(messagesOf),
  });

  for (;;) {
    const request = await agent.request({ benchmark, task, repeat, turns: steps, tools }, tokenize);
    const paid = await ask(request, steps.length);
    const { reasoning, reasoningField, outcome } = paid.reply;
    const step: Step = { ...agent.read(paid.reply, steps, request), reasoning, reasoningField, results: [], paid };
    const said = proseOf([...repliesIn(steps).at(-1)!, step].map(({ text }) => text));
    steps.push(step);
    if (step.calls.length > 0) {
      if (await act(episode, step, steps.length)) return ending(said);
      continue;
    }
    const words = agent.toolFormat ? said : step.text;
    if (!user || outcome !== 'answered' || words.trim() === '') return ending(words, outcome);
    const reply = await user.hear(words);
    if (reply) steps.push(reply);
    if (user.hasLeft) return ending(words);
  }
}
