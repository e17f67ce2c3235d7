import pLimit from 'p-limit';
import { BadInput } from '../errors.ts';
import { executionOf, ranOutOfMemory } from './execution.ts';
import { flawOfFiles } from './files.ts';
import { checkLimits } from './limits.ts';
import { Tenancy } from './tenancy.ts';
import type { Execution, Files, SandboxLimits } from './types.ts';
import type { Reply } from './wire.ts';

export interface CommandResult extends Execution {
  /** Null if a signal or a limit ended the command. */
  exitCode: number | null;
}

/** Its commands run in order. They throw a SandboxFault, after which the workspace is lost, or the signal's reason. */
export interface Workspace {
  /** bash -c, in the workspace folder. Files last between commands; processes and shell variables do not. */
  run(command: string, options?: { stdin?: string }): Promise<CommandResult>;
  /**
   * Like run, for a verifier: `files` appear, read-only, in the folder named by $CHECKS only for this command.
   * The agent's commands never saw them, and cannot have planted anything outside the workspace: /tmp, the home, is new.
   */
  check(command: string, files: Files, options?: { stdin?: string }): Promise<CommandResult>;
  close(): Promise<void>;
}

/** Linux takes no longer argument. */
const MOST_COMMAND_BYTES = 128 * 1024 - 1;

/** A model can write such a command, so it is the command's error. */
function refusalOf(command: string): string | undefined {
  if (command.includes('\0')) return 'The command holds a NUL character, which bash cannot take.\n';
  if (Buffer.byteLength(command) > MOST_COMMAND_BYTES) return 'The command is 128 KiB or longer. Split it up.\n';
  return undefined;
}

function resultOf(reply: Reply): CommandResult {
  const limit = reply.limit ?? (reply.exitCode !== 0 && ranOutOfMemory(reply.stderr) ? 'memory' : null);
  return { ...executionOf({ ...reply, limit }), exitCode: reply.exitCode < 0 ? null : reply.exitCode };
}

function checkFiles(files: Files): void {
  const flaw = flawOfFiles(files);
  if (flaw) throw new BadInput(flaw);
}

/** Aborting the signal closes the workspace. Throws a BadInput if there is no isolation to be had. */
export async function openWorkspace(files: Files, limits: SandboxLimits, signal: AbortSignal): Promise<Workspace> {
  checkLimits(limits);
  checkFiles(files);
  const tenancy = new Tenancy(limits, signal);
  try {
    await tenancy.start('workspace');
    if ((await tenancy.send(files)).limit) {
      throw new BadInput(`The workspace's files do not fit in its ${limits.diskMb} MiB. Raise the disk limit.`);
    }
  } catch (error) {
    await tenancy.close();
    throw error;
  }

  const inOrder = pLimit(1);
  async function execute(command: string, stdin = '', checks?: Files): Promise<CommandResult> {
    if (checks) checkFiles(checks);
    const refusal = refusalOf(command);
    if (refusal) return { status: 'error', stdout: '', stderr: refusal, limit: null, exitCode: 126 };
    return resultOf(await inOrder(() => tenancy.onACore(() => tenancy.send({ command, stdin, checks }))));
  }
  return {
    run: (command, options) => execute(command, options?.stdin),
    check: (command, checks, options) => execute(command, options?.stdin, checks),
    close: () => tenancy.close(),
  };
}
