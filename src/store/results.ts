import { sql } from 'kysely';
import type { BenchmarkSettings } from '../core/types/settings.ts';
import type { Task } from '../core/types/task.ts';
import { sumOf } from '../stats/sums.ts';
import { Repository, selectRows } from './repository.ts';
import type { RunCache } from './run-cache.ts';
import type { Run } from './runs.ts';
import { bytesOfGroups, type Grouping, groupOf, readGroups, type SampleGroups } from './sample-groups.ts';
import { decidingSource, HAS_NO_REPLY, sampleScores, type ScoreSource } from './scores.ts';
import type { Database, Tables } from './tables.ts';
import {
  type CountedTally,
  countDisagreements,
  type LabelledTally,
  type LengthCount,
  type ScoreGroup,
  type ScoreGroups,
  tallyLengths,
  tallyWithCounts,
  tallyWithLabels,
} from './tallies.ts';
import { type TaskLabels, TaskOutlines } from './task-outlines.ts';

export type { LengthCount };

export interface AnswerCount {
  /** Any one of the tasks that have this gold. */
  task: Pick<Task, 'answer' | 'accepted' | 'answerIsReply'>;
  answer: string | null;
  value: number;
  samples: number;
}

export type ToolGroup = Pick<Tables['replies'], 'toolCalls' | 'toolErrors' | 'outOfCalls'>;

export type ToolTally = Record<'toolCalls' | 'samples' | 'errors' | 'outOfCalls', number>;

const BYTES_OF_A_ROW = 200;

// These are the conditions of two partial indexes, which SQLite uses only for the very same expressions.
const USED_TOOLS = sql<boolean>`tool_calls + tool_errors + out_of_calls > 0`;
const WITHOUT_MODEL = sql<boolean>`(replies_ignored = 1 or prompt_tokens + completion_tokens = 0)`;

function repeatsOf({ settings }: Run, benchmark: string): number {
  return settings.benchmarks.find(({ name }) => name === benchmark)!.repeats;
}

/** Totals of what runs have produced. They take a few bytes of memory for each sample, and read no reply's text. */
export class Results extends Repository {
  private readonly cache: RunCache;

  constructor(db: Database, cache: RunCache) {
    super(db);
    this.cache = cache;
  }

  scores(run: Run, benchmark: string, source: ScoreSource = decidingSource(run)): Promise<ScoreGroups> {
    return this.groups<ScoreGroup>(run, `scores/${benchmark}/${source}`, {
      rows: sql`${sampleScores(run, benchmark, source).expression}`,
      repeats: repeatsOf(run, benchmark),
      by: {
        value: sql`value`,
        hasAnswer: sql`cast(extracted is not null as integer)`,
        state: sql`state`,
        outcome: sql`outcome`,
      },
      amount: sql`tokens`,
    });
  }

  /** Only the episodes that used a tool, or wanted to, are in a group. */
  tools(run: Run, benchmark: string): Promise<SampleGroups<ToolGroup>> {
    return this.groups<ToolGroup>(run, `tools/${benchmark}`, {
      rows: sql`(select task, repeat, tool_calls, tool_errors, out_of_calls from replies
        where run_id = ${run.id} and benchmark = ${benchmark} and ${USED_TOOLS})`,
      repeats: repeatsOf(run, benchmark),
      by: { toolCalls: sql`tool_calls`, toolErrors: sql`tool_errors`, outOfCalls: sql`out_of_calls` },
    });
  }

  /** A data set never changes, so this depends on no run. */
  labels({ dataset, tasks }: BenchmarkSettings): Promise<TaskLabels> {
    return this.cache.get(
      [],
      `labels/${dataset}/${tasks}`,
      () => new TaskOutlines(this.db).labels(dataset, tasks),
      ({ labels, labelAt }) => labels.length * BYTES_OF_A_ROW + labelAt.byteLength,
    );
  }

  tally(run: Run, benchmark: string, source: ScoreSource = decidingSource(run)): Promise<CountedTally[]> {
    return this.rows(run, `tally/${benchmark}/${source}`, async () =>
      tallyWithCounts(await this.scores(run, benchmark, source)),
    );
  }

  async tallyByLabels(run: Run, benchmark: BenchmarkSettings, source?: ScoreSource): Promise<LabelledTally[]> {
    return tallyWithLabels(await this.scores(run, benchmark.name, source), await this.labels(benchmark));
  }

  /** How many samples had each gold, answer and value. An answer that is not among `known` is null. */
  async answersByGold(
    run: Run,
    { name, dataset }: BenchmarkSettings,
    source: ScoreSource,
    known: string[],
  ): Promise<AnswerCount[]> {
    const samples = this.db
      .selectFrom(sampleScores(run, name, source))
      .innerJoin('tasks', (join) => join.on('dataset', '=', dataset).onRef('rank', '=', 'task'))
      .select(['answer as gold', 'metadata', 'value'])
      .select(sql<string | null>`case when extracted in (${sql.join(known)}) then extracted end`.as('answer'))
      .where('value', 'is not', null);
    const counts = this.db
      .selectFrom(samples.as('each'))
      .select((row) => [
        'gold',
        'answer',
        'value',
        row.fn.max('metadata').as('metadata'),
        row.fn.countAll<number>().as('samples'),
      ])
      .groupBy(['gold', 'answer', 'value']);
    const rows = await this.rows(run, JSON.stringify(['answers', name, source, known]), () => counts.execute());
    return rows.map(({ gold, metadata, value, ...row }) => ({
      ...row,
      value: value!,
      task: { ...(JSON.parse(metadata) as Partial<Task>), answer: gold },
    }));
  }

  /** How many episodes made each number of tool calls. */
  toolUse(run: Run, benchmark: string): Promise<ToolTally[]> {
    return this.rows(run, `tool use/${benchmark}`, async () => {
      const { groups, groupAt } = await this.tools(run, benchmark);
      const sizes = new Uint32Array(groups.length);
      for (const group of groupAt) sizes[group]!++;
      const { replies } = await selectRows(this.db, 'replies', { runId: run.id, benchmark })
        .select((row) => row.fn.countAll<number>().as('replies'))
        .executeTakeFirstOrThrow();
      sizes[0] = Math.max(0, replies - (groupAt.length - (sizes[0] ?? 0)));
      const sized = groups.map((group, index) => ({
        toolCalls: 0,
        toolErrors: 0,
        outOfCalls: 0,
        ...group,
        samples: sizes[index]!,
      }));
      return [...Map.groupBy(sized, ({ toolCalls }) => toolCalls)]
        .map(([toolCalls, own]) => ({
          toolCalls,
          samples: sumOf(own, ({ samples }) => samples),
          errors: sumOf(own, ({ samples, toolErrors }) => samples * toolErrors),
          outOfCalls: sumOf(own, ({ samples, outOfCalls }) => samples * outOfCalls),
        }))
        .filter(({ samples }) => samples > 0)
        .sort((one, other) => one.toolCalls - other.toolCalls);
    });
  }

  /** Episodes whose calls failed and that have had no reply since. */
  async errored(runId: string, benchmark: string): Promise<number> {
    const { errored } = await selectRows(this.db, 'failures', { runId, benchmark })
      .select((row) => row.fn.countAll<number>().as('errored'))
      .where(HAS_NO_REPLY)
      .executeTakeFirstOrThrow();
    return errored;
  }

  /** The samples whose value by the benchmark's own scorer differs from that of a source in a revision of the run. */
  async disagreements(run: Run, benchmark: string, source: ScoreSource, revision = run.revision): Promise<number> {
    const other = await this.scores({ ...run, revision }, benchmark, source);
    return other.groupAt.length === 0 ? 0 : countDisagreements(await this.scores(run, benchmark, 'rule'), other);
  }

  /** The version of the grader that wrote the run's revision of scores. Of several, `1 and 2`. */
  async grader(run: Run): Promise<string | null> {
    return (await this.graders(run)).join(' and ') || null;
  }

  async graders(run: Run): Promise<string[]> {
    const { id: runId, revision, settings } = run;
    const names = settings.benchmarks.map(({ name }) => name);
    const graders = selectRows(this.db, 'scores', { runId, revision, scorer: 'rule' })
      .select('grader')
      .distinct()
      .where('benchmark', 'in', names)
      .orderBy('grader');
    return (await this.rows(run, 'graders', () => graders.execute())).map(({ grader }) => grader);
  }

  /** Over the episodes whose harness does the same with blank replies: its distinct answers, and its tool calls. */
  doneWithBlankReplies(runId: string, benchmark: string): Promise<{ answers: number; toolCalls: number }> {
    return selectRows(this.db, 'replies', { runId, benchmark, repliesIgnored: 1 })
      .where(WITHOUT_MODEL)
      .select((row) => row.fn.count<number>('content').distinct().as('answers'))
      .select(sql<number>`coalesce(sum(tool_calls), 0)`.as('toolCalls'))
      .executeTakeFirstOrThrow();
  }

  /** For each task that has any, the number of its samples with any credit that used no token. */
  async rightWithoutModel(
    run: Run,
    benchmark: string,
    { countIgnoredReplies }: { countIgnoredReplies: boolean },
  ): Promise<{ task: number; samples: number }[]> {
    const unaided = await selectRows(this.db, 'replies', { runId: run.id, benchmark })
      .select(['task', 'repeat'])
      .where(WITHOUT_MODEL)
      .$if(!countIgnoredReplies, (query) => query.where(sql<boolean>`prompt_tokens + completion_tokens = 0`))
      .orderBy('task')
      .execute();
    if (unaided.length === 0) return [];
    const scores = await this.scores(run, benchmark);
    const right = unaided.filter(({ task, repeat }) => groupOf(scores, task * scores.repeats + repeat)?.value);
    return [...Map.groupBy(right, ({ task }) => task)].map(([task, { length: samples }]) => ({ task, samples }));
  }

  replyLengths(run: Run, benchmark: string): Promise<LengthCount[]> {
    return this.rows(run, `lengths/${benchmark}`, async () => tallyLengths(await this.scores(run, benchmark)));
  }

  private groups<Group>(run: Run, key: string, grouping: Grouping<Group>): Promise<SampleGroups<Group>> {
    return this.cache.get([run], key, () => readGroups(this.db, grouping), bytesOfGroups);
  }

  private rows<Row>(run: Run, key: string, compute: () => Promise<Row[]>): Promise<Row[]> {
    return this.cache.get([run], key, compute, ({ length }) => length * BYTES_OF_A_ROW);
  }
}
