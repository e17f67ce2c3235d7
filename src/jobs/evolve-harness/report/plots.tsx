import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import { amountAxis, countAxis, scoreAxis } from '../../../reports/pages/axes.ts';
import { Chart, COLOURS } from '../../../reports/pages/plots.tsx';
import type { CandidateResult } from '../result-types.ts';

const STATUS_COLOURS = { seed: COLOURS.muted, kept: COLOURS.accent, rejected: COLOURS.wrong };
const LEGEND = Object.entries(STATUS_COLOURS).map(([name, colour]) => ({ name, colour }));

interface Point {
  iteration: number;
  score: number;
  tokens: number;
  colour: string;
}

function pointOf({ iteration, status, validation }: CandidateResult): Point[] {
  return validation
    ? [{ iteration, score: validation.score!, tokens: validation.tokensPerEpisode, colour: STATUS_COLOURS[status] }]
    : [];
}

function frameOf(points: Point[]): Plot.PlotOptions {
  return { height: 200, marginLeft: 46, marginBottom: 38, y: scoreAxis(points.map(({ score }) => score)) };
}

export function SearchPlot({ candidates }: { candidates: CandidateResult[] }): JSX.Element {
  const points = candidates.flatMap(pointOf);
  const edges = candidates.flatMap((child) => {
    const [from] = child.parent === null ? [] : pointOf(candidates[child.parent]!);
    return from
      ? pointOf(child).map((to) => ({ x1: from.iteration, y1: from.score, x2: to.iteration, y2: to.score }))
      : [];
  });
  const marks = [
    Plot.link(edges, { x1: 'x1', y1: 'y1', x2: 'x2', y2: 'y2', stroke: COLOURS.muted, strokeOpacity: 0.5 }),
    Plot.dot(points, { x: 'iteration', y: 'score', fill: 'colour', r: 4 }),
  ];
  const x = countAxis('iteration', 0, candidates.length - 1);
  return <Chart options={{ ...frameOf(points), x, marks }} legend={LEGEND} />;
}

export function CandidateCostPlot({ candidates }: { candidates: CandidateResult[] }): JSX.Element {
  const points = candidates.flatMap(pointOf);
  const labels = [...Map.groupBy(points, ({ tokens, score }) => `${tokens} ${score}`).values()].map((same) => ({
    ...same[0],
    text: same.map(({ iteration }) => iteration).join(', '),
  }));
  const marks = [
    Plot.dot(points, { x: 'tokens', y: 'score', fill: 'colour', r: 4 }),
    Plot.text(labels, { x: 'tokens', y: 'score', text: 'text', textAnchor: 'end', dx: 4, dy: -11 }),
  ];
  const tokens = amountAxis(points.map((point) => point.tokens));
  const x = { ...tokens, grid: false, label: 'tokens for a task', labelAnchor: 'center' } as const;
  return <Chart options={{ ...frameOf(points), x, marks }} legend={LEGEND} />;
}
