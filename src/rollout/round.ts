import { setTimeout as sleep } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import { directRequest } from '../agents/direct.ts';
import { excerpt } from '../errors.ts';
import { declinedReply } from '../models/read-reply.ts';
import type { Fault, FaultKind, ModelRequest, Reply } from '../models/types.ts';
import { settingsOf } from '../runs/settings.ts';
import type { Shard } from '../runs/types.ts';
import type { StoredTask } from '../store/datasets.ts';
import type { EpisodeKey } from '../store/tables.ts';
import type { Caller } from './caller.ts';
import type { Health } from './health.ts';
import { warningsFor } from './reply-warnings.ts';
import { Interruption, type RoundEnd } from './round-end.ts';

const TRIES_PER_ROUND = 4;
const FIRST_BACKOFF_MS = 250;

/** The endpoint turned this very request down, and will again. */
const FINAL = new Set<FaultKind>(['rejected', 'token-field', 'forbidden']);

interface Episode {
  key: EpisodeKey;
  task: StoredTask;
}

/** What a worker's shards of one run have in common. */
export interface RunShare {
  /** A slot is held until the reply is saved, so a crash repeats at most `concurrency` calls. */
  slots: LimitFunction;
  health: Health;
}

/** One try at a shard: asks the store what is missing, calls the model for it, and saves each reply as it arrives. */
export class Round {
  /** Episodes of the shard that have a reply, from this round or an earlier one. */
  saved = 0;
  total = 0;
  private progressed = false;
  private readonly faults = new Map<Episode, Fault>();
  private readonly noted = new Set<string>();
  private readonly caller: Caller;
  private readonly shard: Shard;
  private readonly share: RunShare;

  constructor(caller: Caller, shard: Shard, share: RunShare) {
    this.caller = caller;
    this.shard = shard;
    this.share = share;
  }

  /** `onAllStarted` is called once every episode has had its turn, so that the shard no longer fills the slots. */
  async run(onAllStarted: () => void): Promise<RoundEnd> {
    const { stop } = this.caller.options;
    const missing = await this.missingEpisodes();
    const episodes = missing.map((episode) => this.runEpisode(episode).catch((error: unknown) => stop.abort(error)));
    void this.share.slots(() => stop.signal.aborted || onAllStarted());
    await Promise.all(episodes);
    if (this.saved === this.total) return { kind: 'done' };

    try {
      stop.signal.throwIfAborted();
      this.share.health.doubt();
      await this.share.health.ensure(this.caller);
    } catch (error) {
      if (!(error instanceof Interruption)) throw error;
      if (error.end.kind !== 'outage') return error.end;
      await this.saveFailures();
      return { ...error.end, progressed: this.progressed };
    }
    await this.saveFailures();
    return this.failing();
  }

  private async missingEpisodes(): Promise<Episode[]> {
    const { store, run } = this.caller.options;
    const { benchmark, firstTask, taskCount } = this.shard;
    const { dataset, repeats } = settingsOf(run.settings, benchmark);
    const finished = new Set(
      (await store.episodes.finished(run.id, this.shard)).map(({ task, repeat }) => task * repeats + repeat),
    );
    this.saved = finished.size;
    this.total = taskCount * repeats;
    const tasks = await store.datasets.tasks(dataset, firstTask, taskCount);
    if (tasks.length !== taskCount) throw new Error(`The store holds only part of data set ${dataset}`);
    return tasks
      .flatMap((task) =>
        Array.from({ length: repeats }, (_, repeat) => ({
          task,
          key: { runId: run.id, benchmark, task: task.rank, repeat },
        })),
      )
      .filter(({ key }) => !finished.has(key.task * repeats + key.repeat));
  }

  private async runEpisode(episode: Episode): Promise<void> {
    const { signal } = this.caller.options.stop;
    for (let tries = 1; ; tries++) {
      // Only when it overflows with the context to itself is the prompt to blame.
      const alone = tries === TRIES_PER_ROUND && this.faults.get(episode)?.kind === 'shared-overflow';
      const fault = await this.share.slots(() => this.call(episode, alone));
      if (!fault) return;
      this.faults.set(episode, fault);
      if (tries === TRIES_PER_ROUND || FINAL.has(fault.kind) || fault.kind === 'timeout') return;
      await sleep(FIRST_BACKOFF_MS * 2 ** (tries - 1) * (0.5 + Math.random()), undefined, { signal });
    }
  }

  /** Returns the fault, or nothing once the episode's reply is saved. */
  private async call(episode: Episode, alone: boolean): Promise<Fault | undefined> {
    const { store, run, stop } = this.caller.options;
    stop.signal.throwIfAborted();
    await this.share.health.ensure(this.caller);
    const benchmark = settingsOf(run.settings, episode.key.benchmark);
    const request = directRequest(
      run.settings,
      benchmark,
      run.preflight?.adaptations ?? {},
      episode.task,
      episode.key.repeat,
    );

    const sent = await this.caller.send(request, alone);
    const reply = sent.fault ? declined(sent.fault, alone) : sent.reply;
    this.share.health.record(reply !== undefined, run.limits.concurrency);
    if (!reply) return sent.fault;

    const { charge, latencyMs } = sent.fault ? { charge: this.caller.chargeFor(reply.usage), latencyMs: 0 } : sent;
    await this.caller.keep(async () => {
      if (sent.reply) await this.takeNotes(request, reply);
      await store.episodes.saveReply(episode.key, reply, latencyMs, charge);
    });
    this.faults.delete(episode);
    this.saved++;
    this.progressed = true;
    return undefined;
  }

  private async takeNotes(request: ModelRequest, reply: Reply): Promise<void> {
    const { store, run } = this.caller.options;
    const once = async (key: string, write: () => Promise<void>): Promise<void> => {
      if (this.noted.has(key)) return;
      await write();
      this.noted.add(key);
    };
    await once(JSON.stringify(reply.served), () => store.notes.addServed(run.id, reply.served));
    for (const [topic, message] of warningsFor(request, reply))
      await once(topic, () => store.notes.warn(run.id, topic, message));
  }

  private saveFailures(): Promise<void> {
    return this.caller.options.store.episodes.saveFailures(
      [...this.faults].map(([{ key }, { message }]) => ({ ...key, message })),
    );
  }

  private failing(): RoundEnd {
    const [{ task }, { message }] = [...this.faults][0]!;
    return {
      kind: 'failing',
      reason: `${this.faults.size} of ${this.total} samples errored, such as task ${excerpt(task.id, 80)} (${message})`,
      progressed: this.progressed,
      final: [...this.faults.values()].every(({ kind }) => FINAL.has(kind)),
    };
  }
}

/** A prompt that does not fit or is filtered is the episode's outcome. Any other fault is not. */
function declined({ kind, message }: Fault, alone: boolean): Reply | undefined {
  if (kind === 'overflow' || (kind === 'shared-overflow' && alone)) return declinedReply('overflow', message);
  return kind === 'filtered' ? declinedReply('refused', message) : undefined;
}
