// A scripted run of a harness, whose two episodes have between them all that a transcript can hold.
import { hash } from 'node:crypto';
import type { Turn } from '../../src/core/types/turn.ts';
import { openStore } from '../../src/store/store.ts';
import { storeRun } from './stored-run.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

const callOf = (name: string, code: string) => ({
  code,
  native: { id: name, type: 'function' as const, function: { name, arguments: code } },
});

const TURNS: Partial<Turn>[] = [
  { speaker: 'user', text: 'Hello, I would like my money back.' },
  {
    given: [{ role: 'system', content: 'Look the order up first.' }],
    reasoning: 'The policy wants the order checked.',
    text: 'One moment.',
    calls: [callOf('find_order', '{"id": 7}'), callOf('shell', 'sleep 999')],
    results: [
      { status: 'ok', limit: null, output: '{"total": "$40"}' },
      { status: 'error', limit: null, output: '\x1b[31mKilled' },
    ],
  },
  { text: 'You get $40 back, less $5 for the post.' },
];

export async function storeAgentRun(home: string, runId: string) {
  const image = { hash: hash('sha256', PIXEL), mediaType: 'image/png', width: 1, height: 1 } as const;
  const refund = { id: 'refund/7', question: 'You want a refund of order 7.', answer: '35', system: 'Be fair.' };
  const tools = [{ type: 'function' as const, function: { name: 'zoom' } }];
  const picture = { id: 'picture', question: 'What colour is this?', answer: 'red', images: [image], tools };
  await storeRun(
    home,
    runId,
    [
      {
        name: 'support',
        tasks: [{ ...refund, assertions: ['It names the fee.'] }],
        user: { instructions: '{question}', maxTurns: 5 },
        reply: () => ({
          content: TURNS[2]!.text,
          rule: { kind: 0, value: 0, reason: 'the state is as expected' },
          judge: 0,
        }),
      },
      {
        name: 'pictures',
        tasks: [picture],
        template: '{question} Answer in a word.',
        shots: [
          { role: 'user', content: 'What colour is snow?' },
          { role: 'assistant', content: 'White' },
        ],
        hasImages: true,
        otherScorers: [{ scorer: 'contains' }],
        reply: () => ({ content: 'Crimson', rule: { kind: 2, value: 0, reason: 'score.py raised KeyError' } }),
      },
    ],
    {
      agent: 'harness',
      user: { model: 'customer', endpoint: null },
      judge: { model: 'arbiter', endpoint: null, scope: 'undecided' },
    },
  );
  const store = await openStore({ AGENT0_HOME: home });
  await store.images.save([{ ...image, data: PIXEL }]);
  const used = { promptTokens: 1200, completionTokens: 34, costUsd: 0, latencyMs: 1, savedAt: 1 };
  const usage = { ...used, cachedTokens: 0, estimated: false };
  const key = { runId, benchmark: 'support', task: 0, repeat: 0 };
  for (const [turn, said] of TURNS.entries()) {
    const whole = { text: '', reasoning: null, reasoningField: null, calls: [], results: [], ...said };
    await store.episodes.save({
      turn: { ...key, ...used, ...whole, turn },
      charge: { runId, usage, costUsd: 0, reservation: undefined },
    });
  }
  const other = {
    scorer: 'other:contains',
    kind: 1,
    value: 0,
    extracted: 'Crimson',
    reason: 'it lacks "red"',
  } as const;
  await store.episodes.saveScores([
    { ...key, ...other, benchmark: 'pictures', revision: 0, grader: '1', outcome: 'answered', completionTokens: 10 },
  ]);
  await store.close();
}
