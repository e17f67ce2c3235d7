import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { BadInput } from '../errors.ts';
import { unlessAborted } from '../runtime/local-models.ts';
import { BuiltinSampler } from './builtin-sampler.ts';
import { batchFileFor, finishedStep, writeBatch } from './checkpoint.ts';
import { absolute, versionName } from './policy.ts';
import { freeDiskBytes, judgeNeeds, type Needs } from './preflight.ts';
import type { Sampler } from './sampler.ts';
import { Trainer } from './trainer.ts';
import type {
  AppliedStep,
  BatchRow,
  CreatedModel,
  NewModel,
  Policy,
  PreflightReport,
  PreflightRequest,
  SamplerSettings,
  ServedEndpoint,
  StepProgress,
  StepRequest,
  StepResult,
} from './types.ts';

const STOP_WHEN_IDLE_MS = 10 * 60_000;
const SHOW_WAIT_EVERY_MS = 250;

/** The sampler and the trainer of one worker. Each starts when first needed, and again if it has died. */
export class TrainingServices {
  private readonly trainer: Trainer;
  private readonly sampler: Sampler;
  private readonly users = new Map<string, number>();
  private idle: NodeJS.Timeout | undefined;

  constructor(home: string) {
    this.trainer = new Trainer(home);
    this.sampler = new BuiltinSampler(home);
  }

  versionName(policy: Policy): string {
    return versionName(policy);
  }

  /** Runs `work` while this version is served. If the server dies, `work` sees that, and the next call restarts it. */
  async sample<Result>(
    policy: Policy,
    settings: SamplerSettings,
    signal: AbortSignal,
    onWait: (reason: string | null) => void,
    work: (endpoint: ServedEndpoint) => Promise<Result>,
  ): Promise<Result> {
    signal.throwIfAborted();
    if (settings.kind.startsWith('vllm')) throw new BadInput('Only the built-in sampler is available.');
    const name = versionName(policy);
    this.users.set(name, (this.users.get(name) ?? 0) + 1);
    clearTimeout(this.idle);
    let waited = false;
    const showWait = setInterval(() => {
      waited = true;
      onWait(this.sampler.stage ?? `${policy.checkpoint ?? policy.base} to be loaded`);
    }, SHOW_WAIT_EVERY_MS);
    try {
      const serving = this.sampler.serve(absolute(policy), name, (other) => this.users.has(other));
      const endpoint = await unlessAborted(serving, signal);
      clearInterval(showWait);
      if (waited) onWait(null);
      return await work(endpoint);
    } finally {
      clearInterval(showWait);
      const left = this.users.get(name)! - 1;
      if (left > 0) this.users.set(name, left);
      else this.users.delete(name);
      if (this.users.size === 0) this.idle = setTimeout(() => this.sampler.stop(), STOP_WHEN_IDLE_MS).unref();
    }
  }

  createModel(model: NewModel, signal: AbortSignal): Promise<CreatedModel> {
    const request = { ...model, output: resolve(model.output) };
    return this.trainer.run({ message: { command: 'create', request } }, signal);
  }

  /** A repeat returns the stored result. Other inputs for the same output are refused. */
  async step(
    given: StepRequest,
    rows: readonly BatchRow[],
    signal: AbortSignal,
    onProgress: (progress: StepProgress) => void,
  ): Promise<StepResult> {
    const request = {
      ...given,
      output: resolve(given.output),
      parent: absolute(given.parent),
      reference: given.reference && absolute(given.reference),
    };
    if (!Number.isInteger(request.processes) || request.processes < 1 || request.processes > 64) {
      throw new BadInput('The trainer takes 1 to 64 processes.');
    }
    const attempt = async (): Promise<StepResult> => {
      const batch = batchFileFor(request.output);
      try {
        await writeBatch(batch, rows);
        const message = { command: 'step', request, batch } as const;
        return await this.trainer.run({ message, processes: request.processes, onProgress }, signal);
      } finally {
        await rm(batch, { force: true });
      }
    };
    onProgress({ stage: 'starting', done: 0, total: 1 });
    try {
      return await attempt();
    } catch (error) {
      // A rival attempt that finishes first clears away this one's files.
      if (error instanceof BadInput || signal.aborted || !(await finishedStep(request.output))) throw error;
      return await attempt();
    }
  }

  finishedStep(output: string): Promise<AppliedStep | null> {
    return finishedStep(output);
  }

  async preflight(request: PreflightRequest, signal: AbortSignal): Promise<PreflightReport> {
    const { base, lora, longestSequence, microBatchSize } = request;
    const message = { command: 'preflight', request: { base, lora, longestSequence, microBatchSize } } as const;
    const needs = await this.trainer.run<Needs>({ message }, signal);
    return judgeNeeds(request, needs, 'builtin', freeDiskBytes(request.folder));
  }

  stopAll(): void {
    this.trainer.stop();
    this.sampler.stop();
  }
}
