import { expect, it } from 'vitest';
import { endedFromOutside, GOES_ON_AFTER_OUTAGE } from '../engine/runs/liveness.ts';
import { needsNewPass, nextState, nextStateAfterStages } from './next-state.ts';

const NOW = 1000;
const request = { askedAt: 5, retry: true, acceptModelChange: true };
const outcome = (changes: object) => ({ request, wasResumed: false, stoppedEarly: false, ...changes });
const paused = (state: object, called?: boolean) => ({ kind: 'paused', state, since: NOW, called });

const DONE = { kind: 'done' };
const BUDGET = { kind: 'pause', cause: 'budget', reason: 'Spent' };
const OUTAGE = { kind: 'gave-up', reason: 'Down', outage: true, called: true };
const COMPLETED = { kind: 'closed', state: { status: 'completed' } };
const SAME_REQUEST = { kind: 'running', request };
const NEXT_PASS = { kind: 'running', request: { askedAt: 5, retry: false, acceptModelChange: false } };
const errors = (reason: string) => paused({ status: 'incomplete', cause: 'errors', reason });

it.each([
  // Of four shards, those done and those failed; then the samples that are missing.
  ['all is done', { ending: DONE }, [4, 0, 0], COMPLETED],
  ['all is done, though the pass was cut short', { stoppedEarly: true }, [4, 0, 0], COMPLETED],
  ['all is done as the budget runs out', { ending: BUDGET }, [4, 0, 0], COMPLETED],
  ['shards are left', { ending: DONE }, [2, 1, 9], NEXT_PASS],
  ['the pass was cut short', { stoppedEarly: true }, [3, 1, 9], NEXT_PASS],
  ['shards failed', { ending: DONE }, [3, 1, 2], errors('1 of 4 shards failed. Samples missing: 2.')],
  ['a shard failed with no sample missing', { ending: DONE }, [3, 1, 0], errors('1 of 4 shards failed.')],
  ['done shards miss samples', { ending: DONE }, [4, 0, 2], errors('0 of 4 shards failed. Samples missing: 2.')],
  ['a shard pauses', { ending: BUDGET }, [1, 0, 9], paused({ status: 'paused', cause: 'budget', reason: 'Spent' })],
  ['a shard pauses after a resume', { ending: BUDGET, wasResumed: true }, [1, 0, 9], SAME_REQUEST],
  [
    'the preflight keeps failing',
    { ending: { ...OUTAGE, outage: false } },
    [0, 0, 9],
    paused({ status: 'incomplete', reason: 'Down' }),
  ],
  [
    'an outage lasts',
    { ending: OUTAGE },
    [1, 1, 9],
    paused({ status: 'incomplete', cause: 'outage', reason: `Down. ${GOES_ON_AFTER_OUTAGE}` }, true),
  ],
])('decides after a pass in which %s', (_, changes, [done, failed, missing], expected) => {
  const summary = { shards: { done, failed, total: 4 }, failedShards: [], results: [{ missing: 0 }, { missing }] };
  expect(nextState(outcome(changes), summary, NOW)).toEqual(expected);
});

it('tells a shard that a person stopped from one whose samples errored', () => {
  const failedShards = [{ shard: 'tasks/shard-000', error: endedFromOutside('cancelled').reason }];
  const summary = { shards: { done: 3, failed: 1, total: 4 }, failedShards, results: [{ missing: 9 }] };
  expect(nextState(outcome({ ending: DONE }), summary, NOW)).toMatchObject({ state: { cause: 'outside' } });
});

it.each([
  [{ ending: endedFromOutside('cancelled'), wasResumed: true }, paused(endedFromOutside('cancelled'))],
  [{ ending: { status: 'completed' }, wasResumed: true }, COMPLETED],
  [{ ending: { status: 'failed' } }, { kind: 'closed', state: { status: 'failed' } }],
  [{ ending: { status: 'incomplete' } }, paused({ status: 'incomplete' })],
  [{ ending: { status: 'paused' }, wasResumed: true }, SAME_REQUEST],
  [{ stoppedEarly: true }, SAME_REQUEST],
])('decides after stages with the outcome %j', (changes, expected) => {
  expect(nextStateAfterStages(outcome(changes), NOW)).toEqual(expected);
});

it.each([
  [{}, false],
  [{ concurrency: 8 }, true],
  [{ acceptModelChange: true }, true],
  [{ hasFailedOrWaitingShards: true }, true],
  [{ outageSince: 1 }, true],
])('starts a new pass for a resume with %j: %s', (changes, expected) => {
  const { concurrency = 4, outageSince, acceptModelChange = false, hasFailedOrWaitingShards = false } = changes;
  const [pass, limits] = [{ limits: { concurrency: 4 }, outageSince }, { concurrency }];
  expect(needsNewPass(pass, { ...request, acceptModelChange }, { limits, hasFailedOrWaitingShards })).toBe(expected);
});
