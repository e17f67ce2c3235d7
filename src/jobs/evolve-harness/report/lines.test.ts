import { expect, it } from 'vitest';
import { type Line, linesOf } from './lines.ts';

const draw = (line: Line): string =>
  line.map(({ iteration, branches }) => iteration + branches.map((branch) => `(${draw(branch)})`).join('')).join('-');

it.each([
  [[], undefined, ''],
  [[null], undefined, '0'],
  [[null, 0, 1, 2], undefined, '0-1-2-3'],
  [[null, 0, 0, 0], undefined, '0(1)(2)-3'],
  [[null, 0, 0, 1, 3], undefined, '0(2)-1-3-4'],
  [[null, 0, 0, 1, 3], 2, '0(1-3-4)-2'],
])('lays out the parents %j, with %s frozen, as %s', (parents, frozen, drawn) => {
  const nodes = parents.map((parent, iteration) => ({ iteration, parent }));
  expect(draw(linesOf(nodes, frozen))).toBe(drawn);
});
