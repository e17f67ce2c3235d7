import { expect, it } from 'vitest';
import type { ShownWait } from '../../core/types/run.ts';
import { nextShownWait } from './wait-news.ts';

/** The changes on show, each with its second, for waits that are read every three seconds. */
function changes(waits: (string | null)[]) {
  let shown: ShownWait | undefined;
  return waits.flatMap((wait, index) => {
    const before = shown?.text ?? null;
    shown = nextShownWait(shown, wait, 1e6 + 3000 * index);
    return shown.text === before ? [] : `${3 * index}: ${shown.text}`;
  });
}

const times = (count: number, ...waits: (string | null)[]) => Array.from({ length: count }, () => waits).flat();

it.each([
  ['a new wait at once', [null, 'limit', 'sandbox'], ['3: limit', '6: sandbox']],
  ['the end of a wait within ten seconds', ['limit', null, null, null, null], ['0: limit', '9: null']],
  ['a wait that comes and goes only once', times(50, 'limit', null), ['0: limit']],
  ['a wait that returns at once', ['limit', null, null, null, 'limit'], ['0: limit', '9: null', '12: limit']],
  ['a familiar wait within ten seconds', ['a', 'b', 'a', 'a', 'a'], ['0: a', '3: b', '12: a']],
  ['two waits in turn twice a minute', times(12, 'a', 'b'), ['0: a', '3: b', '36: a', '69: b']],
  ['new figures twice a minute', Array.from({ length: 12 }, (_, step) => `step ${step}`), ['0: step 0', '30: step 10']],
])('shows %s', (_, waits, expected) => {
  expect(changes(waits)).toEqual(expected);
});
