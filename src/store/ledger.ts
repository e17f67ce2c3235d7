import { randomUUID } from 'node:crypto';
import { type CompiledQuery, type Expression, sql } from 'kysely';
import { CELL } from '../core/jobs.ts';
import type { Usage } from '../core/types/model.ts';
import { sumOf } from '../stats/sums.ts';
import { Batcher } from './batcher.ts';
import { deleteRows, inChunks, Repository, runBuiltOnce, selectRows } from './repository.ts';
import type { Run } from './runs.ts';
import type { Database } from './tables.ts';

/** What one reply cost, and the reservation that it settles. */
export interface Charge {
  runId: string;
  usage: Usage;
  costUsd: number | null;
  reservation: string | undefined;
  /** How much more it may have cost, where the endpoint gave no counts. */
  unconfirmedUsd?: number;
  /** It is in the run's totals already, so saving its reply adds nothing. */
  applied?: true;
}

export interface Reservation {
  runId: string;
  holder: string;
  usd: number;
}

/** Names the ledger row that sums the possible extra cost of a run's calls whose usage was not reported. */
const UNREPORTED = 'unreported';

/** Holds the reservations of provider batches. They outlive every attempt, so they are never taken to be lost. */
export const HELD_BY_BATCH = 'provider batch';

/** In dollars: `open` for the live `calls` in flight, and `held` for provider batches. */
interface Reservations {
  open: number;
  held: number;
  lost: number;
  calls: number;
}

export type Standing = Reservations & { spentUsd: number };

export type Reserving =
  | { kind: 'reserved'; id: string }
  | { kind: 'busy' } // it may fit once the calls in flight have settled
  | { kind: 'held' } // or once a provider batch has
  | { kind: 'spent'; spentUsd: number };

/** An update that changes nothing takes the row's lock in both databases, so workers reserve one at a time. */
function lock(transaction: Database, runId: string): Promise<Pick<Run, 'costUsd' | 'parent' | 'stage'>> {
  return transaction
    .updateTable('runs')
    .set('costUsd', (row) => row.ref('costUsd'))
    .where('id', '=', runId)
    .returning(['costUsd', 'parent', 'stage'])
    .executeTakeFirstOrThrow();
}

/** Where a run stands against its budget, which a matrix's cells share. It locks until the transaction ends. */
export async function standingOf(transaction: Database, runId: string): Promise<Standing> {
  const run = await lock(transaction, runId);
  if (run.stage !== CELL) {
    const reserved = await new Ledger(transaction).reserved(runId);
    return { ...reserved, spentUsd: run.costUsd + reserved.lost };
  }
  await lock(transaction, run.parent!);
  const cells = selectRows(transaction, 'runs', { parent: run.parent! });
  // Reservations are read first, so that a call that settles meanwhile counts twice and is never missed.
  const reserved = await reservedBy(transaction, cells.select('id'));
  const { usd } = await cells.select((row) => row.fn.sum<number>('costUsd').as('usd')).executeTakeFirstOrThrow();
  return { ...reserved, spentUsd: usd + reserved.lost };
}

async function reservedBy(db: Database, runIds: string[] | Expression<{ id: string }>): Promise<Reservations> {
  const rows = await db
    .selectFrom('reservations')
    .where(sql.ref('runId'), 'in', runIds)
    .select((row) => ['lost', 'holder', row.fn.sum<number>('usd').as('usd'), row.fn.countAll<number>().as('calls')])
    .groupBy(['lost', 'holder'])
    .execute();
  const {
    open = [],
    held = [],
    lost = [],
  } = Object.groupBy(rows, (row) => (row.lost ? 'lost' : row.holder === HELD_BY_BATCH ? 'held' : 'open'));
  const usdOf = (group: typeof rows): number => sumOf(group, ({ usd }) => usd);
  return { open: usdOf(open), held: usdOf(held), lost: usdOf(lost), calls: sumOf(open, ({ calls }) => calls) };
}

/** Adds one run's charges to its totals. `saved` counts the episodes that they finished, and `turns` the turns. */
export async function applyCharges(db: Database, given: Charge[], { saved = 0, turns = 0 } = {}): Promise<void> {
  const runId = given[0]?.runId;
  if (runId === undefined) return;
  const charges = given.filter(({ applied }) => !applied);
  const promptTokens = sumOf(charges, ({ usage }) => usage.promptTokens);
  const completionTokens = sumOf(charges, ({ usage }) => usage.completionTokens);
  const costUsd = sumOf(charges, (charge) => charge.costUsd ?? 0);
  const added = { saved, turns, requests: charges.length, promptTokens, completionTokens, costUsd };
  const build = (): CompiledQuery => {
    const sums = Object.keys(added).map((column) => [column, sql`${sql.ref(column)} + ${0}`]);
    return db.updateTable('runs').set(Object.fromEntries(sums)).where('id', '=', runId).compile();
  };
  await runBuiltOnce(db, 'add to totals', build, [...Object.values(added), runId]);
  const settled = charges.flatMap(({ reservation }) => reservation ?? []);
  if (settled.length > 0)
    await db.deleteFrom('reservations').where('runId', '=', runId).where('id', 'in', settled).execute();
  const unconfirmed = sumOf(charges, ({ unconfirmedUsd }) => unconfirmedUsd ?? 0);
  if (unconfirmed === 0) return;
  await db
    .insertInto('reservations')
    .values({ runId, id: UNREPORTED, holder: UNREPORTED, usd: unconfirmed, lost: 1 })
    .onConflict((conflict) =>
      conflict.columns(['runId', 'id']).doUpdateSet((row) => ({ usd: row('reservations.usd', '+', unconfirmed) })),
    )
    .execute();
}

/** For episodes that come or go with no charge. */
export async function addToSaved(db: Database, runId: string, count: number): Promise<void> {
  const run = db.updateTable('runs').where('id', '=', runId);
  await run.set((row) => ({ saved: row('saved', '+', count) })).execute();
}

/** Call it in the transaction that changes a run's scores, judgements or failures, after the change. */
export async function countChange(transaction: Database, runId: string): Promise<void> {
  await sql`update runs set changes = changes + 1 where id = ${runId}`.execute(transaction);
}

/**
 * A call reserves the most it could cost before it is sent. If its reply never arrives the provider may still
 * bill it, so the reservation is marked lost and goes on counting against the budget.
 */
export class Ledger extends Repository {
  private readonly batcher = new Batcher<Reservation & { id: string }>(async (rows) => {
    await this.db.insertInto('reservations').values(rows).execute();
  });

  /** For a run with no budget, where calls need not queue to reserve. Returns the reservation's id. */
  async record(reservation: Reservation): Promise<string> {
    const id = randomUUID();
    await this.batcher.add({ id, ...reservation });
    return id;
  }

  /**
   * If the endpoint may ignore the token cap, `worstUsd` is the most that each call in flight can cost. A probe does not
   * wait for provider batches: they leave room for it, and are collected only after it.
   */
  reserve(
    runId: string,
    holder: string,
    usd: number,
    budgetUsd: number,
    worstUsd = 0,
    isProbe = false,
  ): Promise<Reserving> {
    return this.db.transaction().execute(async (transaction): Promise<Reserving> => {
      const { spentUsd, open, calls, ...standing } = await standingOf(transaction, runId);
      const held = isProbe ? 0 : standing.held;
      // The worst case is this run's own. Other cells of a matrix call other models.
      const own = worstUsd > 0 && (await reservedBy(transaction, [runId]));
      const overrun = own ? Math.max(0, own.calls * worstUsd - own.open) : 0;
      if (spentUsd + held + open + overrun + usd > budgetUsd)
        return calls > 0 ? { kind: 'busy' } : held > 0 ? { kind: 'held' } : { kind: 'spent', spentUsd };
      const id = randomUUID();
      await transaction.insertInto('reservations').values({ id, runId, holder, usd }).execute();
      return { kind: 'reserved', id };
    });
  }

  reserved(runId: string): Promise<Reservations> {
    return reservedBy(this.db, [runId]);
  }

  /** What the lost calls of these runs may have cost in all. */
  async lostIn(runIds: string[]): Promise<number> {
    let lost = 0;
    for (const ids of inChunks(runIds)) {
      const query = this.db.selectFrom('reservations').select((row) => row.fn.sum<number | null>('usd').as('usd'));
      lost += (await query.where('lost', '=', 1).where('runId', 'in', ids).executeTakeFirstOrThrow()).usd ?? 0;
    }
    return lost;
  }

  async release(runId: string, id: string): Promise<void> {
    await deleteRows(this.db, 'reservations', { runId, id });
  }

  /** Marks one reservation, one holder's or all of a run's as lost. */
  async writeOff(runId: string, which: { id?: string; holder?: string } = {}): Promise<void> {
    await this.db
      .updateTable('reservations')
      .set({ lost: 1 })
      .where((where) => where.and({ runId, ...which }))
      .where('holder', '!=', HELD_BY_BATCH)
      .execute();
  }

  /** For a reply that belongs to no episode, such as a preflight's. */
  async charge(charge: Charge): Promise<void> {
    await this.db.transaction().execute((transaction) => applyCharges(transaction, [charge]));
  }
}
