import type { PlotOptions } from '@observablehq/plot';
import type { JSX } from 'preact';
import { Chart, type Series } from './plots.tsx';

const WIDTHS = { narrow: 330, medium: 640, wide: 1120 };

/** A plot that fills its row. Scaling one would shrink its text, so the style sheet picks one of three. */
export function WideChart(props: { options: (width: number) => PlotOptions; legend?: Series[] }): JSX.Element {
  return (
    <div class="wide-chart">
      {Object.entries(WIDTHS).map(([size, width]) => (
        <div class={size}>
          <Chart options={{ ...props.options(width), width }} legend={props.legend} />
        </div>
      ))}
    </div>
  );
}
