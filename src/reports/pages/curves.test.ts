import { h } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { expect, it } from 'vitest';
import { CurveCards } from './curves.tsx';

const cardsOf = (...kls: (number | undefined)[]) =>
  renderToString(
    h(CurveCards, { points: kls.map((kl, step) => ({ series: 'policy', step: step + 1, kl, seconds: {} })) }),
  );

it('draws no flat line for a KL that was not measured', () => {
  expect(cardsOf(0, undefined, 0)).toContain('not measured');
  expect(cardsOf(0, undefined, 0)).not.toContain('<svg');
  expect(cardsOf(0, 0.02)).toContain('<svg');
  expect(cardsOf(undefined)).toBe('');
});
