import { randomUUID } from 'node:crypto';
import type { Usage } from '../models/types.ts';
import { Repository } from './repository.ts';
import type { Database } from './tables.ts';

/** What one reply cost, and the reservation that it settles. */
export interface Charge {
  runId: string;
  usage: Usage;
  costUsd: number | null;
  reservation: string | undefined;
}

export type Reserving =
  | { kind: 'reserved'; id: string }
  | { kind: 'busy' } // it may fit once the calls in flight have settled
  | { kind: 'spent'; spentUsd: number };

/** Adds a charge to its run's totals. `saved` counts the episodes that it finished. */
export async function applyCharge(db: Database, charge: Charge, saved: number): Promise<void> {
  await db
    .updateTable('runs')
    .set((run) => ({
      saved: run('saved', '+', saved),
      requests: run('requests', '+', 1),
      promptTokens: run('promptTokens', '+', charge.usage.promptTokens),
      completionTokens: run('completionTokens', '+', charge.usage.completionTokens),
      costUsd: run('costUsd', '+', charge.costUsd ?? 0),
    }))
    .where('id', '=', charge.runId)
    .execute();
  if (charge.reservation) await new Ledger(db).release(charge.runId, charge.reservation);
}

/**
 * A call reserves the most it could cost before it is sent. If its reply never arrives the provider may still
 * bill it, so the reservation is marked lost and goes on counting against the budget.
 */
export class Ledger extends Repository {
  reserve(runId: string, holder: string, usd: number, budgetUsd: number): Promise<Reserving> {
    return this.db.transaction().execute(async (transaction): Promise<Reserving> => {
      const run = await transaction
        .selectFrom('runs')
        .select('costUsd')
        .where('id', '=', runId)
        .executeTakeFirstOrThrow();
      const { open, lost } = await new Ledger(transaction).reserved(runId);
      const spentUsd = run.costUsd + lost;
      if (spentUsd + open + usd > budgetUsd) return open > 0 ? { kind: 'busy' } : { kind: 'spent', spentUsd };
      const id = randomUUID();
      await transaction.insertInto('reservations').values({ id, runId, holder, usd }).execute();
      return { kind: 'reserved', id };
    });
  }

  async reserved(runId: string): Promise<{ open: number; lost: number }> {
    const rows = await this.db
      .selectFrom('reservations')
      .select((row) => ['lost', row.fn.sum<number>('usd').as('usd')])
      .where('runId', '=', runId)
      .groupBy('lost')
      .execute();
    return { open: rows.find((row) => !row.lost)?.usd ?? 0, lost: rows.find((row) => row.lost)?.usd ?? 0 };
  }

  async release(runId: string, id: string): Promise<void> {
    await this.db.deleteFrom('reservations').where('runId', '=', runId).where('id', '=', id).execute();
  }

  /** Marks one reservation, one holder's or all of a run's as lost. */
  async writeOff(runId: string, which: { id?: string; holder?: string } = {}): Promise<void> {
    await this.db
      .updateTable('reservations')
      .set({ lost: 1 })
      .where((where) => where.and({ runId, ...which }))
      .execute();
  }

  /** For a reply that belongs to no episode, such as a preflight's. */
  async charge(charge: Charge): Promise<void> {
    await this.db.transaction().execute((transaction) => applyCharge(transaction, charge, 0));
  }
}
