import type { Served } from '../core/types/model.ts';
import type { Adaptations, ModelRole, ShownWait, Stop } from '../core/types/run.ts';
import { deleteRows, Repository, selectRows, upsert } from './repository.ts';
import type { Tables } from './tables.ts';

type Kind = Tables['notes']['kind'];
type Memo = 'deaths' | 'first-samples' | 'batch-queue';

/** What a worker's recurring chores need to know of a run. Only the latest of each is kept. */
interface Facts {
  stop: Stop;
  /** The id of the Temporal namespace in which its workflow last started. */
  namespace: string;
  'shown-wait': ShownWait;
}

interface Waiting {
  id: string;
  parent: string | null;
  wait: string | null;
  shown: ShownWait | undefined;
}

/** Small facts about a run, each kept once: warnings, who served it, and what its shards are waiting for. */
export class Notes extends Repository {
  warn(runId: string, topic: string, message: string): Promise<void> {
    return this.put(runId, 'warning', topic, message);
  }

  warnings(runId: string): Promise<string[]> {
    return this.read(runId, 'warning');
  }

  addServed(runId: string, role: ModelRole, { model, provider, fingerprint }: Served): Promise<void> {
    const text = JSON.stringify({ model, provider, fingerprint });
    return this.put(runId, `served-${role}`, text, text);
  }

  async served(runId: string, role: ModelRole = 'model'): Promise<Served[]> {
    return (await this.read(runId, `served-${role}`)).map((text) => JSON.parse(text) as Served);
  }

  setWait(runId: string, holder: string, reason: string | null): Promise<void> {
    return reason === null ? this.forget(runId, 'wait', holder) : this.put(runId, 'wait', holder, reason);
  }

  async waitingFor(runId: string): Promise<string | null> {
    return (await this.read(runId, 'wait'))[0] ?? null;
  }

  /** Child runs included. */
  async waitsOfRunningRuns(): Promise<Waiting[]> {
    const rows = await this.db
      .selectFrom('runs')
      .leftJoin('notes', (join) => join.onRef('notes.runId', '=', 'runs.id').on('kind', 'in', ['wait', 'shown-wait']))
      .select(['runs.id', 'parent', 'kind', 'text'])
      .where('status', '=', 'running')
      .orderBy('key')
      .execute();
    return [...Map.groupBy(rows, ({ id }) => id)].map(([id, notes]) => {
      const textOf = (kind: Kind): string | null => notes.find((note) => note.kind === kind)?.text ?? null;
      const shown = JSON.parse(textOf('shown-wait') ?? 'null') as ShownWait | null;
      return { id, parent: notes[0]!.parent, wait: textOf('wait'), shown: shown ?? undefined };
    });
  }

  /** Records what the endpoint forced on the run after its preflight. */
  async addAdaptations(runId: string, role: ModelRole, adaptations: Adaptations): Promise<void> {
    const text = JSON.stringify(adaptations);
    await this.put(runId, 'adaptation', `${role} ${text}`, text);
  }

  /** If an adaptation was recorded with several values, the largest counts. */
  async adaptations(runId: string, role: ModelRole): Promise<Adaptations> {
    const rows = await selectRows(this.db, 'notes', { runId, kind: 'adaptation' })
      .select('text')
      .where('key', 'like', `${role} %`)
      .execute();
    const entries = rows.flatMap(({ text }) => Object.entries(JSON.parse(text) as Record<string, number | true>));
    return Object.fromEntries(entries.toSorted(([, one], [, other]) => Number(one) - Number(other)));
  }

  /** For what a worker must know of a run across restarts. */
  remember(runId: string, kind: Memo, key: string, text: string): Promise<void> {
    return this.put(runId, kind, key, text);
  }

  async recall(runId: string, kind: Memo | keyof Facts, key: string): Promise<string | undefined> {
    return (await selectRows(this.db, 'notes', { runId, kind, key }).select('text').executeTakeFirst())?.text;
  }

  async forget(runId: string, kind: Memo | 'wait' | 'warning', key: string): Promise<void> {
    await deleteRows(this.db, 'notes', { runId, kind, key });
  }

  setFact<Name extends keyof Facts>(runId: string, name: Name, fact: Facts[Name]): Promise<void> {
    return this.put(runId, name, '', JSON.stringify(fact));
  }

  async fact<Name extends keyof Facts>(runId: string, name: Name): Promise<Facts[Name] | undefined> {
    const text = await this.recall(runId, name, '');
    return text === undefined ? undefined : (JSON.parse(text) as Facts[Name]);
  }

  private async put(runId: string, kind: Kind, key: string, text: string): Promise<void> {
    await upsert(this.db, 'notes', { runId, kind, key }, { text });
  }

  /** Bounded, because the result goes into workflow history. */
  private async read(runId: string, kind: Kind): Promise<string[]> {
    const rows = await selectRows(this.db, 'notes', { runId, kind }).select('text').orderBy('key').limit(100).execute();
    return rows.map(({ text }) => text);
  }
}
