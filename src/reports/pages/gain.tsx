import type { JSX } from 'preact';
import { signed } from '../gate-phrases.ts';

interface Props {
  /** In points. */
  change: { difference: number; ci95: [number, number] };
  /** Only a change that a test has shown is coloured. */
  isShown: boolean;
}

/** A paired difference, as a page's main figure. */
export function Gain({ change: { difference, ci95 }, isShown }: Props): JSX.Element {
  return (
    <p class="score gain">
      <b class={isShown ? (difference > 0 ? 'right' : 'wrong') : undefined}>{signed(difference)}</b>{' '}
      <span class="muted">
        points (95% interval {signed(ci95[0])} to {signed(ci95[1])})
      </span>
    </p>
  );
}
