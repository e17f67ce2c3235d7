import { expect, it } from 'vitest';
import type { PauseCause } from '../core/types/run.ts';
import { afterCommand, type DesiredState, expiryOf, type Paused, readResume } from './desired-state.ts';

const [NOW, DAY] = [1000, 86_400_000];
const request = { askedAt: NOW, retry: true, acceptModelChange: false };
const paused = (cause: PauseCause): Paused => ({
  kind: 'paused',
  state: { status: 'paused', cause, reason: 'Why.' },
  since: 1,
});

const RESUMED = { kind: 'running', request };
const UNASKED = { kind: 'running', request: { ...request, unasked: true } };
const PAUSED = { kind: 'paused', state: expect.objectContaining({ cause: 'requested' }), since: NOW };
const SAME = undefined;

it.each<[string, DesiredState, unknown, unknown, unknown]>([
  // The state, and what follows a pause, a resume and an automatic resume.
  ['just started', { kind: 'running', request, isDefault: true }, PAUSED, RESUMED, UNASKED],
  ['running', { kind: 'running', request }, PAUSED, RESUMED, SAME],
  ['paused on request', paused('requested'), SAME, RESUMED, SAME],
  ['out of budget', paused('budget'), SAME, RESUMED, SAME],
  ['incomplete', paused('errors'), SAME, RESUMED, SAME],
  ['interrupted', paused('interrupted'), PAUSED, RESUMED, UNASKED],
  ['in an outage', paused('outage'), PAUSED, RESUMED, UNASKED],
  ['closed', { kind: 'closed', state: { status: 'cancelled' } }, SAME, SAME, SAME],
])('obeys commands when %s', (_, desired, ...expected) => {
  const commands = [{ kind: 'pause' } as const, readResume(undefined, NOW), readResume({ unasked: true }, NOW)];
  expect(commands.map((command) => afterCommand(desired, command, NOW))).toEqual(expected);
});

it.each([
  [null, {}],
  ['nonsense', {}],
  [{ shard: 7 }, { retry: '7' }],
  [{ shard: 'gsm8k/shard-007' }, { retry: 'gsm8k/shard-007' }],
  [{ shard: {}, askedAt: 'soon', acceptModelChange: 'yes', unasked: 1 }, {}],
  [
    { askedAt: 5, acceptModelChange: true },
    { askedAt: 5, acceptModelChange: true },
  ],
])('reads the argument %j', (given, changes) => {
  expect(readResume(given, NOW)).toEqual({ kind: 'resume', request: { ...request, ...changes }, isAutomatic: false });
});

const LATE = { status: 'incomplete', reason: 'Why. Then its deadline passed.' };

it.each([
  ['running', null, undefined, undefined],
  ['running', 50, undefined, { at: 50, state: { status: 'incomplete', reason: 'The deadline passed.' } }],
  ['paused', null, paused('requested'), { at: 1 + DAY, state: LATE }],
  ['paused', 50, paused('requested'), { at: 50, state: LATE }],
  ['in an outage', null, paused('outage'), { at: 1 + DAY, state: paused('outage').state }],
  ['in an outage', 50, paused('outage'), { at: 50, state: LATE }],
])('closes a run that is %s, with the deadline %s', (_, deadlineAt, state, expected) => {
  expect(expiryOf(deadlineAt, state)).toEqual(expected);
});
