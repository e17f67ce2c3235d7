import type { Served } from '../models/types.ts';
import type { ModelRole } from '../runs/types.ts';
import { Repository } from './repository.ts';
import type { Tables } from './tables.ts';

type Kind = Tables['notes']['kind'];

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

  async setWait(runId: string, holder: string, reason: string | null): Promise<void> {
    if (reason !== null) return this.put(runId, 'wait', holder, reason);
    await this.db
      .deleteFrom('notes')
      .where((where) => where.and({ runId, kind: 'wait', key: holder }))
      .execute();
  }

  async waitingFor(runId: string): Promise<string | null> {
    return (await this.read(runId, 'wait'))[0] ?? null;
  }

  private async put(runId: string, kind: Kind, key: string, text: string): Promise<void> {
    await this.db
      .insertInto('notes')
      .values({ runId, kind, key, text })
      .onConflict((conflict) => conflict.columns(['runId', 'kind', 'key']).doUpdateSet({ text }))
      .execute();
  }

  /** Bounded, because the result goes into workflow history. */
  private async read(runId: string, kind: Kind): Promise<string[]> {
    const rows = await this.db
      .selectFrom('notes')
      .select('text')
      .where('runId', '=', runId)
      .where('kind', '=', kind)
      .orderBy('key')
      .limit(100)
      .execute();
    return rows.map(({ text }) => text);
  }
}
