import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PACKAGE_ROOT, withoutKeys } from '../config/environment.ts';
import { BadInput, excerpt } from '../errors.ts';

/** Where the local sandbox's parts are on this machine. */
export interface SandboxTools {
  bwrap: string;
  python: string;
  /** The Python installation that holds the standard library. */
  prefix: string;
  packages: string;
}

export function noIsolation(reason: string): BadInput {
  return new BadInput(
    `Programs cannot be isolated on this machine, so none is run. ${reason} ` +
      'Or set AGENT0_SANDBOX_URLS to a SandboxFusion server. See docs/sandbox.md.',
  );
}

async function askLauncher(flags: string[], signal?: AbortSignal): Promise<SandboxTools | undefined> {
  if (process.platform !== 'linux' || !['x64', 'arm64'].includes(process.arch)) {
    throw noIsolation('Use Linux on x86-64 or Arm64, in a virtual machine if need be.');
  }
  const script = join(PACKAGE_ROOT, 'bin/sandbox-environment.js');
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [script, ...flags], { env: withoutKeys(), signal });
    return stdout ? (JSON.parse(stdout) as SandboxTools) : undefined;
  } catch (error) {
    signal?.throwIfAborted();
    throw noIsolation(excerpt(((error as { stderr?: string }).stderr ?? String(error)).slice(-700), 700));
  }
}

export const findTools = (): Promise<SandboxTools | undefined> => askLauncher(['--find']);

export const provisionTools = async (signal?: AbortSignal): Promise<SandboxTools> => (await askLauncher([], signal))!;
