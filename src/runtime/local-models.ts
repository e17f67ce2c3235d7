import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { addAbortListener, once } from 'node:events';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { allKeys, type Endpoint } from '../config/endpoints.ts';
import { PACKAGE_ROOT, readEnvironment, withoutKeys } from '../config/environment.ts';
import { BadInput, excerpt } from '../errors.ts';
import { toolchain } from './toolchain.ts';
import { logPath, openLog } from './logs.ts';

const STOP_WHEN_IDLE_MS = 60_000;

/** A call may queue behind whole batches on a CPU. */
const CALL_TIMEOUT_MS = 6 * 3_600_000;

export async function pythonEnvironment(...flags: string[]): Promise<string | undefined> {
  const script = join(PACKAGE_ROOT, 'bin/python-environment.js');
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [script, ...flags], { env: withoutKeys() });
    return stdout.trim() || undefined;
  } catch (error) {
    throw new BadInput(
      `Local models cannot be set up. ${excerpt((error as { stderr: string }).stderr.slice(-700), 700)}`,
    );
  }
}

/** One process of the Python model service. It exits by itself when this one does, because its input closes. */
class ModelService {
  readonly ready: Promise<Endpoint>;
  stage: string | null = null;
  users = 0;
  ended = false;
  idle: NodeJS.Timeout | undefined;
  private child: ChildProcess | undefined;

  constructor(model: string, home: string) {
    this.ready = this.start(model, home);
    this.ready.catch(() => (this.ended = true));
  }

  stop(): void {
    this.ended = true;
    this.child?.kill();
  }

  private async start(model: string, home: string): Promise<Endpoint> {
    let python = await pythonEnvironment('--find');
    this.stage = python ? null : 'PyTorch to be installed, which happens once and takes minutes';
    python ??= await pythonEnvironment();
    if (this.ended) throw new Error('The model is no longer needed');

    this.stage = `${model} to be fetched and loaded`;
    const key = randomBytes(24).toString('hex');
    const log = openLog(home, 'models');
    const child = spawn(python!, ['-m', 'agent0_models', `--model=${model}`], {
      stdio: ['pipe', 'pipe', log],
      env: {
        ...withoutKeys(allKeys(readEnvironment())),
        PYTHONPATH: join(PACKAGE_ROOT, 'python'),
        PYTHONSAFEPATH: '1',
        PYTHONPYCACHEPREFIX: join(toolchain.cacheDirectory, 'bytecode'),
        AGENT0_MODEL_SERVICE_KEY: key,
      },
    });
    closeSync(log);
    this.child = child;
    child.on('exit', () => (this.ended = true));
    const [line] = (await Promise.race([
      once(createInterface(child.stdout!), 'line'),
      once(child, 'close').then(() => []),
    ])) as [string?];
    if (line === undefined)
      throw new Error(`The model service died while loading ${model}. See ${logPath(home, 'models')}.`);
    const { url, error } = JSON.parse(line) as { url?: string; error?: string };
    if (!url) throw new BadInput(error);
    return { baseUrl: url, key, keyVariable: undefined, tokenField: 'max_tokens', timeoutMs: CALL_TIMEOUT_MS };
  }
}

/** Starts a model service for each local model in use, starts it again if it has died, and stops it when idle. */
export class LocalModels {
  private readonly services = new Map<string, ModelService>();
  private readonly home: string;

  constructor(home: string) {
    this.home = home;
  }

  async use<Result>(
    model: string,
    signal: AbortSignal,
    onWait: (reason: string | null) => void,
    work: (endpoint: Endpoint) => Promise<Result>,
  ): Promise<Result> {
    const running = this.services.get(model);
    const service = running && !running.ended ? running : new ModelService(model, this.home);
    this.services.set(model, service);
    service.users++;
    clearTimeout(service.idle);
    const showStage = setInterval(() => onWait(service.stage), 250);
    try {
      const aborted = new Promise<never>((_, reject) => addAbortListener(signal, () => reject(signal.reason)));
      const endpoint = await Promise.race([service.ready, aborted]);
      clearInterval(showStage);
      return await work(endpoint);
    } finally {
      clearInterval(showStage);
      if (--service.users === 0) service.idle = setTimeout(() => service.stop(), STOP_WHEN_IDLE_MS).unref();
    }
  }

  stopAll(): void {
    for (const service of this.services.values()) service.stop();
  }
}
