import { type RawBuilder, sql } from 'kysely';
import type { Shard } from '../runs/types.ts';
import type { Score, StoredReply } from './episodes.ts';
import { Repository } from './repository.ts';
import type { Run } from './runs.ts';
import type { Tables } from './tables.ts';
import { type Scorer, verdictsOf } from './verdicts.ts';

export type TaskRange = Omit<Shard, 'id'>;

export interface TaskVerdict {
  task: number;
  repeat: number;
  correct: number | null;
  asked: number;
  extracted: string | null;
}

export interface TaskUsage {
  task: number;
  samples: number;
  promptTokens: number;
  completionTokens: number;
  latencyMs: number;
  costUsd: number | null;
}

function ofTasks({ firstTask, taskCount }: TaskRange): RawBuilder<boolean> {
  return sql<boolean>`task >= ${firstTask} and task < ${firstTask + taskCount}`;
}

function within(run: Run, range: TaskRange): RawBuilder<boolean> {
  return sql<boolean>`run_id = ${run.id} and benchmark = ${range.benchmark} and ${ofTasks(range)}`;
}

/** Reads a run's episodes, one range of tasks at a time. */
export class Transcripts extends Repository {
  replies(run: Run, range: TaskRange): Promise<StoredReply[]> {
    return this.db.selectFrom('replies').selectAll().where(within(run, range)).orderBy('turn').execute();
  }

  failures(run: Run, range: TaskRange): Promise<Tables['failures'][]> {
    return this.db.selectFrom('failures').selectAll().where(within(run, range)).execute();
  }

  scores(run: Run, range: TaskRange, scorer: Score['scorer']): Promise<Score[]> {
    return this.db
      .selectFrom('scores')
      .selectAll()
      .where(within(run, range))
      .where((where) => where.and({ revision: run.revision, scorer }))
      .execute();
  }

  judgements(run: Run, range: TaskRange): Promise<Tables['judgements'][]> {
    return this.db.selectFrom('judgements').selectAll().where(within(run, range)).execute();
  }

  verdicts(run: Run, range: TaskRange, scorer: Scorer): Promise<TaskVerdict[]> {
    return this.db
      .selectFrom(verdictsOf(run, range.benchmark, scorer))
      .select(['task', 'repeat', 'correct', 'asked', 'extracted'])
      .where(ofTasks(range))
      .orderBy('task')
      .orderBy('repeat')
      .execute();
  }

  /** Each task's totals. */
  usage(run: Run, range: TaskRange): Promise<TaskUsage[]> {
    const columns = ['promptTokens', 'completionTokens', 'latencyMs', 'costUsd'] as const;
    return this.db
      .selectFrom('replies')
      .select((row) => ['task', row.fn.count<number>('repeat').distinct().as('samples')])
      .select((row) => columns.map((column) => row.fn.sum<number>(column).as(column)))
      .where(within(run, range))
      .groupBy('task')
      .execute();
  }
}
