import { type AliasedRawBuilder, type RawBuilder, sql } from 'kysely';
import type { BenchmarkSettings } from '../runs/settings-types.ts';
import type { Run } from './runs.ts';
import type { Tables } from './tables.ts';

/** Whose verdicts to read: the run's own rule, the standard grader beside another protocol, or the judge. */
export type Scorer = Tables['scores']['scorer'] | 'judge';

interface Verdict extends Pick<Tables['scores'], 'task' | 'repeat' | 'outcome' | 'extracted'> {
  /** Null where the judge failed or has yet to answer. */
  correct: number | null;
  asked: number;
}

export function headlineScorer({ rubric }: BenchmarkSettings): Scorer {
  return rubric ? 'judge' : 'rule';
}

function meantForJudge({ settings }: Run): RawBuilder<boolean> {
  const wrong = sql<boolean>`s.outcome = 'answered' and s.correct = 0`;
  return settings.judge?.scope === 'wrong' ? wrong : sql<boolean>`${wrong} and s.decided = 0`;
}

/** One row for each scored episode, as a table named `verdicts`. The judge's view keeps the rule's other verdicts. */
export function verdictsOf(run: Run, benchmark: string, scorer: Scorer): AliasedRawBuilder<Verdict, 'verdicts'> {
  const asked = scorer === 'judge' ? meantForJudge(run) : sql<boolean>`1 = 0`;
  return sql<Verdict>`(
    select s.task, s.repeat, s.outcome, s.extracted,
      case when ${asked} then 1 else 0 end as asked,
      case when ${asked} then (
        select j.correct from judgements j
        where (j.run_id, j.benchmark, j.task, j.repeat) = (s.run_id, s.benchmark, s.task, s.repeat)
      ) else s.correct end as correct
    from scores s
    where s.run_id = ${run.id} and s.benchmark = ${benchmark} and s.revision = ${run.revision}
      and s.scorer = ${scorer === 'judge' ? 'rule' : scorer}
  )`.as('verdicts');
}
