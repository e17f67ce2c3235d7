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

/** Adds one run's charges to its totals. `saved` counts the episodes that they finished, and `turns` the turns. */
export async function applyCharges(db: Database, charges: Charge[], { saved = 0, turns = 0 } = {}): Promise<void> {
  const runId = charges[0]?.runId;
  if (runId === undefined) return;
  const total = (read: (charge: Charge) => number): number => charges.reduce((sum, charge) => sum + read(charge), 0);
  await db
    .updateTable('runs')
    .set((run) => ({
      saved: run('saved', '+', saved),
      turns: run('turns', '+', turns),
      requests: run('requests', '+', charges.length),
      promptTokens: run(
        'promptTokens',
        '+',
        total(({ usage }) => usage.promptTokens),
      ),
      completionTokens: run(
        'completionTokens',
        '+',
        total(({ usage }) => usage.completionTokens),
      ),
      costUsd: run(
        'costUsd',
        '+',
        total(({ costUsd }) => costUsd ?? 0),
      ),
    }))
    .where('id', '=', runId)
    .execute();
  const settled = charges.flatMap(({ reservation }) => reservation ?? []);
  if (settled.length > 0)
    await db.deleteFrom('reservations').where('runId', '=', runId).where('id', 'in', settled).execute();
}

/**
 * A call reserves the most it could cost before it is sent. If its reply never arrives the provider may still
 * bill it, so the reservation is marked lost and goes on counting against the budget.
 */
export class Ledger extends Repository {
  reserve(runId: string, holder: string, usd: number, budgetUsd: number): Promise<Reserving> {
    return this.db.transaction().execute(async (transaction): Promise<Reserving> => {
      // An update that changes nothing takes the row's lock in both databases, so workers reserve one at a time.
      const run = await transaction
        .updateTable('runs')
        .set('costUsd', (row) => row.ref('costUsd'))
        .where('id', '=', runId)
        .returning('costUsd')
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
    await this.db.transaction().execute((transaction) => applyCharges(transaction, [charge]));
  }
}
