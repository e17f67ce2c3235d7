import { type Selectable, sql } from 'kysely';
import type { Reply } from '../models/types.ts';
import type { Shard } from '../runs/types.ts';
import { applyCharge, type Charge } from './ledger.ts';
import { inChunks, Repository } from './repository.ts';
import type { EpisodeKey, Tables } from './tables.ts';

export type StoredReply = Selectable<Tables['replies']>;
export type Score = Tables['scores'];

/** How many tasks had this many scored samples and this many right ones. All that the statistics need. */
export interface TaskTally {
  samples: number;
  correct: number;
  tasks: number;
}

export interface BenchmarkTally {
  byTask: TaskTally[];
  errored: number;
  truncated: number;
  overflowed: number;
  refused: number;
  noAnswer: number;
}

function inShard(runId: string, { benchmark, firstTask, taskCount }: Shard): ReturnType<typeof sql<boolean>> {
  return sql<boolean>`run_id = ${runId} and benchmark = ${benchmark} and task >= ${firstTask} and task < ${firstTask + taskCount}`;
}

export class Episodes extends Repository {
  /** The first write of a key wins. A second reply was paid for all the same, so it is still charged. */
  async saveReply(key: EpisodeKey, reply: Reply, latencyMs: number, charge: Charge): Promise<void> {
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
      savedAt: Date.now(),
    };
    await this.db.transaction().execute(async (transaction) => {
      const { numInsertedOrUpdatedRows } = await transaction
        .insertInto('replies')
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirstOrThrow();
      await applyCharge(transaction, charge, Number(numInsertedOrUpdatedRows));
    });
  }

  finished(runId: string, shard: Shard): Promise<Pick<EpisodeKey, 'task' | 'repeat'>[]> {
    return this.db.selectFrom('replies').select(['task', 'repeat']).where(inShard(runId, shard)).execute();
  }

  /** A page of the shard's replies that have no score yet. */
  unscored(
    runId: string,
    shard: Shard,
    most: number,
  ): Promise<Pick<StoredReply, keyof EpisodeKey | 'outcome' | 'content'>[]> {
    return this.db
      .selectFrom('replies')
      .select(['runId', 'benchmark', 'task', 'repeat', 'outcome', 'content'])
      .where(inShard(runId, shard))
      .where(sql<boolean>`(task, repeat) not in (select task, repeat from scores where ${inShard(runId, shard)})`)
      .limit(most)
      .execute();
  }

  async saveScores(scores: Score[]): Promise<void> {
    for (const chunk of inChunks(scores)) {
      await this.db
        .insertInto('scores')
        .values(chunk)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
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

  async tally(runId: string, benchmark: string): Promise<BenchmarkTally> {
    const scores = this.db.selectFrom('scores').where('runId', '=', runId).where('benchmark', '=', benchmark);
    const perTask = scores
      .select((row) => [row.fn.countAll<number>().as('samples'), row.fn.sum<number>('correct').as('correct')])
      .groupBy('task');
    const byTask = await this.db
      .selectFrom(perTask.as('perTask'))
      .select((row) => ['samples', 'correct', row.fn.countAll<number>().as('tasks')])
      .groupBy(['samples', 'correct'])
      .execute();
    const outcomes = await scores
      .select((row) => [
        'outcome',
        row.fn.countAll<number>().as('all'),
        row.fn.count<number>('extracted').as('extracted'),
      ])
      .groupBy('outcome')
      .execute();
    const { errored } = await this.db
      .selectFrom('failures')
      .select((row) => row.fn.countAll<number>().as('errored'))
      .where('runId', '=', runId)
      .where('benchmark', '=', benchmark)
      .where(
        sql<boolean>`not exists (select 1 from replies r where (r.run_id, r.benchmark, r.task, r.repeat) =
          (failures.run_id, failures.benchmark, failures.task, failures.repeat))`,
      )
      .executeTakeFirstOrThrow();
    const ending = (outcome: Score['outcome']): { all: number; extracted: number } =>
      outcomes.find((row) => row.outcome === outcome) ?? { all: 0, extracted: 0 };
    return {
      byTask,
      errored,
      truncated: ending('truncated').all,
      overflowed: ending('overflow').all,
      refused: ending('refused').all,
      noAnswer: ending('answered').all - ending('answered').extracted,
    };
  }
}
