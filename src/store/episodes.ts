import { type Selectable, sql } from 'kysely';
import type { Reply } from '../models/types.ts';
import type { Shard } from '../runs/types.ts';
import { Batcher } from './batcher.ts';
import { applyCharges, type Charge } from './ledger.ts';
import { inChunks, Repository, ROWS_PER_INSERT } from './repository.ts';
import type { Database, EpisodeKey, Tables } from './tables.ts';

export type StoredReply = Selectable<Tables['replies']>;
export type Score = Tables['scores'];

export function inShard(runId: string, { benchmark, firstTask, taskCount }: Shard): ReturnType<typeof sql<boolean>> {
  return sql<boolean>`run_id = ${runId} and benchmark = ${benchmark} and task >= ${firstTask} and task < ${firstTask + taskCount}`;
}

/** A reply as it arrived, with what it cost. */
export interface Received {
  reply: Reply;
  charge: Charge;
  latencyMs: number;
  receivedAt: number;
}

interface Saving {
  row: StoredReply;
  charge: Charge;
}

export class Episodes extends Repository {
  private readonly batcher = new Batcher<Saving>(ROWS_PER_INSERT, (batch) => this.commit(batch));

  /** The first write of a key wins. A second reply was paid for all the same, so it is still charged. */
  saveReply(key: EpisodeKey, { reply, charge, latencyMs, receivedAt }: Received): Promise<void> {
    const { usage, served, ...text } = reply;
    const row = {
      ...key,
      ...text,
      turn: 0,
      promptTokens: usage.promptTokens,
      completionTokens: usage.completionTokens,
      costUsd: charge.costUsd,
      latencyMs,
      servedModel: served.model,
      provider: served.provider,
      fingerprint: served.fingerprint,
      savedAt: receivedAt,
    };
    return this.batcher.add({ row, charge });
  }

  private commit(batch: Saving[]): Promise<void> {
    return this.db.transaction().execute(async (transaction) => {
      for (const savings of Map.groupBy(batch, ({ row }) => row.runId).values()) {
        const insert = transaction
          .insertInto('replies')
          .values(savings.map(({ row }) => row))
          .onConflict((conflict) => conflict.doNothing());
        const inserted = await insert.returning(['benchmark', 'task', 'repeat', 'turn']).execute();
        const unpaid =
          inserted.length === savings.length ? savings : await withoutResent(transaction, savings, inserted);
        await applyCharges(
          transaction,
          unpaid.map(({ charge }) => charge),
          inserted.length,
        );
      }
    });
  }

  finished(runId: string, shard: Shard): Promise<Pick<EpisodeKey, 'task' | 'repeat'>[]> {
    return this.db.selectFrom('replies').select(['task', 'repeat']).where(inShard(runId, shard)).execute();
  }

  /** A page of the shard's replies that have no score yet. */
  unscored(
    runId: string,
    revision: number,
    shard: Shard,
    most: number,
  ): Promise<Pick<StoredReply, keyof EpisodeKey | 'outcome' | 'content' | 'reasoning'>[]> {
    return this.db
      .selectFrom('replies')
      .select(['runId', 'benchmark', 'task', 'repeat', 'outcome', 'content', 'reasoning'])
      .where(inShard(runId, shard))
      .where(
        sql<boolean>`not exists (select 1 from scores s where (s.run_id, s.benchmark, s.revision, s.scorer, s.task, s.repeat) =
          (replies.run_id, replies.benchmark, ${revision}, 'rule', replies.task, replies.repeat))`,
      )
      .limit(most)
      .execute();
  }

  async saveScores(scores: Score[]): Promise<void> {
    await this.db.transaction().execute(async (transaction) => {
      for (const chunk of inChunks(scores)) {
        await transaction
          .insertInto('scores')
          .values(chunk)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }
    });
  }

  async removeScores(runId: string, revision: number): Promise<void> {
    await this.db
      .deleteFrom('scores')
      .where((where) => where.and({ runId, revision }))
      .execute();
  }

  async changedVerdicts(runId: string, from: number, to: number): Promise<number> {
    const { rows } = await sql<{ changed: number }>`
      select count(*) as changed from scores a join scores b using (run_id, benchmark, scorer, task, repeat)
      where run_id = ${runId} and scorer = 'rule' and a.revision = ${from} and b.revision = ${to} and a.correct <> b.correct
    `.execute(this.db);
    return rows[0]!.changed;
  }

  async content(key: EpisodeKey): Promise<string> {
    const last = this.db
      .selectFrom('replies')
      .select('content')
      .where((where) => where.and(key))
      .orderBy('turn', 'desc');
    return (await last.executeTakeFirstOrThrow()).content;
  }

  async saveFailures(failures: Tables['failures'][]): Promise<void> {
    for (const chunk of inChunks(failures)) {
      await this.db
        .insertInto('failures')
        .values(chunk)
        .onConflict((conflict) =>
          conflict
            .columns(['runId', 'benchmark', 'task', 'repeat'])
            .doUpdateSet((update) => ({ message: update.ref('excluded.message') })),
        )
        .execute();
    }
  }
}

type TurnKey = Pick<StoredReply, 'benchmark' | 'task' | 'repeat' | 'turn'>;

/** A commit whose answer was lost with the connection is sent again, and must not be charged again. */
async function withoutResent(db: Database, savings: Saving[], inserted: TurnKey[]): Promise<Saving[]> {
  const nameOf = ({ benchmark, task, repeat, turn }: TurnKey): string => [benchmark, task, repeat, turn].join();
  const isNew = new Set(inserted.map(nameOf));
  const unpaid: Saving[] = [];
  for (const saving of savings) {
    const { runId, benchmark, task, repeat, turn, savedAt, latencyMs } = saving.row;
    const sameReply = db
      .selectFrom('replies')
      .select('turn')
      .where((where) => where.and({ runId, benchmark, task, repeat, turn, savedAt, latencyMs }));
    if (isNew.has(nameOf(saving.row)) || !(await sameReply.executeTakeFirst())) unpaid.push(saving);
  }
  return unpaid;
}
