import { sql } from 'kysely';
import type { Database } from '../tables.ts';

/** Lets a run be summed up without reading its replies. The indexes hold no row of a plain reply, so saving one costs no more. */
export async function prepareTotals(db: Database): Promise<void> {
  const statements = [
    sql`alter table runs add column changes bigint not null default 0`,
    sql`alter table scores add column completion_tokens integer not null default 0`,
    sql`update scores set completion_tokens = coalesce((select r.completion_tokens from replies r where
      (r.run_id, r.benchmark, r.task, r.repeat) = (scores.run_id, scores.benchmark, scores.task, scores.repeat)), 0)`,
    sql`create index replies_with_tools on replies (run_id, benchmark, task, repeat, tool_calls, tool_errors, out_of_calls)
      where tool_calls + tool_errors + out_of_calls > 0`,
    sql`create index replies_without_model
      on replies (run_id, benchmark, task, repeat, prompt_tokens, completion_tokens, replies_ignored)
      where replies_ignored = 1 or prompt_tokens + completion_tokens = 0`,
  ];
  for (const statement of statements) await statement.execute(db);
}
