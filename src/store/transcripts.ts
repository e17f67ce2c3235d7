import type { StoredReply } from './episodes.ts';
import { inRange, Repository, type TaskRange } from './repository.ts';
import type { Run } from './runs.ts';
import { HAS_NO_REPLY, type SampleScore, sampleScores, type ScoreSource } from './scores.ts';
import type { Tables } from './tables.ts';

const USAGE_COLUMNS = ['promptTokens', 'completionTokens', 'latencyMs', 'costUsd', 'toolCalls'] as const;

export type TaskUsage = Pick<StoredReply, 'task' | (typeof USAGE_COLUMNS)[number]> & { samples: number };

/** Reads a run's episodes, one range of tasks at a time. */
export class Transcripts extends Repository {
  replies(run: Run, range: TaskRange): Promise<StoredReply[]> {
    return this.db.selectFrom('replies').selectAll().where(inRange(run.id, range)).execute();
  }

  /** As much of each reply as says which kind of sample it is. */
  outcomes(run: Run, range: TaskRange): Promise<Pick<StoredReply, 'task' | 'repeat' | 'outcome'>[]> {
    return this.db.selectFrom('replies').select(['task', 'repeat', 'outcome']).where(inRange(run.id, range)).execute();
  }

  /** The episodes whose calls failed and that have had no reply since. */
  errored(run: Run, range: TaskRange): Promise<Pick<StoredReply, 'task' | 'repeat'>[]> {
    return this.db
      .selectFrom('failures')
      .select(['task', 'repeat'])
      .where(inRange(run.id, range))
      .where(HAS_NO_REPLY)
      .execute();
  }

  failures(run: Run, range: TaskRange): Promise<Tables['failures'][]> {
    return this.db.selectFrom('failures').selectAll().where(inRange(run.id, range)).execute();
  }

  judgements(run: Run, range: TaskRange): Promise<Tables['judgements'][]> {
    return this.db.selectFrom('judgements').selectAll().where(inRange(run.id, range)).execute();
  }

  scores(run: Run, range: TaskRange, source?: ScoreSource): Promise<SampleScore[]> {
    return this.db
      .selectFrom(sampleScores(run, range.benchmark, source))
      .selectAll()
      .where('task', '>=', range.firstTask)
      .where('task', '<', range.firstTask + range.taskCount)
      .orderBy('task')
      .orderBy('repeat')
      .execute();
  }

  /** The samples that count towards the run's score. There are many, so they skip Kysely's renaming of columns. */
  answers(run: Run, range: TaskRange): Promise<{ task: number; answer: string | null; value: number }[]> {
    return this.db
      .withoutPlugins()
      .selectFrom(sampleScores(run, range.benchmark))
      .select(['task', 'extracted as answer', 'value'])
      .where('task', '>=', range.firstTask)
      .where('task', '<', range.firstTask + range.taskCount)
      .where('value', 'is not', null)
      .$narrowType<{ value: number }>()
      .orderBy('task')
      .orderBy('repeat')
      .execute();
  }

  /** Each task's totals. */
  usage(run: Run, range: TaskRange): Promise<TaskUsage[]> {
    return this.db
      .selectFrom('replies')
      .select((row) => ['task', row.fn.count<number>('repeat').distinct().as('samples')])
      .select((row) => USAGE_COLUMNS.map((column) => row.fn.sum<number>(column).as(column)))
      .where(inRange(run.id, range))
      .groupBy('task')
      .execute();
  }
}
