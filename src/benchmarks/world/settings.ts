import type { SandboxLimits } from '../../sandbox/types.ts';
import type { ToolDefinition } from './types.ts';

/** A user's tool: a command that is run in the workspace, with the call's arguments as JSON on its standard input. */
export type CommandTool = ToolDefinition['function'] & { command: string };

/** A task's own files are laid over the common ones. Its metadata has their hashes, also as `workspace` and `checks`. */
export interface WorkspaceSettings {
  kind: 'workspace';
  tools: ('shell' | CommandTool)[];
  /** The hash of the files that every attempt starts with. */
  workspace: string | null;
  /** The hash of the files that only the test command sees. */
  checks: string | null;
  /** Null where a rule or the judge scores the answer. */
  test: string | null;
  limits: SandboxLimits;
}

/** A resources server of NeMo Gym. The tools are those of each task's row. */
export interface ServerSettings {
  kind: 'server';
  url: string;
  timeoutMs: number;
  /** The least reward that counts as correct. */
  passingReward: number;
}

export type WorldSettings = WorkspaceSettings | ServerSettings;
