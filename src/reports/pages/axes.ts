// Axes whose range is never a single value, which a plot would label "17.000000".
import type { ScaleOptions } from '@observablehq/plot';

const shortNumber = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

const dollars = new Intl.NumberFormat('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 10 });

/** With cents at least, so that $0.50 stands beside $1.00. */
export const usdTick = (tick: number): string => `$${dollars.format(tick)}`;

export function extent(values: number[]): [number, number] {
  const sorted = values.toSorted((one, other) => one - other);
  return [sorted[0]!, sorted.at(-1)!];
}

/** The part of 0% to 100% that holds these scores, and at least a few points of it. */
export function scoreAxis(scores: number[]): ScaleOptions {
  const [least, most] = scores.length > 0 ? extent(scores) : [0, 100];
  const domain = [Math.max(0, Math.floor(least - 2)), Math.min(100, Math.ceil(most + 2))];
  return { domain, nice: 4, ticks: 4, grid: true, label: null, tickSize: 0, tickFormat: (tick: number) => `${tick}%` };
}

/** It includes zero. */
export function amountAxis(amounts: number[], format = (tick: number) => shortNumber.format(tick)): ScaleOptions {
  const [least, most] = extent([0, ...amounts]);
  const domain = least === most ? [0, 1] : [least, most];
  return { domain, nice: 4, ticks: 4, grid: true, label: null, labelArrow: 'none', tickSize: 0, tickFormat: format };
}

/** For steps and iterations. Every tick is a whole number. */
export function countAxis(label: string, first: number, last: number): ScaleOptions {
  const end = Math.max(first + 1, last);
  const ticks = Math.min(5, end - first);
  return { label, labelArrow: 'none', labelAnchor: 'center', domain: [first, end], inset: 6, ticks, tickFormat: 'd' };
}

/** The room that an axis of amounts needs for its labels. */
export function marginFor({ domain, tickFormat }: ScaleOptions): number {
  const format = tickFormat as (tick: number) => string;
  return 14 + 7 * Math.max(3, ...[...domain!].map((end: number) => format(Number((end / 4).toPrecision(2))).length));
}
