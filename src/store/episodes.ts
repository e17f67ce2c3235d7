import { type Selectable, sql } from 'kysely';
import type { Reply } from '../core/types/model.ts';
import type { Shard } from '../core/types/run.ts';
import { Batcher } from './batcher.ts';
import { type Charge, addToSaved, countChange } from './ledger.ts';
import {
  deleteRows,
  inChunks,
  inRange,
  insertNew,
  Repository,
  selectRows,
  type TaskRange,
  updateRows,
} from './repository.ts';
import { saveReplies, type Saving } from './save-replies.ts';
import { KINDS } from './scores.ts';
import type { Database, EpisodeKey, Tables } from './tables.ts';

export type StoredReply = Selectable<Tables['replies']>;
export type StoredScore = Tables['scores'];

/** A reply as it arrived, with what it cost. */
export interface Received {
  reply: Reply;
  charge: Charge;
  latencyMs: number;
  receivedAt: number;
}

const SCORED_COLUMNS = [
  'task',
  'repeat',
  'outcome',
  'completionTokens',
  'content',
  'reasoning',
  'verification',
  'functionCalls',
] as const;

export class Episodes extends Repository {
  private readonly batcher = new Batcher<Saving>((batch) =>
    this.db.transaction().execute(async (transaction) => {
      for (const savings of Map.groupBy(batch, ({ charge }) => charge.runId).values())
        await saveReplies(transaction, savings);
    }),
  );

  save(saving: Saving): Promise<void> {
    return this.batcher.add(saving);
  }

  finished(runId: string, shard: Shard): Promise<Pick<EpisodeKey, 'task' | 'repeat'>[]> {
    return this.db.selectFrom('replies').select(['task', 'repeat']).where(inRange(runId, shard)).execute();
  }

  /** Each task's first repeat, where it has finished. */
  firstRepeats(runId: string, range: TaskRange): Promise<StoredReply[]> {
    return selectRows(this.db, 'replies', { repeat: 0 }).selectAll().where(inRange(runId, range)).execute();
  }

  /** Deletes the range's episodes so that they run again. Their cost stays in the run's totals. */
  async discard(runId: string, range: TaskRange): Promise<void> {
    await this.db.transaction().execute(async (transaction) => {
      for (const table of ['scores', 'judgements', 'turns', 'drafts', 'workspaces'] as const)
        await transaction.deleteFrom(table).where(inRange(runId, range)).execute();
      await transaction
        .deleteFrom('providerBatchRows')
        .where(inRange(runId, range))
        .where('result', 'is not', null)
        .execute();
      const replies = transaction.deleteFrom('replies').where(inRange(runId, range));
      const { numDeletedRows } = await replies.executeTakeFirstOrThrow();
      await addToSaved(transaction, runId, -Number(numDeletedRows));
      await countChange(transaction, runId);
    });
  }

  /** A page of the replies that have no score yet, in the order of their tasks. */
  awaitingScore(
    runId: string,
    revision: number,
    range: TaskRange,
    most: number,
  ): Promise<Pick<StoredReply, (typeof SCORED_COLUMNS)[number]>[]> {
    return this.db
      .selectFrom('replies')
      .select(SCORED_COLUMNS)
      .where(inRange(runId, range))
      .where(
        sql<boolean>`not exists (select 1 from scores s where (s.run_id, s.benchmark, s.revision, s.scorer, s.task, s.repeat) =
          (replies.run_id, replies.benchmark, ${revision}, 'rule', replies.task, replies.repeat))`,
      )
      .orderBy('task')
      .limit(most)
      .execute();
  }

  /** They are all of one run. */
  async saveScores(scores: StoredScore[]): Promise<void> {
    if (scores.length > 0)
      await this.change(scores[0]!.runId, (transaction) => insertNew(transaction, 'scores', scores));
  }

  /** Makes the samples whose scorer failed await a score again. */
  async removeErroredScores(runId: string, revision: number, range: TaskRange): Promise<void> {
    const errored = { revision, scorer: 'rule', kind: KINDS.errored } as const;
    await this.change(runId, async (transaction) => {
      const scores = transaction
        .deleteFrom('scores')
        .where(inRange(runId, range))
        .where((where) => where.and(errored));
      return Number((await scores.executeTakeFirstOrThrow()).numDeletedRows);
    });
  }

  async removeScores(runId: string, revision: number): Promise<void> {
    await this.change(runId, (transaction) => deleteRows(transaction, 'scores', { runId, revision }));
  }

  async content(key: EpisodeKey): Promise<string> {
    const reply = selectRows(this.db, 'replies', key).select('content');
    return (await reply.executeTakeFirstOrThrow()).content;
  }

  /** The answered episodes that a test has scored. */
  tested(runId: string, benchmark: string): Promise<EpisodeKey[]> {
    return selectRows(this.db, 'replies', { runId, benchmark, outcome: 'answered' })
      .select(['runId', 'benchmark', 'task', 'repeat'])
      .where('verification', 'is not', null)
      .execute();
  }

  async setVerifications(verified: { key: EpisodeKey; verification: string }[]): Promise<void> {
    for (const chunk of inChunks(verified)) {
      await this.db.transaction().execute(async (transaction) => {
        for (const { key, verification } of chunk) await updateRows(transaction, 'replies', key, { verification });
      });
    }
  }

  /** They are all of one run. */
  async saveFailures(failures: Tables['failures'][]): Promise<void> {
    for (const chunk of inChunks(failures)) {
      await this.change(chunk[0]!.runId, (transaction) =>
        transaction
          .insertInto('failures')
          .values(chunk)
          .onConflict((conflict) =>
            conflict
              .columns(['runId', 'benchmark', 'task', 'repeat'])
              .doUpdateSet((update) => ({ message: update.ref('excluded.message') })),
          )
          .execute(),
      );
    }
  }

  /** Counts the write as a change of the run, unless it says that it touched 0 rows. */
  private async change(runId: string, write: (transaction: Database) => Promise<unknown>): Promise<void> {
    await this.db.transaction().execute(async (transaction) => {
      if ((await write(transaction)) !== 0) await countChange(transaction, runId);
    });
  }
}
