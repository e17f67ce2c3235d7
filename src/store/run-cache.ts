import { hash } from 'node:crypto';
import type { Run } from './runs.ts';

const MOST_BYTES = 48 * 2 ** 20;
const SMALL_BYTES = 2000;

interface Entry {
  version: string;
  value: Promise<unknown>;
  bytes: number;
}

/** Changes with every reply, turn, score, judgement and failure, and if the id is deleted and used again. */
function versionOf({ createdAt, saved, turns, changes, settings }: Run): string {
  return [createdAt, saved, turns, changes, hash('sha1', JSON.stringify(settings))].join();
}

/**
 * What has been worked out from runs' samples. Only the viewer enables it, so no decision ever rests on it.
 * An entry is as recent as the runs that the caller passes, so read them anew for each request.
 */
export class RunCache {
  /** The least recently used comes first. */
  private readonly entries = new Map<string, Entry>();
  private isEnabled = false;

  enable(): void {
    this.isEnabled = true;
  }

  /** Callers share the value, and must not change it. The latest one is kept however large it is. */
  async get<Value>(
    runs: Run[],
    key: string,
    compute: () => Promise<Value>,
    bytesOf: (value: Value) => number = () => 0,
  ): Promise<Value> {
    if (!this.isEnabled) return compute();
    const name = JSON.stringify([key, runs.map(({ id, revision }) => [id, revision])]);
    const version = runs.map(versionOf).join(';');
    const known = this.entries.get(name);
    const entry = known?.version === version ? known : { version, value: compute(), bytes: SMALL_BYTES };
    this.entries.delete(name);
    this.entries.set(name, entry);
    try {
      const value = (await entry.value) as Value;
      if (entry !== known) this.makeRoom(entry, bytesOf(value));
      return value;
    } catch (error) {
      if (this.entries.get(name) === entry) this.entries.delete(name);
      if (entry !== known) throw error;
      return this.get(runs, key, compute, bytesOf); // the caller that began it may just have given up
    }
  }

  private makeRoom(latest: Entry, bytes: number): void {
    latest.bytes += bytes;
    let excess = -MOST_BYTES;
    for (const entry of this.entries.values()) excess += entry.bytes;
    for (const [name, entry] of this.entries) {
      if (excess <= 0) return;
      if (entry === latest) continue;
      this.entries.delete(name);
      excess -= entry.bytes;
    }
  }
}
