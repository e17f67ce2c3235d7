import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import { patternOf, textsOfTurn } from '../core/sample-search.ts';
import type { BenchmarkSettings } from '../core/types/settings.ts';
import type { ToolResult, Turn } from '../core/types/turn.ts';
import { inRange, Repository, type TaskRange } from './repository.ts';
import type { Run } from './runs.ts';
import { HAS_NO_REPLY, KINDS, sampleScores } from './scores.ts';
import { holding, isSqlite } from './text-match.ts';

const STEP_MS = 25;
const MOST_TASKS_A_STEP = 5000;

/** PostgreSQL gives each connection one core. This many leave half of the pool to other requests. */
const POSTGRES_CONNECTIONS = 3;

/** With no repeat, it stands for all of the task's samples. */
interface Found {
  task: number;
  repeat?: number;
}

type Finder = (range: TaskRange) => Promise<Found[]>;

/** Ranges that grow or shrink until the work on each takes about `STEP_MS`. Other requests get a turn between them. */
async function* shortSteps(benchmark: string, first: number, end: number): AsyncGenerator<TaskRange> {
  for (let [firstTask, step] = [first, 4]; firstTask < end;) {
    const started = performance.now();
    yield { benchmark, firstTask, taskCount: Math.min(step, end - firstTask) };
    const fitting = Math.ceil((step * STEP_MS) / (performance.now() - started));
    [firstTask, step] = [firstTask + step, Math.min(fitting, 4 * step, MOST_TASKS_A_STEP)];
    await yieldToOthers();
  }
}

/** Finds in the store what `matcherOf` finds in a sample. */
export class Search extends Repository {
  /** Gives 1 at the place of each sample that holds the text, and of each that has yet to come and whose task does. */
  async samples(run: Run, benchmark: BenchmarkSettings, text: string, signal?: AbortSignal): Promise<Uint8Array> {
    const { name, dataset, tasks, repeats } = benchmark;
    const found = new Uint8Array(tasks * repeats);
    const holds = holding(this.db, text);
    const rowsOf = async (query: RawBuilder<Found>): Promise<Found[]> => (await query.execute(this.db)).rows;
    const within = (rank: string, { firstTask, taskCount }: TaskRange): RawBuilder<boolean> =>
      sql`${sql.ref(rank)} >= ${firstTask} and ${sql.ref(rank)} < ${firstTask + taskCount}`;

    // One table at a time, so that SQLite's small cache keeps the pages that are needed again.
    const finders: Finder[] = [
      (range) =>
        rowsOf(sql`select rank as task from tasks
          where dataset = ${dataset} and ${within('rank', range)} and ${holds('id', 'question', 'answer')}`),
      (range) =>
        rowsOf(sql`select task, repeat from replies
          where ${inRange(run.id, range)} and ${holds('content', 'reasoning', 'detail')}`),
      (range) =>
        rowsOf(sql`select task, repeat from failures
          where ${inRange(run.id, range)} and ${HAS_NO_REPLY} and ${holds('message')}`),
      (range) =>
        rowsOf(sql`select task, repeat from ${sampleScores(run, name, 'rule').expression} s
          where ${within('task', range)} and ((value is not null and ${holds('extracted')})
            or (kind = ${sql.lit(KINDS.errored)} and ${holds('reason')}))`),
      this.turnFinder(run, text),
    ];
    async function scan(find: Finder, first: number, end: number): Promise<void> {
      for await (const range of shortSteps(name, first, end)) {
        signal?.throwIfAborted();
        for (const { task, repeat } of await find(range)) {
          if (repeat === undefined) found.fill(1, task * repeats, (task + 1) * repeats);
          else found[task * repeats + repeat] = 1;
        }
      }
    }
    const parts = isSqlite(this.db) ? 1 : POSTGRES_CONNECTIONS;
    const startOf = (part: number): number => Math.floor((tasks * part) / parts);
    for (const find of finders)
      await Promise.all(Array.from({ length: parts }, (_, part) => scan(find, startOf(part), startOf(part + 1))));
    return found;
  }

  /** A turn is stored as JSON, so a match in that may be in a key or an escape, and is checked in the turn itself. */
  private turnFinder(run: Run, text: string): Finder {
    const holds = holding(this.db, JSON.stringify(text).slice(1, -1));
    const pattern = patternOf(text);
    return async (range) => {
      const rows = await this.db
        .selectFrom('turns')
        .select(['task', 'repeat', 'said', 'results'])
        .where(inRange(run.id, range))
        .where(holds('said', 'results'))
        .execute();
      return rows.filter((row) => {
        const turn = JSON.parse(row.said) as Turn;
        const results = JSON.parse(row.results ?? 'null') as ToolResult[] | null;
        const calls = turn.calls.map(({ code }, index) => ({ code, output: results?.[index]?.output }));
        return textsOfTurn({ ...turn, calls }).some((each) => pattern.test(each ?? ''));
      });
    };
  }
}
