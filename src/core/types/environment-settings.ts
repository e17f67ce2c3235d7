import type { ToolDefinition } from './environment.ts';
import type { McpSettings } from './mcp.ts';
import { DEFAULT_LIMITS, type Files, type SandboxLimits } from './sandbox.ts';
import type { WorkspaceSetup } from './workspace-setup.ts';

/** A user's tool: a command that is run in the workspace, with the call's arguments as JSON on its standard input. */
export type CommandTool = ToolDefinition['function'] & { command: string };

/** A task's own files are laid over the common ones. */
export interface WorkspaceSettings<Folder = string> {
  kind: 'workspace';
  tools: ('shell' | CommandTool)[];
  /** Servers whose tools are offered too. */
  mcp?: McpSettings<Folder>[];
  /** The files that every attempt starts with. */
  workspace: Folder | null;
  /** The files that only the test command sees. */
  checks: Folder | null;
  /** Null where a rule or the judge scores the answer. */
  test: string | null;
  /** Unset where the test has the limit of any command. A task may have its own. */
  testTimeoutMs?: number;
  /** The test prints a score from 0 to 1. */
  partialCredit?: true;
  /** A command that does the task and prints its answer. A task may have its own. */
  solution?: string;
  limits: SandboxLimits;
  /** Set in runs and schedules of format 1, which could not name the worker's programs that they use. */
  showsAllPrograms?: true;
  /** Unset for a plain workspace. */
  setup?: WorkspaceSetup;
  /** By the name that an image was given under, where it is pulled from and its digest. */
  pins?: Record<string, string>;
  /** A benchmark's own way of testing, in place of `test`. */
  grader?: 'swe-bench' | 'harbor';
}

/** A resources server of NeMo Gym. The tools are those of each task's row. */
export interface ServerSettings {
  kind: 'server';
  url: string;
  timeoutMs: number;
  /** The least reward that counts as 1, with any less as 0. If it is unset, the reward is the score. */
  passingReward?: number;
}

/** A domain of τ-bench. Its database is a folder of JSON files. */
export interface TauSettings<Database = string> {
  kind: 'tau';
  domain: 'airline' | 'retail';
  database: Database;
}

/** In a run's settings, each folder is its hash in the store. */
export type EnvironmentSettings = WorkspaceSettings | ServerSettings | TauSettings;

export type EnvironmentDefinition = WorkspaceSettings<Files> | ServerSettings;

/** Where a test command finds the task's answer, in $CHECKS. */
export const ANSWER_FILE = 'answer.txt';

/** Where a solution that is a folder is kept among the checks. The test does not see it. */
export const SOLUTION_FOLDER = '.agent0-solution';

export function hasTest<Benchmark extends { environment?: EnvironmentSettings }>(
  benchmark: Benchmark,
): benchmark is Benchmark & { environment: WorkspaceSettings } {
  return benchmark.environment?.kind === 'workspace' && benchmark.environment.test !== null;
}

export function hasShell({ environment }: { environment?: EnvironmentSettings }): boolean {
  return environment?.kind === 'workspace' && environment.tools.includes('shell');
}

export const SHELL_ONLY: WorkspaceSettings<never> = {
  kind: 'workspace',
  tools: ['shell'],
  workspace: null,
  checks: null,
  test: null,
  limits: DEFAULT_LIMITS,
};
