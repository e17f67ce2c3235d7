import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import { meanOf } from '../../stats/sums.ts';
import type { CurvePoint } from '../curves.ts';
import { amountAxis, countAxis, extent, marginFor } from './axes.ts';
import { Card } from './layout.tsx';
import { Chart, COLOURS } from './plots.tsx';

export interface StepValue {
  step: number;
  value: number | undefined;
  series: string;
}

/** Past this many steps, dots would hide the line. */
const MOST_DOTS = 60;

const colourOf = (series: string): string => (series === 'curriculum' ? COLOURS.caution : COLOURS.accent);

/** Nothing, if no step has the figure. */
export function StepCard({ title, values }: { title: string; values: StepValue[] }): JSX.Element | null {
  const points = values.flatMap(({ step, value, series }) =>
    Number.isFinite(value) ? { step, value: value!, colour: colourOf(series) } : [],
  );
  if (points.length === 0) return null;
  const [, last] = extent(values.map(({ step }) => step));
  const y = amountAxis(points.map(({ value }) => value));
  const options: Plot.PlotOptions = {
    height: 186,
    marginTop: 10,
    marginBottom: 38,
    marginLeft: marginFor(y),
    x: countAxis('step', 1, last),
    y,
    marks: [
      Plot.line(points, { x: 'step', y: 'value', stroke: 'colour' }),
      Plot.dot(points, { x: 'step', y: 'value', fill: 'colour', r: last > MOST_DOTS ? 1 : 2.5 }),
    ],
  };
  const names = [...new Set(values.map(({ series }) => series))];
  return (
    <Card title={title}>
      <Chart
        options={options}
        legend={names.join() === 'policy' ? [] : names.map((name) => ({ name, colour: colourOf(name) }))}
      />
    </Card>
  );
}

function TimeCard({ points }: { points: CurvePoint[] }): JSX.Element | null {
  const phases = [...new Set(points.flatMap(({ seconds }) => Object.keys(seconds)))];
  if (phases.length === 0) return null;
  const bars = phases.map((phase) => ({ phase, mean: meanOf(points, ({ seconds }) => seconds[phase] ?? 0) }));
  const options: Plot.PlotOptions = {
    height: 186,
    marginTop: 10,
    marginBottom: 38,
    marginLeft: 76,
    x: { ...amountAxis(bars.map(({ mean }) => mean)), label: 'mean seconds', labelAnchor: 'center' },
    y: { label: null, domain: phases, tickSize: 0, padding: 0.3 },
    marks: [Plot.barX(bars, { x: 'mean', y: 'phase', fill: COLOURS.accent })],
  };
  return (
    <Card title="A step's time, by phase">
      <Chart options={options} />
    </Card>
  );
}

const KL = 'KL to the reference';

/** The trainer reports 0 when it has no reference, and a flat line would say that the model did not move. */
function NoKlCard(): JSX.Element {
  return (
    <Card title={KL}>
      <p class="muted">No step measured any. With a klWeight of 0 it is not measured at all.</p>
    </Card>
  );
}

const FIGURES: Record<string, (point: CurvePoint) => number | undefined> = {
  'Mean reward': ({ reward }) => reward,
  'Entropy, in nats a token': ({ entropy }) => entropy,
  'Tokens written in an episode': ({ length }) => length,
  [KL]: ({ kl }) => kl,
  'Clipped tokens, in percent': ({ clippedShare }) => clippedShare && 100 * clippedShare,
  Loss: ({ loss }) => loss,
};

export function CurveCards({ points }: { points: CurvePoint[] }): JSX.Element {
  const hasOnlyZeroKl = points.some(({ kl }) => kl === 0) && !points.some(({ kl }) => kl);
  return (
    <>
      {Object.entries(FIGURES).map(([title, read]) =>
        title === KL && hasOnlyZeroKl ? (
          <NoKlCard />
        ) : (
          <StepCard title={title} values={points.map((point) => ({ ...point, value: read(point) }))} />
        ),
      )}
      <TimeCard points={points} />
    </>
  );
}
