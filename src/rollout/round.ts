import { setTimeout as sleep } from 'node:timers/promises';
import { excerpt } from '../errors.ts';
import { isMalformed, roomLeft } from '../models/faults.ts';
import { declinedReply } from '../models/read-reply.ts';
import type { Fault, FaultKind, ModelRequest, Reply } from '../models/types.ts';
import type { Caller } from './caller.ts';
import { requireAnswer } from './health.ts';
import type { Episode, Exchange, Job } from './job.ts';
import type { Lane } from './lane.ts';
import { warningsFor } from './reply-warnings.ts';
import { Interruption, type RoundEnd } from './round-end.ts';
import { adapt } from './target.ts';

const TRIES_PER_ROUND = 4;
const FIRST_BACKOFF_MS = 250;

/** An environment that fails this many episodes, and lets none through, is waited for like an endpoint. */
const EPISODES_OF_AN_OUTAGE = 8;

/** The endpoint turned this very request down, and will again. */
const FINAL = new Set<FaultKind>(['rejected', 'token-field', 'forbidden']);

/** One try at a shard: asks the store what is missing, calls the model for it, and saves each reply as it arrives. */
export class Round {
  saved = 0;
  total = 0;
  private readonly faults = new Map<Episode, Fault>();
  private readonly noted = new Set<string>();
  private readonly caller: Caller;
  private readonly job: Job;
  private readonly lane: Lane;

  constructor(caller: Caller, job: Job, lane: Lane) {
    this.caller = caller;
    this.job = job;
    this.lane = lane;
  }

  /** `onAllStarted` is called once every new episode has had its turn, so that the shard no longer fills the slots. */
  async run(onAllStarted: () => void): Promise<RoundEnd> {
    const { stop } = this.caller.options;
    const missing = await this.job.missing();
    this.total = missing.length;
    const episodes = missing.map((episode) => this.runEpisode(episode).catch((error: unknown) => stop.abort(error)));
    const isLaterTurn = missing.length > 0 && missing.every(({ turns }) => turns.length > 0);
    void this.lane.slots(() => stop.signal.aborted || isLaterTurn || onAllStarted());
    await Promise.all(episodes);
    if (this.saved === this.total) return { kind: 'done' };

    try {
      stop.signal.throwIfAborted();
      this.lane.health.doubt();
      await this.lane.health.ensure(this.caller);
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
      if (error.end.kind !== 'outage') return error.end;
      await this.saveFailures();
      return { ...error.end, progressed: this.saved > 0 };
    }
    await this.saveFailures();
    return this.failing();
  }

  private async runEpisode(episode: Episode): Promise<void> {
    const { job, lane } = this;
    const fault = await ('play' in job
      ? lane.slots(() => {
          this.caller.options.stop.signal.throwIfAborted();
          return job.play(episode, (exchange) => this.askInPlay(episode, exchange));
        })
      : this.ask(episode, job.exchange(episode), lane.slots));
    if (fault) this.faults.set(episode, fault);
    else this.saved++;
  }

  /** The episode already holds its slot. A refusal counts against its request only if the endpoint answers another. */
  private async askInPlay(episode: Episode, exchange: Exchange): Promise<Fault | undefined> {
    const fault = await this.ask(episode, exchange, (call) => call());
    if (!fault || !isMalformed(fault)) return fault;
    await requireAnswer(this.caller);
    this.faults.delete(episode);
    return fault;
  }

  private async ask(
    episode: Episode,
    exchange: Exchange,
    inSlot: (call: () => Promise<Fault | undefined>) => Promise<Fault | undefined>,
  ): Promise<Fault | undefined> {
    const { signal } = this.caller.options.stop;
    for (let tries = 1; ; tries++) {
      // Only when it overflows with the context to itself is the prompt to blame.
      const alone = tries === TRIES_PER_ROUND && this.faults.get(episode)?.kind === 'shared-overflow';
      const fault = await inSlot(() => this.call(exchange, alone));
      if (fault) this.faults.set(episode, fault);
      else this.faults.delete(episode);
      if (!fault || tries === TRIES_PER_ROUND || FINAL.has(fault.kind) || fault.kind === 'timeout') return fault;
      await sleep(FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random()), undefined, { signal });
    }
  }

  /** Returns the fault, or nothing once the reply is saved. */
  private async call(exchange: Exchange, alone: boolean): Promise<Fault | undefined> {
    const { run, target, stop } = this.caller.options;
    stop.signal.throwIfAborted();
    await this.lane.health.ensure(this.caller);
    const request = adapt(await exchange.request(), target.preflight?.adaptations);

    let sent = await this.caller.send(request, alone);
    // The prompt fits and only our own default cap does not, which is no fault of the model's.
    const room = sent.fault && !target.chosen.includes('maxTokens') ? roomLeft(sent.fault) : 0;
    if (room > 0 && room < request.sampling.maxTokens)
      sent = await this.caller.send(adapt(request, { tokenField: request.tokenField, maxTokens: room }), alone);
    const reply = sent.fault ? declined(sent.fault, alone) : sent.reply;
    this.lane.health.record(reply !== undefined, run.limits.concurrency);
    if (!reply) return sent.fault;

    const received = sent.fault
      ? { reply, charge: this.caller.chargeFor(reply.usage), latencyMs: 0, receivedAt: Date.now() }
      : sent;
    return this.caller.keep(async () => {
      if (sent.reply) await this.takeNotes(request, reply);
      return exchange.save(received, request);
    });
  }

  private async takeNotes(request: ModelRequest, reply: Reply): Promise<void> {
    const { store, run, target } = this.caller.options;
    const once = async (key: string, write: () => Promise<void>): Promise<void> => {
      if (this.noted.has(key)) return;
      await write();
      this.noted.add(key);
    };
    await once(JSON.stringify(reply.served), () => store.notes.addServed(run.id, target.role, reply.served));
    for (const [topic, message] of warningsFor(request, reply))
      await once(topic, () => store.notes.warn(run.id, topic, message));
  }

  private saveFailures(): Promise<void> {
    return this.job.saveFailures([...this.faults].map(([{ key }, { message }]) => ({ ...key, message })));
  }

  private failing(): RoundEnd {
    const [{ task }, { message }] = [...this.faults][0]!;
    const ofEnvironment = [...this.faults.values()].filter(({ source }) => source === 'environment').length;
    if (ofEnvironment === this.total && ofEnvironment >= EPISODES_OF_AN_OUTAGE)
      return { kind: 'outage', reason: `its environment to work (${message})`, progressed: false };
    return {
      kind: 'failing',
      reason: `${this.faults.size} of ${this.job.noun} errored, such as task ${excerpt(task.id, 80)} (${message})`,
      progressed: this.saved > 0,
      final: [...this.faults.values()].every(({ kind }) => FINAL.has(kind)),
    };
  }
}

/** A prompt that does not fit or is filtered is the episode's outcome. Any other fault is not. */
function declined({ kind, message }: Fault, alone: boolean): Reply | undefined {
  if (kind === 'overflow' || (kind === 'shared-overflow' && alone)) return declinedReply('overflow', message);
  return kind === 'filtered' ? declinedReply('refused', message) : undefined;
}
