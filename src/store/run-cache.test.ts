import { expect, it } from 'vitest';
import { RunCache } from './run-cache.ts';
import type { Run } from './runs.ts';

const run = { id: 'run', createdAt: 1, saved: 0, turns: 0, changes: 0, revision: 0, settings: {} } as Run;

function counting(isEnabled = true) {
  const cache = new RunCache();
  if (isEnabled) cache.enable();
  let computed = 0;
  return (of: Run, key = '', megabytes = 0) =>
    cache.get(
      [of],
      key,
      async () => ++computed,
      () => megabytes * 2 ** 20,
    );
}

it('keeps nothing until it is enabled', async () => {
  const get = counting(false);
  expect([await get(run), await get(run)]).toEqual([1, 2]);
});

it.each([{ createdAt: 2 }, { saved: 1 }, { turns: 1 }, { changes: 1 }, { revision: 1 }, { settings: { judge: {} } }])(
  'works a value out once, and again after %j',
  async (change) => {
    const get = counting();
    expect([...(await Promise.all([get(run), get(run)])), await get({ ...run, ...change } as Run)]).toEqual([1, 1, 2]);
  },
);

it('makes room by dropping what was used longest ago', async () => {
  const get = counting();
  const values = await Array.fromAsync('abacab', (key) => get(run, key, 20));
  expect(values).toEqual([1, 2, 1, 3, 1, 4]);
});
