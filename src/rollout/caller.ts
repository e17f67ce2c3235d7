import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelClient } from '../models/client.ts';
import type { Governor } from '../models/governor.ts';
import { callsInFlight, countCall } from '../models/metrics.ts';
import { costOf, formatUsd } from '../models/prices.ts';
import { estimateTokens, mostPromptTokens, promptText } from '../models/tokens.ts';
import type { CallResult, Fault, ModelRequest, Usage } from '../models/types.ts';
import type { Received } from '../store/episodes.ts';
import type { Charge } from '../store/ledger.ts';
import type { Run } from '../store/runs.ts';
import { isPassingStoreError } from '../store/errors.ts';
import type { Store } from '../store/store.ts';
import { Interruption } from './round-end.ts';
import type { Target } from './target.ts';

/** A connection that breaks sooner than this is taken to have cost nothing. */
const REFUSED_AT_ONCE_MS = 2000;

export interface CallerOptions {
  store: Store;
  run: Run;
  target: Target;
  /** Whose reservations these are: a shard's id, or the preflight. */
  holder: string;
  client: ModelClient;
  governor: Governor;
  /** Aborted when no further call may start. Calls in flight are paid for, so they finish and are saved. */
  stop: AbortController;
  /** Aborted when calls in flight are to be dropped as well. */
  drop: AbortSignal;
  /** Runs just before each request, and throws to prevent it. */
  assertMayCall: () => Promise<void>;
}

export type Sent = (Received & { fault?: never }) | { fault: Fault; reply?: never };

/** Sends a run's requests under the endpoint's rate limit and the run's budget. No model call takes another way. */
export class Caller {
  readonly options: CallerOptions;
  inFlight = 0;

  constructor(options: CallerOptions) {
    this.options = options;
  }

  /** Waits out rate limits. Throws an Interruption for what only time or a person can mend. */
  async send(request: ModelRequest, alone = false): Promise<Sent> {
    for (;;) {
      const sent = await this.sendOnce(request, alone);
      const { fault } = sent;
      if (fault?.kind === 'billing') {
        throw new Interruption({
          kind: 'pause',
          cause: 'billing',
          reason: `The account cannot pay (${fault.message})`,
        });
      }
      if (fault?.kind === 'key') throw this.keyRefused(fault);
      if (fault?.kind !== 'rate-limit' && fault?.kind !== 'daily-limit') return sent;
    }
  }

  keyRefused({ message }: Fault): Interruption {
    const { baseUrl, key, keyVariable } = this.options.client.endpoint;
    const advice = key
      ? `Put a valid key in ${keyVariable}, in the worker's .env.`
      : keyVariable
        ? `The worker has no key for it: set ${keyVariable} in its .env.`
        : 'The worker has no key for this URL: set OPENAI_BASE_URL and OPENAI_API_KEY together in its .env, or add the endpoint to configs/endpoints.yaml.';
    return new Interruption({
      kind: 'pause',
      cause: 'key',
      reason: `${baseUrl} refused access (${message}). ${advice}`,
    });
  }

  /** Keeps a paid reply in memory until the store takes it, as when a full disk is cleared. */
  async keep<Result>(save: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await save();
      } catch (error) {
        if (!isPassingStoreError(error)) throw error;
        await sleep(1000, undefined, { signal: this.options.drop });
      }
    }
  }

  chargeFor(usage: Usage, reservation?: string): Charge {
    const { run, target } = this.options;
    return { runId: run.id, usage, costUsd: target.price && costOf(target.price, usage), reservation };
  }

  private async sendOnce(request: ModelRequest, alone: boolean): Promise<Sent> {
    const { client, governor, stop, drop, assertMayCall } = this.options;
    // OpenAI counts the cap against the token limit, whatever the reply's length turns out to be.
    const tokens = estimateTokens(promptText(request.prompt).length) + request.sampling.maxTokens;
    const admission = await governor.admit({ tokens, alone }, stop.signal);
    if (admission.kind === 'withdrawn') throw stop.signal.reason;
    if (admission.kind === 'wait') throw new Interruption(admission);

    let reservation: string | undefined;
    let started = Date.now();
    let result: CallResult | undefined;
    try {
      reservation = await this.reserve(request);
      await assertMayCall();
      stop.signal.throwIfAborted();
      started = Date.now();
      this.inFlight++;
      callsInFlight.inc();
      result = await client.call(request, drop);
      this.inFlight--;
      callsInFlight.dec();
      const receivedAt = Date.now();
      const charge = result.reply && this.chargeFor(result.reply.usage, reservation);
      countCall(request.model, result, receivedAt - started, charge?.costUsd ?? null);
      return result.fault
        ? { fault: result.fault }
        : { reply: result.reply, charge: charge!, latencyMs: receivedAt - started, receivedAt };
    } finally {
      admission.finish(result);
      if (!result?.reply)
        await this.keep(() => this.settleUnanswered(result?.fault, reservation, Date.now() - started));
    }
  }

  /** A call with no usable reply may still have been billed. */
  private async settleUnanswered(
    fault: Fault | undefined,
    reservation: string | undefined,
    lastedMs: number,
  ): Promise<void> {
    const { store, run } = this.options;
    if (fault?.usage) return store.ledger.charge(this.chargeFor(fault.usage, reservation));
    if (!reservation) return;
    const wasWorkedOn = fault?.kind === 'timeout' || (fault?.kind === 'garbled' && lastedMs > REFUSED_AT_ONCE_MS);
    return wasWorkedOn ? store.ledger.writeOff(run.id, { id: reservation }) : store.ledger.release(run.id, reservation);
  }

  private async reserve({ prompt, sampling }: ModelRequest): Promise<string | undefined> {
    const {
      store,
      run,
      target: { price },
      holder,
      stop,
    } = this.options;
    const { budgetUsd, spentBeforeUsd = 0 } = run.limits;
    if (budgetUsd === null || !price) return undefined;
    const most = costOf(price, { promptTokens: mostPromptTokens(prompt), completionTokens: sampling.maxTokens });
    for (;;) {
      const answer = await store.ledger.reserve(run.id, holder, most, budgetUsd - spentBeforeUsd);
      if (answer.kind === 'reserved') return answer.id;
      if (answer.kind === 'spent') {
        const reason =
          `The budget of ${formatUsd(budgetUsd)} is spent: ${formatUsd(answer.spentUsd + spentBeforeUsd)} is used, ` +
          `and the next call may cost up to ${formatUsd(most)}. Resume with a larger --budget-usd.`;
        throw new Interruption({ kind: 'pause', cause: 'budget', reason });
      }
      await sleep(50);
      stop.signal.throwIfAborted();
    }
  }
}
