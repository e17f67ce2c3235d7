import { sql } from 'kysely';
import type { Score } from './episodes.ts';
import { Repository } from './repository.ts';
import type { Run } from './runs.ts';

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

/** Reads what runs have produced. */
export class Results extends Repository {
  async tally({ id: runId, revision }: Run, benchmark: string): Promise<BenchmarkTally> {
    const scores = this.db
      .selectFrom('scores')
      .where((where) => where.and({ runId, benchmark, revision, scorer: 'rule' }));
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
