import { readFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { scratch } from '../../../test/support/scratch.ts';
import { findSample } from '../../engine/results/sample-list.ts';
import { readSamples } from '../../engine/results/samples.ts';
import { resultsOf } from '../../engine/results/scores.ts';
import { sumOf } from '../../stats/sums.ts';

const RECORDED = new URL('../../../test/fixtures/format-1/store.db.gz', import.meta.url);

/** Format 1's run "tool", with this rule, rubric and parent, once it is migrated. */
async function migrated(rule, rubric, parent) {
  const { write, store: open } = scratch();
  const database = new DatabaseSync(write('store.db', gunzipSync(readFileSync(RECORDED))));
  const edit = "settings = json_set(settings, '$.benchmarks[0].rule', ?, '$.benchmarks[0].rubric', ?), parent = ?";
  database.prepare(`update runs set ${edit} where id = 'tool'`).run(rule, rubric, parent);
  database.close();
  const store = await open();
  const run = await store.runs.get('tool');
  const [result] = await resultsOf(store, run);
  return { store, benchmark: run.settings.benchmarks[0], result };
}

it.each(['These tasks have no known answer.', 'An edit has no known answer.'])(
  'makes a child run with the rubric %j unscored',
  async (rubric) => {
    const { benchmark, result } = await migrated('rubric', rubric, 'judged');
    expect(benchmark).toMatchObject({ scorer: 'none', rubric: null });
    expect(result).toMatchObject({
      score: null,
      scorer: null,
      judgeOnly: false,
      missing: 0,
      samples: result.tasks * result.repeats,
    });
  },
);

it("keeps a user's rubric, whatever it says", async () => {
  const rubric = 'An edit has no known answer.';
  expect((await migrated('rubric', rubric, null)).benchmark).toMatchObject({ scorer: 'rubric', rubric });
});

it("names the scorer of an environment, and that of a schedule's benchmark", async () => {
  const { store, benchmark } = await migrated('world', null, null);
  expect(benchmark.scorer).toBe('environment');
  expect(benchmark).not.toHaveProperty('rule');
  expect((await store.schedules.find('nightly')).settings.benchmarks[0].scorer).toBe('math');
});

it("gives each score its reply's length, and each data set the outline that finds a task by its id", async () => {
  const { store, benchmark } = await migrated('math', null, null);
  const run = await store.runs.get('tool');
  const samples = await Array.fromAsync(readSamples(store, run));
  const lengths = await store.results.replyLengths(run, benchmark.name);
  const tokens = sumOf(samples, ({ completionTokens }) => completionTokens!);
  expect(tokens).toBeGreaterThan(0);
  expect(sumOf(lengths, (row) => row.samples * row.completionTokens)).toBe(tokens);
  for (const sample of samples) expect((await findSample(store, run, sample))?.sample).toEqual(sample);
});
