import { DatabaseSync } from 'node:sqlite';
import { expect, it, onTestFinished, vi } from 'vitest';
import { storeEveryKind } from '../../test/support/every-kind.ts';
import { scratch } from '../../test/support/scratch.ts';
import { sumOf } from '../stats/sums.ts';

it('adds up scores that take several queries, with tasks and repeats missing', async () => {
  const { folder, store: open } = scratch();
  const store = await open();
  const [tasks, repeats] = [3500, 3];
  const stored = await storeEveryKind(store);
  const run = {
    ...stored,
    settings: { ...stored.settings, judge: null, benchmarks: [{ name: 'large', tasks, repeats }] },
  };
  // Every seventh place is missing. Of the others, each whose number is even is right.
  new DatabaseSync(`${folder}/store.db`).exec(`
    with recursive places(n) as (select 0 union all select n + 1 from places where n < ${tasks * repeats - 1})
    insert into scores (run_id, benchmark, task, repeat, revision, scorer, grader, outcome, kind, value, reason, completion_tokens)
    select 'run', 'large', n / 3, n % 3, 0, 'rule', '1', 'answered', 1, 1 - n % 2, '', n from places where n % 7 > 0`);
  const places = Array.from({ length: tasks * repeats }, (_, place) => place).filter((place) => place % 7 > 0);
  const figures = [...Map.groupBy(places, (place) => Math.floor(place / repeats)).values()].map(
    (own) => `${own.filter((place) => place % 2 === 0).length} of ${own.length}`,
  );

  const tally = await store.results.tally(run, 'large');
  expect(new Map(tally.map((row) => [`${row.correct} of ${row.samples}`, row.tasks]))).toEqual(
    new Map([...Map.groupBy(figures, (each) => each)].map(([each, { length }]) => [each, length])),
  );
  expect(sumOf(tally, ({ noAnswer }) => noAnswer)).toBe(places.length);
  const right = (await store.results.replyLengths(run, 'large')).filter(({ value }) => value === 1);
  expect(right.map(({ completionTokens }) => completionTokens)).toEqual(places.filter((place) => place % 2 === 0));
});

it('counts the use of tools, and answers given without the model, from indexes that hold no plain reply', async () => {
  const { folder, store: open } = scratch();
  const store = await open();
  const run = await storeEveryKind(store);
  const database = new DatabaseSync(`${folder}/store.db`);
  const expected = database
    .prepare(
      `select tool_calls as toolCalls, count(*) as samples, sum(tool_errors) as errors,
    sum(out_of_calls) as outOfCalls from replies where benchmark = 'one' group by 1`,
    )
    .all();

  const prepare = vi.spyOn(DatabaseSync.prototype, 'prepare');
  onTestFinished(() => prepare.mockRestore());
  expect(await store.results.toolUse(run, 'one')).toEqual(expected);
  await store.results.doneWithBlankReplies(run.id, 'one');
  await store.results.rightWithoutModel(run, 'one', { countIgnoredReplies: false });
  const plans = prepare.mock.calls
    .slice()
    .map(([sql]) => database.prepare(`explain query plan ${sql}`).all())
    .flatMap((steps) => steps.map(({ detail }) => String(detail)).filter((detail) => detail.includes(' replies ')));
  expect(plans.length).toBeGreaterThan(3);
  expect(plans.filter((plan) => !/COVERING INDEX|replies_with/.test(plan))).toEqual([]);
});
