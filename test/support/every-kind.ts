// A scripted run with every kind of sample, and awkward text in every place that a search looks.
import type { RunSettings } from '../../src/core/types/settings.ts';
import type { Turn } from '../../src/core/types/turn.ts';
import { replyRow } from '../../src/engine/rollout/episode-rows.ts';
import { createRun } from '../../src/engine/runs/create.ts';
import { declinedReply } from '../../src/models/read-reply.ts';
import type { StoredScore } from '../../src/store/episodes.ts';
import { KINDS } from '../../src/store/scores.ts';
import type { Store } from '../../src/store/store.ts';

export const TEXTS = [
  '50% off',
  'snake_case',
  'C:\\new',
  'say "it\'s"',
  'École',
  'οδός',
  'ПРИВЕТ',
  'Straße',
  '\u212Aelvin',
  '中文 😀',
  '𐐀',
  'a.*[b]',
  'two\nlines',
];

const TASKS = 23;
const OUTCOMES = ['truncated', 'refused', 'crashed', 'overflow'] as const;
const SCORES = [
  { kind: KINDS.scored, value: 1 },
  { kind: KINDS.scored, value: 0 },
  { kind: KINDS.undecided, value: 0 },
  { kind: KINDS.scored, value: 1 - 2 ** -53 },
  { kind: KINDS.scored, value: 0, extracted: null },
  { kind: KINDS.errored, value: 0, extracted: null },
  { kind: KINDS.unscored, value: 0, extracted: null },
  { kind: KINDS.scored, value: 1 / 3 },
  undefined,
];

/** Each place has one of the texts in one sample of three, and another one than its neighbours. */
const textOf = (number: number, place: number) =>
  (number + place) % 3 === 0 ? `… ${TEXTS[(number + 5 * place) % TEXTS.length]} …` : 'plain';

async function storeEpisode(
  store: Store,
  key: Pick<StoredScore, 'runId' | 'benchmark' | 'task' | 'repeat'>,
  number: number,
  hasTools: boolean,
) {
  if (number % 19 === 18) return;
  if (number % 17 === 16) return store.episodes.saveFailures([{ ...key, message: textOf(number, 2) }]);
  if (number % 5 === 0) await store.episodes.saveFailures([{ ...key, message: 'superseded' }]);

  const outcome = number % 11 === 10 ? OUTCOMES[number % 4]! : 'answered';
  const score = outcome === 'answered' ? SCORES[number % SCORES.length] : SCORES[4];
  const usage = { promptTokens: 3, cachedTokens: 0, completionTokens: number, estimated: false };
  const charge = { runId: key.runId, usage, costUsd: 0, reservation: undefined };
  const texts = { content: textOf(number, 3), reasoning: number % 2 ? textOf(number, 4) : null };
  const detail = outcome === 'answered' ? null : textOf(number, 5);
  const received = { reply: { ...declinedReply('refused', ''), ...texts, outcome, detail, usage }, charge } as const;
  const toolCalls = hasTools ? number % 4 : 0;
  const reply = {
    ...replyRow(key, { ...received, latencyMs: 1, receivedAt: 1 }),
    toolCalls,
    toolErrors: toolCalls >> 1,
  };
  const said: Turn = {
    given: [{ role: 'user', content: textOf(number, 6) }],
    text: textOf(number, 7),
    reasoning: null,
    reasoningField: null,
    calls: [{ code: textOf(number, 8) }],
    results: [{ status: 'ok', limit: null, output: textOf(number, 9) }],
  };
  const turn = {
    ...key,
    ...said,
    turn: 0,
    promptTokens: 3,
    completionTokens: number,
    costUsd: 0,
    latencyMs: 1,
    savedAt: 1,
  };
  await store.episodes.save({ reply, charge, ...(toolCalls > 0 && { turn }) });
  if (!score) return;

  const row = {
    ...key,
    revision: 0,
    grader: '1',
    outcome,
    completionTokens: number,
    reason: textOf(number, 10),
  } as const;
  const extracted = textOf(number, 11);
  await store.episodes.saveScores([
    { ...row, extracted, scorer: 'rule', ...score },
    { ...row, extracted, scorer: key.benchmark === 'one' ? 'standard' : 'official', ...SCORES[number % 2]! },
  ]);
  if (number % 7 < 5)
    await store.judgements.save({ ...key, value: [1, 0, null, 0.5, 1][number % 7]!, explanation: '' });
}

/** Two benchmarks, of which the first has three repeats. By default it has a tool, and a judge of all wrong answers. */
export async function storeEveryKind(store: Store, overrides: object = {}) {
  const tasks = Array.from({ length: TASKS }, (_, rank) => ({
    id: `id "${rank}"`,
    question: textOf(rank, 0),
    answer: textOf(rank, 1),
    subject: ['s10', 's2', undefined][rank % 3],
    ...(rank % 2 && { level: 'hard' }),
    ...(rank % 4 === 3 && { assertions: ['It is polite.'] }),
    rank,
    position: rank,
  }));
  // As after an import that was interrupted and repeated.
  for (const batch of [tasks.slice(0, 5), tasks.slice(0, 9), tasks.slice(9)])
    await store.datasets.addTasks('data', batch);
  const shared = {
    dataset: 'data',
    tasks: TASKS,
    totalTasks: TASKS,
    scorer: 'exact',
    metric: 'accuracy',
    rubric: null,
    caveats: [],
  };
  const settings = {
    model: 'scripted',
    agent: 'tool',
    protocol: 'standard',
    judge: { model: 'judge', scope: 'wrong' },
    averages: {},
    benchmarks: [
      { ...shared, name: 'one', repeats: 3 },
      { ...shared, name: 'two', repeats: 1 },
    ],
    ...overrides,
  } as unknown as RunSettings;
  const limits = {
    concurrency: 1,
    budgetUsd: null,
    price: null,
    judgePrice: null,
    baseline: null,
    deadlineAt: null,
    retryForMs: 0,
  };
  await createRun(store, { id: 'run', settings, limits, schedule: null });

  let number = 0;
  for (const { name: benchmark, repeats } of settings.benchmarks)
    for (let place = 0; place < TASKS * repeats; place++) {
      const key = { runId: 'run', benchmark, task: Math.floor(place / repeats), repeat: place % repeats };
      await storeEpisode(store, key, number++, settings.agent !== 'direct');
    }
  return store.runs.get('run');
}
