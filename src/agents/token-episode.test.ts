import { expect, it } from 'vitest';
import type { Message, Reply } from '../core/types/model.ts';
import type { BenchmarkSettings, RunSettings } from '../core/types/settings.ts';
import type { Task } from '../core/types/task.ts';
import type { Turn } from '../core/types/turn.ts';
import { policyRows } from '../jobs/train/rows.ts';
import type { Received } from '../store/episodes.ts';
import { SimulatedUser } from './conversation/simulated-user.ts';
import { playInTokens } from './token-episode.ts';
import { messagesInTokens } from './token-prompt.ts';
import { tokenAgent } from './tokens.ts';

const block = (code: string) => `\`\`\`python\n${code}\n\`\`\`\n\`\`\`output`;
const TOOLS = [{ type: 'function' as const, function: { name: 'restock', description: 'Adds.', parameters: {} } }];
const TASK = { id: 'a', question: 'Fill the shop', answer: '' };
const PLAIN = { template: '{question}', stop: [], sampling: {} } as unknown as BenchmarkSettings;

/** A character is a token. */
const encode = (text: string) => Array.from(text, (character) => character.codePointAt(0)!);
const received = (content: string) => {
  const ids = encode(content);
  return { reply: { content, outcome: 'answered', tokens: { ids, logprobs: ids.map(() => -1) } } as Reply } as Received;
};

async function play(replies: string[], userSays?: string[]) {
  const script = { instructions: '{question}', maxTurns: 9 };
  const benchmark = { ...PLAIN, user: userSays && script };
  const settings = { tool: { format: 'fenced', maxCalls: 1, instruction: 'Use Python.' } } as RunSettings;
  const calls: string[][] = [];
  const callOn = (where: string) => async (call: { name: string; arguments: string }) => {
    calls.push([where, call.name, call.arguments]);
    return { status: 'ok' as const, limit: null, output: `done ${calls.length}` };
  };
  const played = await playInTokens({
    agent: tokenAgent(settings, { chatTemplate: false }),
    benchmark,
    task: TASK,
    repeat: 0,
    state: { tools: TOOLS, call: callOn('state') },
    workspace: { call: callOn('apart') },
    user: userSays && new SimulatedUser(script, TASK, [], async () => received(userSays.shift()!)),
    tokenize: async (text) => encode(text as string),
    ask: async () => received(replies.shift()!),
  });
  const rows = await policyRows([{ episodes: [{ turns: played.steps }] }] as never, [
    [{ reward: 1, advantage: 1, epsHigh: 0 }],
  ]);
  const textOf = (ids: number[]) => String.fromCodePoint(...ids);
  const sequences = rows.map(({ tokenIds }) => textOf(tokenIds));
  const trained = rows.map(({ tokenIds, lossMask }) => textOf(tokenIds.filter((_, place) => lossMask[place])));
  return { played, calls, sequences, trained };
}

it("passes a block of calls to the environment's tools, which the prompt lists and the verifier sees", async () => {
  const code = block('# twice\nrestock(count=2)\nprint(restock(count=1, note="a"))');
  const { played, calls, sequences, trained } = await play([code, 'Full.']);
  expect(calls).toEqual([
    ['state', 'restock', '{"count":2}'],
    ['state', 'restock', '{"count":1,"note":"a"}'],
  ]);
  expect(sequences).toEqual([
    expect.stringMatching(/^Use Python[^]*"name":"restock"[^]*output\ndone 1\ndone 2\n```\nFull\.$/),
  ]);
  expect([trained, played.answer]).toEqual([[`${code}Full.`], 'Full.']);
  expect(played.exchanged.map(({ role }) => role)).toEqual(['assistant', 'tool', 'tool', 'assistant']);
});

it('runs any other block as a program, apart from hidden state, and no more than its limit', async () => {
  const { played, calls } = await play([block('print(open("stock").read())'), block('restock(count=1)')]);
  expect(calls).toEqual([['apart', 'shell', expect.stringContaining('stock')]]);
  expect(played.steps.at(-1)).toMatchObject({ calls: [], outOfCalls: true });
});

it("trains on each reply to a simulated user, and on none of the user's words or of the user's secret", async () => {
  const replies = [block('restock(count=1)'), 'One in.', block('restock(count=2)'), 'Two more.'];
  const { played, sequences, trained } = await play([...replies], ['One, please', 'And two', '###STOP###']);
  expect(trained).toEqual([replies[0] + replies[1]!, replies[2] + replies[3]!]);
  expect(sequences[1]).toContain(`One, please\n\n${replies[0]}\ndone 1\n\`\`\`\nOne in.\n\nAnd two${replies[2]}`);
  expect(sequences.join()).not.toContain(TASK.question);
  expect(played.answer).toBe('One in.\n\nTwo more.');
});

const promptFor = (task: Partial<Task>, turns: Partial<Turn>[] = []) =>
  messagesInTokens({ tool: null } as RunSettings, {
    benchmark: PLAIN,
    task: { ...TASK, ...task },
    turns: turns as Turn[],
  }).map(({ role, content }) => `${role}: ${content}`);

it("puts a scripted conversation's next turn after the model's own replies", () => {
  expect(promptFor({ userTurns: ['One', 'Two', 'Three'] }, [{ text: 'Yes', calls: [] }])).toEqual([
    'user: One',
    'assistant: Yes',
    'user: Two',
  ]);
});

it("writes out a trace's functions, calls and outputs", () => {
  const call = { id: '1', type: 'function' as const, function: { name: 'restock', arguments: '{"count": 1}' } };
  const messages: Message[] = [
    { role: 'user', content: 'Fill it' },
    { role: 'assistant', content: '', tool_calls: [call] },
    { role: 'tool', content: 'ok' },
  ];
  expect(promptFor({ messages, tools: TOOLS, expectedCalls: [] })).toEqual([
    expect.stringMatching(/^system: [^]*"name":"restock"/),
    'user: Fill it',
    'assistant: restock(count=1)',
    'user: ```output\nok\n```\n',
  ]);
});
