import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import type { Scored } from '../../../core/types/results.ts';
import type { Night } from '../../../engine/schedules/trend.ts';
import { shortScore } from '../../tables.ts';
import { amountAxis, marginFor, scoreAxis, usdTick } from '../axes.ts';
import { COLOURS } from '../plots.tsx';
import { WideChart } from '../wide-chart.tsx';
import { formatMoment } from './verdict.ts';

const ROOM_FOR_A_DATE = 90;

const dayOf = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** A night's score on a benchmark or an average. */
export function scoreOf({ results, averages }: Night, name: string): Scored {
  const found = results.find(({ benchmark }) => benchmark === name) ?? averages.find((each) => each.name === name);
  return found ?? { score: null, ci95: null };
}

function isWorse({ gate }: Night, name: string): boolean {
  const own = ({ benchmark }: { benchmark: string }): boolean => benchmark === name;
  return Boolean(gate?.comparisons.find(own)?.regressed || gate?.minScore?.scores.find(own)?.isBelow);
}

function costAxis(nights: Night[]): Plot.ScaleOptions {
  const costs = nights.map(({ usage }) => (usage.costUsd ?? 0) + usage.unconfirmedUsd);
  return amountAxis(costs, usdTick);
}

/** Runs are evenly spaced, so that one triggered by hand does not hide behind its neighbour. */
function frameOf(nights: Night[], width: number): Plot.PlotOptions {
  const sharesDays = new Set(nights.map(({ createdAt }) => createdAt.slice(0, 10))).size < nights.length;
  const every = Math.ceil(nights.length / Math.floor(width / ROOM_FOR_A_DATE));
  const labelOf = (place: number): string => {
    const { createdAt } = nights[place]!;
    return dayOf.format(new Date(createdAt)) + (sharesDays ? `\n${createdAt.slice(11, 16)}` : '');
  };
  const ticks = [...nights.keys()].filter((place) => (nights.length - 1 - place) % every === 0);
  return {
    marginTop: 22,
    marginLeft: Math.max(46, marginFor(costAxis(nights))), // the same in every plot, so that their nights line up
    marginRight: 22,
    marginBottom: sharesDays ? 38 : 26,
    x: { domain: [-0.5, nights.length - 0.5], label: null, ticks, tickFormat: labelOf },
  };
}

function placesWhere(nights: Night[], test: (night: Night) => unknown): number[] {
  return nights.flatMap((night, place) => (test(night) ? place : []));
}

function shade(places: number[], fill: string): Plot.Markish {
  return Plot.rect(places, { x1: (place) => place - 0.5, x2: (place) => place + 0.5, fill, fillOpacity: 0.14 });
}

/** Only the latest change is labelled, as labels would overlap. */
function modelChanges(nights: Night[]): Plot.Markish[] {
  const edges = placesWhere(nights, ({ modelChange }) => modelChange).map((place) => place - 0.5);
  const textAnchor = edges.at(-1)! < nights.length / 2 ? 'start' : 'end';
  return [
    Plot.ruleX(edges, { stroke: COLOURS.muted, strokeDasharray: '2 3' }),
    Plot.textX(edges.slice(-1), { text: () => 'model changed', frameAnchor: 'top', textAnchor, dy: -16 }),
  ];
}

/** The table has the same links, so the keyboard need not stop at every dot. */
const outOfTabOrder: Plot.RenderFunction = (index, scales, values, dimensions, context, next) => {
  const marks = next!(index, scales, values, dimensions, context)!;
  for (const link of marks.querySelectorAll('a')) link.setAttribute('tabindex', '-1');
  return marks;
};

interface ScoreTrendProps {
  name: string;
  nights: Night[];
  baseline: number | null | undefined;
  minimum: number | undefined;
  linkTo: (night: Night) => string;
}

/** The score of an unfinished run is not plotted, as it would look like a final one. */
export function ScoreTrend({ name, nights, baseline, minimum, linkTo }: ScoreTrendProps): JSX.Element {
  const points = nights.flatMap((night, place) => {
    const { score, ci95 } = scoreOf(night, name);
    if (night.status !== 'completed' || score === null || !ci95) return [];
    const title = `${formatMoment(night.createdAt)}: ${shortScore({ score, ci95 })}`;
    const colour = isWorse(night, name) ? COLOURS.wrong : COLOURS.accent;
    return { place, score, low: ci95[0], high: ci95[1], colour, title, href: linkTo(night) };
  });
  const scoreAt = new Map(points.map(({ place, score }) => [place, score]));
  const scores = nights.map((_, place) => scoreAt.get(place)); // the line breaks at a night with no score
  const worse = placesWhere(nights, (night) => isWorse(night, name));
  const unfinished = placesWhere(nights, ({ status }) => status !== 'completed' && status !== 'running');
  const levels = [
    { name: 'baseline', score: baseline, colour: COLOURS.muted },
    { name: 'minimum', score: minimum, colour: COLOURS.wrong },
  ].flatMap(({ score, ...level }) => (typeof score === 'number' ? { ...level, score } : []));
  const options = (width: number): Plot.PlotOptions => {
    const r = Math.max(1.5, Math.min(4.5, width / nights.length / 3));
    return {
      ...frameOf(nights, width),
      height: 230,
      y: scoreAxis([...points.flatMap(({ low, high }) => [low, high]), ...levels.map(({ score }) => score)]),
      marks: [
        shade(worse, COLOURS.wrong),
        shade(unfinished, COLOURS.caution),
        Plot.dotX(unfinished, { symbol: 'times', frameAnchor: 'bottom', dy: -9, r, stroke: COLOURS.caution }),
        modelChanges(nights),
        Plot.ruleX(points, { x: 'place', y1: 'low', y2: 'high', stroke: 'colour', strokeWidth: r, opacity: 0.3 }),
        Plot.lineY(scores, { stroke: COLOURS.accent, strokeWidth: 1.5 }),
        Plot.ruleY(levels, { y: 'score', stroke: 'colour', strokeDasharray: '6 4' }),
        Plot.dot(points, {
          x: 'place',
          y: 'score',
          fill: 'colour',
          r,
          title: 'title',
          href: 'href',
          render: outOfTabOrder,
        }),
      ],
    };
  };
  const legend = [
    { name: 'score, with its 95% interval', colour: COLOURS.accent },
    ...levels.map(({ name: level, score, colour }) => ({ name: `${level} ${score.toFixed(1)}%, dashed`, colour })),
    ...(worse.length > 0 ? [{ name: 'regression', colour: COLOURS.wrong }] : []),
    ...(unfinished.length > 0 ? [{ name: 'did not complete', colour: COLOURS.caution }] : []),
  ];
  return <WideChart options={options} legend={legend} />;
}

export function CostTrend({ nights }: { nights: Night[] }): JSX.Element {
  const bars = nights.flatMap(({ usage: { costUsd, unconfirmedUsd } }, place) =>
    costUsd === null ? [] : { left: place - 0.3, right: place + 0.3, known: costUsd, most: costUsd + unconfirmedUsd },
  );
  if (bars.length === 0) return <p class="muted">The model's price is unknown.</p>;
  const bar = { x1: 'left', x2: 'right', y1: 0, fill: COLOURS.accent };
  const options = (width: number): Plot.PlotOptions => ({
    ...frameOf(nights, width),
    height: 160,
    y: costAxis(nights),
    marks: [
      modelChanges(nights),
      Plot.rect(bars, { ...bar, y2: 'most', fillOpacity: 0.25 }),
      Plot.rect(bars, { ...bar, y2: 'known', fillOpacity: 0.7 }),
    ],
  });
  return <WideChart options={options} />;
}
