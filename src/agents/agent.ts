import type { ToolDefinition } from '../core/types/environment.ts';
import type { EpisodeBudget } from '../core/types/harness.ts';
import type { Message, ModelRequest, Outcome, Reply, Usage } from '../core/types/model.ts';
import type { Packages } from '../core/types/packages.ts';
import type { Files } from '../core/types/sandbox.ts';
import type { BenchmarkSettings } from '../core/types/settings.ts';
import type { Task } from '../core/types/task.ts';
import type { Move, ToolSettings, Turn } from '../core/types/turn.ts';
import type { EnvironmentState } from '../environments/environment.ts';
import type { HarnessEnd, HarnessRequest, HostReply } from '../sandbox/harness-process.ts';

/** How a model is used to solve a task. `registry.ts` picks a run's agent. */
export type Agent = TurnAgent | HostedAgent;

interface Traits {
  /** The most model calls in one episode. */
  mostTurns: number;
  /** How the model calls tools, which the preflight tries. Unset if it has none. */
  toolFormat?: ToolSettings['format'];
}

export interface EpisodeSoFar {
  benchmark: BenchmarkSettings;
  task: Task;
  repeat: number;
  turns: Turn[];
  /** An environment's, for a prompt that has to list them. */
  tools?: ToolDefinition[];
}

export type Tokenize = (input: string | Message[]) => Promise<number[]>;

/** Keeps no state, so any worker can continue an episode from its saved turns. */
export interface TurnAgent extends Traits {
  kind: 'turns';
  /** False if the reply is all there is to save. */
  savesTurns: boolean;
  request(episode: EpisodeSoFar, tokenize: Tokenize): Promise<ModelRequest> | ModelRequest;
  read(reply: Reply, turns: Turn[], request: ModelRequest): Move;
}

/** A process in the sandbox. An interrupted episode starts again, and is given its saved replies. */
export interface HostedAgent extends Traits {
  kind: 'hosted';
  /** The hash of its own files in the store. */
  folder: string;
  budget: EpisodeBudget;
  /** Set for a command, which lives in the episode's workspace with these packages. */
  packages?: Packages;
  /** Resolves with why its files do not load, or null. Unset if it can be tried only by starting it on a task. */
  check?(files: Files, signal: AbortSignal): Promise<string | null>;
  /** Resolves with its answer, or with how it failed. May throw NoFairTry or PlayAgain. */
  run(host: Host): Promise<HarnessEnd>;
}

/** The host's reply, with what a bridge needs to pass it on. */
export type Answered = HostReply & {
  usage?: Usage;
  outcome?: Outcome;
  /** The time that the model or the tool took, without any wait in the host. */
  ownMs?: number;
  /** It was the endpoint that refused the request, and not the host. */
  isEndpoints?: boolean;
};

/** All that a hosted agent can reach. */
export interface Host {
  files: Files;
  task: { messages: Message[]; tools: ToolDefinition[]; budget: { steps: number; tokens: number; seconds: number } };
  /** The model and the sampling, which the agent cannot change. */
  fixed: Omit<ModelRequest, 'prompt'>;
  /** Calls the model or a tool. Calls of the model may overlap. Throws to end the episode. */
  serve: (request: HarnessRequest) => Promise<Answered>;
  start?: EnvironmentState['start'];
  /** Adds a warning to the run, once for each topic. */
  warn?: (topic: string, message: string) => Promise<void>;
  signal: AbortSignal;
}

/** Something that is not the agent's doing kept it from the task, and would again. The sample is errored. */
export class NoFairTry extends Error {}

/** The agent gave up on a call while it waited. The reply is saved now, so from a new start it will not wait. */
export class PlayAgain extends Error {}
