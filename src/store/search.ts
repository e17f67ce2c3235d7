import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { sql } from 'kysely';
import { patternOf, textsOfTurn } from '../core/sample-search.ts';
import type { BenchmarkSettings } from '../core/types/settings.ts';
import type { ToolResult, Turn } from '../core/types/turn.ts';
import { inRange, Repository, type TaskRange } from './repository.ts';
import type { Run } from './runs.ts';
import { HAS_NO_REPLY, sampleScores } from './scores.ts';
import type { EpisodeKey } from './tables.ts';
import { holding } from './text-match.ts';

/** Ranges of tasks grow or shrink to take about this long, so that a search keeps no other request waiting. */
const STEP_MS = 20;
const MOST_TASKS_A_STEP = 5000;

type Found = Pick<EpisodeKey, 'task' | 'repeat'>;

/** Finds in the store what `matcherOf` finds in a sample. */
export class Search extends Repository {
  /** Gives 1 at the place of each sample that holds the text, and of each that has yet to come and whose task does. */
  async samples(run: Run, benchmark: BenchmarkSettings, text: string, signal?: AbortSignal): Promise<Uint8Array> {
    const { name, dataset, tasks, repeats } = benchmark;
    const found = new Uint8Array(tasks * repeats);
    const holds = holding(this.db, text);
    const inTurns = this.turnFinder(run, text);

    for (let [firstTask, step] = [0, 1]; firstTask < tasks;) {
      signal?.throwIfAborted();
      const started = performance.now();
      const range = { benchmark: name, firstTask, taskCount: Math.min(step, tasks - firstTask) };
      const end = firstTask + range.taskCount;
      const [ofTasks, ofEpisodes, ofTurns] = await Promise.all([
        sql<{
          rank: number;
        }>`select rank from tasks where dataset = ${dataset} and rank >= ${firstTask} and rank < ${end}
          and ${holds('id', 'question', 'answer')}`.execute(this.db),
        sql<Found>`
          select task, repeat from replies where ${inRange(run.id, range)} and ${holds('content', 'reasoning', 'detail')}
          union all select task, repeat from failures
            where ${inRange(run.id, range)} and ${HAS_NO_REPLY} and ${holds('message')}
          union all select task, repeat from ${sampleScores(run, name, 'rule').expression} s
            where task >= ${firstTask} and task < ${end} and value is not null and ${holds('extracted')}
          union all select task, repeat from ${sampleScores(run, name, 'judge').expression} s
            where task >= ${firstTask} and task < ${end} and state = 'errored' and ${holds('reason')}
        `.execute(this.db),
        inTurns(range),
      ]);
      for (const { rank } of ofTasks.rows) found.fill(1, rank * repeats, (rank + 1) * repeats);
      for (const { task, repeat } of [...ofEpisodes.rows, ...ofTurns]) found[task * repeats + repeat] = 1;

      const fitting = Math.ceil((step * STEP_MS) / (performance.now() - started));
      [firstTask, step] = [end, Math.min(fitting, 2 * step, MOST_TASKS_A_STEP)];
      await yieldToOthers();
    }
    return found;
  }

  /** A turn is stored as JSON, so a match in that may be in a key or an escape, and is checked in the turn itself. */
  private turnFinder(run: Run, text: string): (range: TaskRange) => Promise<Found[]> {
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
