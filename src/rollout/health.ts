import pLimit from 'p-limit';
import type { FaultKind, Served } from '../models/types.ts';
import type { Caller, Sent } from './caller.ts';
import { outage, PROBE_TOKENS, probeRequest, sendProbe } from './probe.ts';
import { Interruption } from './round-end.ts';
import { describeModelChange } from './served-model.ts';

const LEAST_FAILURES_TO_DOUBT = 16;
const VERDICT_SHARED_FOR_MS = 500;

/** Refusals of the probe itself, which only a working endpoint gives. */
const SIGNS_OF_LIFE = new Set<FaultKind>(['rejected', 'filtered', 'overflow', 'token-field']);

function askForAWord(caller: Caller, cap?: { maxTokens: number }): Promise<Sent> {
  const { target } = caller.options;
  const adaptations = { ...target.preflight?.adaptations, ...cap };
  return sendProbe(caller, probeRequest(target, target.samplings[0]!, adaptations));
}

/** Throws unless the endpoint answers the very request that passed its preflight. */
export async function requireAnswer(caller: Caller): Promise<void> {
  const { fault } = await askForAWord(caller);
  if (fault) throw outage(caller, fault);
}

/** Throws if it is down, or if another model answers than did before. */
export async function checkEndpoint(caller: Caller, acceptModelChange = false): Promise<void> {
  const { target, client } = caller.options;
  if (target.training) {
    // A version's name is never reused for other weights, so it is enough that the sampler is there.
    const fault = await client.reach();
    if (fault) throw outage(caller, fault);
    return;
  }
  const { reply, fault } = await askForAWord(caller, { maxTokens: PROBE_TOKENS });
  if (fault && !SIGNS_OF_LIFE.has(fault.kind)) throw outage(caller, fault);
  if (reply) await requireSameModel(caller, reply.served, acceptModelChange);
}

export async function requireSameModel(caller: Caller, served: Served, acceptModelChange: boolean): Promise<void> {
  const { store, run, target, client } = caller.options;
  if (!target.preflight) return;
  const root = (await client.listModels()).find(({ id }) => id === target.model)?.root ?? null;
  const answered = [...(target.preflight.earlier ?? []), ...(await store.notes.served(run.id, target.role))];
  // The preflight's one reply cannot show that the model has a single fingerprint.
  const first = { ...target.preflight.served, ...(answered.length === 0 && { fingerprint: null }) };
  const change = describeModelChange([first, ...answered], target.preflight.root, { ...served, root });
  if (!change) return;
  if (!acceptModelChange) {
    const reason =
      `"${target.model}" is no longer the model that began this run: ${change}. ` +
      'Restore it and resume, start a new run, or resume with --accept-model-change to mix the two.';
    throw new Interruption({ kind: 'pause', cause: 'model-changed', reason });
  }
  await store.notes.warn(run.id, `model-changed/${change}`, `The ${target.role} changed during the run: ${change}.`);
  await store.runs.setPreflight(run.id, target.role, { ...target.preflight, served, root });
}

/**
 * Tells an outage from tasks that fail: after many failures in a row, one probe goes out in place of more tasks.
 * It starts in doubt, so a worker that joins a run checks the model and learns the rate limits first.
 */
export class Health {
  private trusted = false;
  private failuresInARow = 0;
  private verdict: { at: number; interruption: Interruption } | undefined;
  private readonly oneAtATime = pLimit(1);

  trust(): void {
    this.trusted = true;
    this.failuresInARow = 0;
    this.verdict = undefined;
  }

  doubt(): void {
    this.trusted = false;
  }

  record(succeeded: boolean, concurrency: number): void {
    this.failuresInARow = succeeded ? 0 : this.failuresInARow + 1;
    if (this.failuresInARow >= Math.max(LEAST_FAILURES_TO_DOUBT, concurrency)) this.doubt();
  }

  async ensure(caller: Caller): Promise<void> {
    if (this.trusted) return;
    await this.oneAtATime(async () => {
      if (this.trusted) return;
      caller.options.stop.signal.throwIfAborted();
      if (this.verdict && Date.now() - this.verdict.at < VERDICT_SHARED_FOR_MS) throw this.verdict.interruption;
      try {
        await checkEndpoint(caller);
        this.trust();
      } catch (error) {
        if (error instanceof Interruption) this.verdict = { at: Date.now(), interruption: error };
        throw error;
      }
    });
  }
}
