// The viewer's list is worked out in the database. It must agree with the samples that a report and an export read.
import { afterAll, describe, expect, it } from 'vitest';
import { findPostgres, Postgres } from '../../../test/support/postgres.ts';
import { scratch } from '../../../test/support/scratch.ts';
import { storeEveryKind, TEXTS } from '../../../test/support/every-kind.ts';
import { matcherOf } from '../../core/sample-search.ts';
import type { SampleFilter, SampleKey } from '../../core/types/samples.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { scoreShard } from '../rollout/score.ts';
import { causeOf, FILTER_NAMES, kindsOf } from './kinds.ts';
import { rescore } from './rescore.ts';
import { facetsOf, findSample, listSamples, tasksMatching } from './sample-list.ts';
import { readSamples } from './samples.ts';
import { resultsOf } from './scores.ts';

let postgres: Promise<Postgres> | undefined;
afterAll(async () => (await postgres)?.remove());

const nameOf = ({ benchmark, taskId, repeat }: SampleKey) => `${benchmark} ${taskId} ${repeat}`;
const countsOf = (names: string[]) =>
  Object.fromEntries([...Map.groupBy(names, (name) => name)].map(([name, { length }]) => [name, length]));
const all = (store: Store, run: Run) => Array.fromAsync(readSamples(store, run));
const list = (store: Store, run: Run, filter: SampleFilter = {}) =>
  listSamples(store, run, { ...filter, offset: 0, limit: 1000 });

async function expectAgreement(store: Store, runId: string) {
  const run = await store.runs.get(runId);
  const samples = await all(store, run);
  const { rows, total, counts } = await list(store, run);
  expect(rows.map((row) => [nameOf(row), row.kinds])).toEqual(samples.map((each) => [nameOf(each), kindsOf(each)]));
  expect(total).toBe(samples.length);
  expect(counts).toEqual({
    all: samples.length,
    kinds: countsOf(samples.flatMap(kindsOf)),
    causes: countsOf(samples.flatMap((sample) => causeOf(sample) ?? [])),
  });
  for (const result of await resultsOf(store, run)) {
    const counted = samples.filter(({ benchmark, value }) => benchmark === result.benchmark && value !== null);
    expect(result.correct).toBe(counted.filter(({ correct }) => correct).length);
    const lengths = (await store.results.replyLengths(run, result.benchmark)).filter(({ value }) => value !== null);
    expect(sumOf(lengths, (row) => row.samples * row.completionTokens)).toBe(
      sumOf(counted, ({ completionTokens }) => completionTokens!),
    );
  }
  return counts;
}

for (const isPostgres of [false, true]) {
  const options = { skip: isPostgres && !findPostgres(), tags: isPostgres ? ['long'] : [] };
  describe(`a run's samples in ${isPostgres ? 'PostgreSQL' : 'SQLite'}`, options, () => {
    async function open(settings = {}) {
      const { env, store: openScratch } = scratch();
      if (isPostgres)
        Object.assign(env, { AGENT0_DATABASE_URL: await (await (postgres ??= Postgres.create())).newDatabase() });
      const store = await openScratch();
      store.cache.enable();
      return { store, run: await storeEveryKind(store, settings), openScratch };
    }

    it.each([
      ['a plain run', { agent: 'direct', judge: null }],
      ['a judge of undecided answers', { judge: { model: 'judge', scope: 'undecided' } }],
    ])('have the same kinds and causes in the list as in an export, with %s', async (_, settings) => {
      const { store, run } = await open(settings);
      expect((await expectAgreement(store, run.id)).kinds.partial).toBeGreaterThan(0);
    });

    it('are filtered by each kind as `export --only` filters them', async () => {
      const { store, run } = await open();
      expect(Object.keys((await expectAgreement(store, run.id)).kinds).sort()).toEqual(FILTER_NAMES.toSorted());
      for (const kind of FILTER_NAMES) {
        const exported = await Array.fromAsync(readSamples(store, run, kind));
        expect((await list(store, run, { kind })).rows.map(nameOf), kind).toEqual(exported.map(nameOf));
      }
    });

    it('are filtered by cause, labels and id, and paged across benchmarks', async () => {
      const { store, run } = await open();
      const samples = await all(store, run);
      expect(await facetsOf(store, run)).toEqual({
        benchmark: ['one', 'two'],
        subject: ['s2', 's10'],
        level: ['hard'],
      });
      for (const filter of [{ benchmark: 'two' }, { subject: 's10', level: 'hard' }, { taskId: 'id "3"' }]) {
        const wanted = samples.filter((sample) =>
          Object.entries(filter).every(([key, value]) => sample[key] === value),
        );
        const page = await list(store, run, filter);
        expect(page.rows.map(nameOf)).toEqual(wanted.map(nameOf));
        expect(page.counts.all).toBeGreaterThan(0);
      }
      expect((await list(store, run, { taskId: 'id' })).total).toBe(0);

      const wrong = samples.filter((sample) => causeOf(sample) === 'wrong');
      const offset = wrong.findIndex(({ benchmark }) => benchmark === 'two') - 1;
      const page = await listSamples(store, run, { cause: 'wrong', offset, limit: 3 });
      expect(page.rows.map(nameOf)).toEqual(wrong.slice(offset, offset + 3).map(nameOf));
      expect([page.total, page.counts.all]).toEqual([wrong.length, samples.length]);

      for (const sample of [samples[0]!, samples[7]!, samples.at(-1)!])
        expect((await findSample(store, run, sample))?.sample).toEqual(sample);
      expect(await findSample(store, run, { ...samples[0]!, repeat: 9 })).toBeUndefined();
    });

    it("are searched as a report's own script searches them", async () => {
      const { store, run } = await open();
      const samples = await all(store, run);
      const typed = TEXTS.flatMap((text) => [text, text.toUpperCase(), text.toLowerCase()]);
      const traps = ['%', '_', '\\', '"', "'", '.*', '[', 'e', ' 50% ', '5_%', 'nline', 'calls', 'superseded', 'id "1'];
      for (const search of new Set([...typed, ...traps])) {
        const { rows } = await list(store, run, { search });
        expect(rows.map(nameOf), search).toEqual(samples.filter(matcherOf(search)).map(nameOf));
      }
      const total = async (search: string) => (await list(store, run, { search })).total;
      for (const search of ['éCOLE', 'ΟΔΌΣ', 'привет', 'c:\\new', '𐐨'])
        expect(await total(search), search).toBeGreaterThan(0);
      for (const search of ['5_%', 'nline', 'calls', 'superseded', 'plain\0'])
        expect(await total(search), search).toBe(0);
      expect(await tasksMatching(store, run, run.settings.benchmarks[0]!, ' ID "12" ')).toEqual(new Set([12]));
    });

    it('ends a search that is given up, and still answers another caller of the same one', async () => {
      const { store, run } = await open();
      const query = { search: 'école', offset: 0, limit: 1 };
      await list(store, run);
      const [abandoned, wanted] = [listSamples(store, run, query, AbortSignal.abort()), listSamples(store, run, query)];
      await expect(abandoned).rejects.toThrow(/abort/);
      expect((await wanted).total).toBe((await all(store, run)).filter(matcherOf('école')).length);
    });

    it('are never stale, whatever another process writes', async () => {
      const { store, run, openScratch } = await open();
      const worker = await openScratch();
      const range = { benchmark: 'one', firstTask: 0, taskCount: run.settings.benchmarks[0]!.tasks };
      const key = { runId: run.id, benchmark: 'one', task: 0, repeat: 1 };
      const [waiting] = await worker.judgements.missing(run, { ...range, id: '' });
      const replies = await worker.transcripts.replies(run, { ...range, taskCount: 1 });
      const usage = { promptTokens: 0, cachedTokens: 0, completionTokens: 0, estimated: false };
      const charge = { runId: run.id, usage, costUsd: 0, reservation: undefined };
      const writes = [
        () => worker.judgements.save({ ...waiting!, value: 1, explanation: '' }),
        () => worker.episodes.removeErroredScores(run.id, 0, range),
        () => scoreShard(worker, run, range),
        // A retry that leaves as many replies as there were.
        async () => {
          await worker.episodes.discard(run.id, { ...range, taskCount: 1 });
          for (const reply of replies) await worker.episodes.save({ reply: { ...reply, outcome: 'refused' }, charge });
        },
        () => worker.episodes.discard(run.id, { ...range, taskCount: 1 }),
        () => worker.episodes.saveFailures([{ ...key, message: 'down' }]),
        () => worker.episodes.save({ reply: { ...replies[0]!, ...key }, charge }),
        () => rescore(worker, run),
      ];
      let before = await expectAgreement(store, run.id);
      for (const write of writes) {
        await write();
        const after = await expectAgreement(store, run.id);
        expect(after).not.toEqual(before);
        before = after;
      }
    });
  });
}
