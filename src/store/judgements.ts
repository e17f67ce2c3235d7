import { sql } from 'kysely';
import type { Shard } from '../core/types/run.ts';
import { applyCharges, type Charge, countChange } from './ledger.ts';
import { inRange, Repository, selectRows } from './repository.ts';
import type { Run } from './runs.ts';
import { isForJudge } from './scores.ts';
import type { EpisodeKey, Tables } from './tables.ts';

export class Judgements extends Repository {
  /** The shard's episodes that are for the judge, and that it has yet to score. */
  missing(run: Run, shard: Shard): Promise<EpisodeKey[]> {
    return this.db
      .selectFrom('scores as s')
      .select(['runId', 'benchmark', 'task', 'repeat'])
      .where(inRange(run.id, shard))
      .where((where) => where.and({ revision: run.revision, scorer: 'rule' }))
      .where(isForJudge(run))
      .where(
        sql<boolean>`not exists (select 1 from judgements j where j.value is not null and
          (j.run_id, j.benchmark, j.task, j.repeat) = (s.run_id, s.benchmark, s.task, s.repeat))`,
      )
      .execute();
  }

  /** The judge's scores so far, which the run's own counters leave out. */
  async count(runId: string): Promise<number> {
    const { count } = await selectRows(this.db, 'judgements', { runId })
      .select((row) => row.fn.count<number>('value').as('count'))
      .executeTakeFirstOrThrow();
    return count;
  }

  /** The first value wins, and replaces the record of a failure. */
  async save(judgement: Tables['judgements'], charge?: Charge): Promise<void> {
    const { value, explanation } = judgement;
    await this.db.transaction().execute(async (transaction) => {
      await transaction
        .insertInto('judgements')
        .values(judgement)
        .onConflict((conflict) =>
          conflict
            .columns(['runId', 'benchmark', 'task', 'repeat'])
            .doUpdateSet({ value, explanation })
            .where('judgements.value', 'is', null),
        )
        .execute();
      await countChange(transaction, judgement.runId);
      if (charge) await applyCharges(transaction, [charge]);
    });
  }
}
