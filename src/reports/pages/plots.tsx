import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import type { JSX } from 'preact';
import { excerpt } from '../../core/errors.ts';
import type { Scored } from '../../core/types/results.ts';

/** Defined in the style sheet, which has a light and a dark set. */
export const COLOURS = {
  accent: 'var(--accent)',
  right: 'var(--right)',
  wrong: 'var(--wrong)',
  caution: 'var(--caution)',
  muted: 'var(--muted)',
};

export const SCORE_AXIS = {
  domain: [0, 100],
  grid: true,
  label: null,
  ticks: [0, 25, 50, 75, 100],
  tickFormat: (tick: number) => `${tick}%`,
};

export interface Series {
  name: string;
  colour: string;
}

/** Draws an SVG here, so that the page needs no plotting library. */
export function Chart({ options, legend = [] }: { options: Plot.PlotOptions; legend?: Series[] }): JSX.Element {
  const { document } = parseHTML('<html></html>');
  const defaults = { width: 340, className: 'plot', style: { fontSize: '12px' }, color: { type: 'identity' } } as const;
  return (
    <>
      <div
        class="chart"
        dangerouslySetInnerHTML={{ __html: Plot.plot({ document, ...defaults, ...options }).outerHTML }}
      />
      {legend.length > 0 && (
        <p class="legend">
          {legend.map(({ name, colour }) => (
            <span>
              <i style={{ background: colour }} />
              {name}
            </span>
          ))}
        </p>
      )}
    </>
  );
}

/** Draws each score as a dot, and its interval as a line. */
export function IntervalPlot({ scores }: { scores: (Scored & { name: string })[] }): JSX.Element {
  const rows = scores.flatMap(({ name, score, ci95 }) =>
    score === null || !ci95 ? [] : { label: excerpt(name, 26), score, low: ci95[0], high: ci95[1] },
  );
  const y = (_: unknown, index: number): number => index; // labels may repeat once they are shortened
  const marginLeft = 12 + 7 * Math.max(2, ...rows.map(({ label }) => label.length));
  const options: Plot.PlotOptions = {
    width: Math.max(340, marginLeft + 230),
    height: 36 + (rows.length > 8 ? 20 : 30) * rows.length,
    marginLeft,
    marginRight: 52,
    marginTop: 6,
    x: SCORE_AXIS,
    y: { type: 'point', label: null, tickSize: 0, tickFormat: (index: number) => rows[index]!.label },
    marks: [
      Plot.ruleY(rows, { y, x1: 'low', x2: 'high', stroke: COLOURS.accent, strokeWidth: 5, strokeOpacity: 0.4 }),
      Plot.dot(rows, { y, x: 'score', fill: COLOURS.accent, r: 3.5 }),
      Plot.text(rows, {
        y,
        text: ({ score }: { score: number }) => score.toFixed(1),
        frameAnchor: 'right',
        dx: 50,
        fontWeight: 600,
      }),
    ],
  };
  return <Chart options={options} />;
}
