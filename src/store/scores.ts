import { type AliasedRawBuilder, type RawBuilder, sql, type SelectQueryBuilder } from 'kysely';
import { excerpt } from '../core/errors.ts';
import type { Score, ScoreState } from '../core/types/score.ts';
import type { Run } from './runs.ts';
import type { Database, Tables } from './tables.ts';

/** Stored as numbers, to keep the rows small. The kinds up to `scored` count towards a run's score. */
export const KINDS = { undecided: 0, scored: 1, errored: 2, unscored: 3 } satisfies Record<Score['kind'], number>;

const LONGEST_TEXT = 2000;

/** Whose scores to read: those of the benchmark's own scorer (`rule`), a second opinion, or the judge. */
export type ScoreSource = Tables['scores']['scorer'] | 'judge';

export interface SampleScore extends Pick<Tables['scores'], 'task' | 'repeat' | 'outcome' | 'extracted' | 'reason'> {
  state: ScoreState;
  /** Null where the sample does not count towards the score. */
  value: number | null;
}

export function scoreColumns(score: Score): Pick<Tables['scores'], 'kind' | 'value' | 'extracted' | 'reason'> {
  return {
    kind: KINDS[score.kind],
    value: score.kind === 'scored' ? score.value : 0,
    extracted: 'answer' in score ? score.answer && excerpt(score.answer, LONGEST_TEXT) : null,
    reason: 'reason' in score ? score.reason : '',
  };
}

/** Whose scores are the run's score, in every view and every decision. */
export function decidingSource({ settings }: Pick<Run, 'settings'>): 'rule' | 'judge' {
  return settings.judge ? 'judge' : 'rule';
}

/** A condition on the table `scores`, named `s`. An answer with partial credit is never for the judge. */
export function isForJudge({ settings }: Run): RawBuilder<boolean> {
  const lastKind = sql.lit(settings.judge?.scope === 'wrong' ? KINDS.scored : KINDS.undecided);
  return sql<boolean>`(s.outcome = 'answered' and s.value = 0 and s.kind <= ${lastKind})`;
}

/** A condition on the table `failures`. A failure no longer counts once its episode has a reply. */
export const HAS_NO_REPLY = sql<boolean>`not exists (select 1 from replies r where (r.run_id, r.benchmark, r.task, r.repeat) =
  (failures.run_id, failures.benchmark, failures.task, failures.repeat))`;

const OWN_STATE = sql`case s.kind ${sql.join(
  Object.entries(KINDS).map(([name, kind]) => sql`when ${sql.lit(kind)} then ${sql.lit(name)}`),
  sql` `,
)} end`;

const OWN_VALUE = sql`case when s.kind <= ${sql.lit(KINDS.scored)} then s.value end`;

function ofJudgement(column: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`(select ${column} from judgements j
    where (j.run_id, j.benchmark, j.task, j.repeat) = (s.run_id, s.benchmark, s.task, s.repeat))`;
}

function stateAndValue(run: Run, benchmark: string, source: ScoreSource): RawBuilder<unknown> {
  if (source === 'judge') {
    const state = ofJudgement(sql`case when j.value is null then 'judge-errored' else 'judged' end`);
    return sql`case when ${isForJudge(run)} then coalesce(${state}, 'judge-waiting') else ${OWN_STATE} end as state,
      case when ${isForJudge(run)} then ${ofJudgement(sql`j.value`)} else ${OWN_VALUE} end as value`;
  }
  // Only a judge can apply a rubric.
  const hasRubric =
    source === 'rule' && run.settings.benchmarks.some(({ name, rubric }) => name === benchmark && rubric);
  return hasRubric
    ? sql`cast('unscored' as text) as state, cast(null as integer) as value`
    : sql`${OWN_STATE} as state, ${OWN_VALUE} as value`;
}

/** A table with a row for each sample that has been scored. With `judge`, the samples not for it keep their own score. */
export function sampleScores(
  run: Run,
  benchmark: string,
  source: ScoreSource = decidingSource(run),
): AliasedRawBuilder<SampleScore, 'scored'> {
  return sql<SampleScore>`(
    select s.task, s.repeat, s.outcome, s.kind, s.extracted, s.reason, s.completion_tokens as tokens,
      ${stateAndValue(run, benchmark, source)}
    from scores s
    where s.run_id = ${run.id} and s.benchmark = ${benchmark} and s.revision = ${run.revision}
      and s.scorer = ${source === 'judge' ? 'rule' : source}
  )`.as('scored');
}

export function scoresWithReplies(
  db: Database,
  run: Run,
  benchmark: string,
): SelectQueryBuilder<Tables & { scored: SampleScore }, 'scored' | 'replies', object> {
  return db
    .selectFrom(sampleScores(run, benchmark))
    .innerJoin('replies', (join) =>
      join.onRef('replies.task', '=', 'scored.task').onRef('replies.repeat', '=', 'scored.repeat'),
    )
    .where('runId', '=', run.id)
    .where('benchmark', '=', benchmark);
}
