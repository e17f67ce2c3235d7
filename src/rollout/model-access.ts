import pLimit from 'p-limit';
import { type Endpoint, resolveEndpoint } from '../config/endpoints.ts';
import { readEnvironment } from '../config/environment.ts';
import { ModelClient } from '../models/client.ts';
import { Governor } from '../models/governor.ts';
import { localName } from '../models/local-name.ts';
import type { LocalModels } from '../runtime/local-models.ts';
import type { Run } from '../store/runs.ts';
import { Health } from './health.ts';
import type { RunShare } from './round.ts';
import type { Target } from './target.ts';

const FORGET_RUN_AFTER_MS = 10 * 60_000;

export interface Access extends RunShare {
  client: ModelClient;
  governor: Governor;
}

interface SharedByRun extends RunShare {
  users: number;
  baseUrl?: string;
  forget?: NodeJS.Timeout;
}

/** A worker's way to the models: one governor for each endpoint and model, and one set of slots for each model of a run. */
export class ModelAccess {
  private readonly governors = new Map<string, Governor>();
  private readonly runs = new Map<string, SharedByRun>();
  private readonly localModels: LocalModels;

  constructor(localModels: LocalModels) {
    this.localModels = localModels;
  }

  /** Reads the worker's settings afresh each time, so that a new key takes effect. */
  async use<Result>(
    run: Run,
    target: Target,
    signal: AbortSignal,
    onWait: (reason: string | null) => void,
    work: (access: Access) => Promise<Result>,
  ): Promise<Result> {
    const { endpoint, model } = target;
    if (endpoint) return this.share(run, target, resolveEndpoint(endpoint, readEnvironment()), work);
    return this.localModels.use(localName(model)!, signal, onWait, (served) => this.share(run, target, served, work));
  }

  private async share<Result>(
    run: Run,
    target: Target,
    endpoint: Endpoint,
    work: (access: Access) => Promise<Result>,
  ): Promise<Result> {
    const name = `${endpoint.baseUrl} ${target.model}`; // providers set their limits by model
    const governor = this.governors.get(name) ?? new Governor();
    this.governors.set(name, governor);

    const key = `${target.role} ${run.id}`;
    const shared: SharedByRun = this.runs.get(key) ?? { slots: pLimit(1), health: new Health(), users: 0 };
    this.runs.set(key, shared);
    shared.slots.concurrency = run.limits.concurrency;
    if (shared.baseUrl !== endpoint.baseUrl) shared.health.doubt(); // another server may hold other weights
    shared.baseUrl = endpoint.baseUrl;
    shared.users++;
    clearTimeout(shared.forget);
    try {
      return await work({ client: new ModelClient(endpoint), governor, slots: shared.slots, health: shared.health });
    } finally {
      if (--shared.users === 0) shared.forget = setTimeout(() => this.runs.delete(key), FORGET_RUN_AFTER_MS).unref();
    }
  }
}
