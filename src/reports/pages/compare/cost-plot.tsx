import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import type { Ranking } from '../../../core/types/ranking.ts';
import { formatCount } from '../../format-count.ts';
import { SAMPLES_PRICED } from '../../ranking.ts';
import { extent, scoreAxis, usdTick } from '../axes.ts';
import { COLOURS } from '../plots.tsx';
import { WideChart } from '../wide-chart.tsx';
import { letterOf } from './run-name.tsx';

/** Prices of models differ by orders of magnitude. */
const RATIO_FOR_LOG_SCALE = 20;
/** Dots within this share of each axis share one label, as theirs would overlap. */
const NEAR = 0.06;

const LEGEND = [
  { name: 'on the Pareto front', colour: COLOURS.accent },
  { name: 'behind it', colour: COLOURS.muted },
];

/** Each run's score, with its interval, against its cost. A line joins the Pareto front. */
export function CostPlot({ ranking: { runs, costBasis } }: { ranking: Ranking }): JSX.Element {
  const inUsd = costBasis === 'usd';
  const points = runs.map(({ score, ci95: [low, high], perSample, onFront }, place) => ({
    label: letterOf(place),
    cost: inUsd ? perSample.costUsd! * SAMPLES_PRICED : perSample.tokens,
    score,
    low,
    high,
    onFront,
    colour: onFront ? COLOURS.accent : COLOURS.muted,
  }));
  const [least, most] = extent(points.map(({ cost }) => cost));
  const bounds = points.flatMap(({ low, high }) => [low, high]);
  const [lowest, highest] = extent(bounds);
  const front = points.filter(({ onFront }) => onFront).sort((one, other) => one.cost - other.cost);
  const isLog = least > 0 && most / least > RATIO_FOR_LOG_SCALE;
  const across = (cost: number): number =>
    isLog ? Math.log(cost / least) / Math.log(most / least) : cost / (most || 1);
  const leaderOf = (own: (typeof points)[number]): (typeof points)[number] =>
    points.find(
      ({ cost, score }) =>
        Math.abs(across(cost) - across(own.cost)) < NEAR && Math.abs(score - own.score) <= NEAR * (highest - lowest),
    )!;
  const labels = [...Map.groupBy(points, leaderOf)].map(([leader, near]) => ({
    ...leader,
    label: near.map(({ label }) => label).join(', '),
  }));
  const at = { x: 'cost', y: 'score' };
  const label = { ...at, text: 'label', dy: -8, fontWeight: 600 };
  const onTheRight = ({ cost }: { cost: number }): boolean => across(cost) > 0.8;
  const options = (width: number): Plot.PlotOptions => ({
    height: 260,
    marginLeft: 46,
    marginRight: 24,
    marginTop: 18,
    marginBottom: 38,
    x: {
      ...(isLog ? { type: 'log' } : { domain: [0, most || 1] }),
      label: inUsd ? `cost of ${formatCount(SAMPLES_PRICED)} samples` : 'tokens a sample',
      labelArrow: 'none',
      labelAnchor: 'center',
      inset: 12,
      ticks: width / 110,
      tickFormat: inUsd ? usdTick : formatCount,
    },
    y: scoreAxis(bounds),
    marks: [
      Plot.line(front, { ...at, stroke: COLOURS.accent, strokeDasharray: '4 3', curve: 'step-after' }),
      Plot.ruleX(points, { x: 'cost', y1: 'low', y2: 'high', stroke: 'colour', strokeWidth: 3, strokeOpacity: 0.3 }),
      Plot.dot(points, { ...at, fill: 'colour', r: 4, sort: 'onFront' }),
      Plot.text(labels, { ...label, filter: onTheRight, textAnchor: 'end', dx: -7 }),
      Plot.text(labels, { ...label, filter: (each) => !onTheRight(each), textAnchor: 'start', dx: 7 }),
    ],
  });
  return <WideChart options={options} legend={LEGEND} />;
}
