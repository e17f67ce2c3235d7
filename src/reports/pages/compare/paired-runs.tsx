import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import { excerpt } from '../../../core/errors.ts';
import type { Comparison, ComparisonRow } from '../../../core/types/comparison.ts';
import { viewerPaths } from '../../../core/viewer-paths.ts';
import { changesIn, describeInterval, describeUsages, verdictOf } from '../../comparison.ts';
import { signed } from '../../gate-phrases.ts';
import { formatP } from '../../ranking.ts';
import { Gain } from '../gain.tsx';
import { Badge, Card, Cards, Facts, Folded, type Tone } from '../layout.tsx';
import { InViewer, ViewerLink } from '../medium.tsx';
import { Chart, COLOURS } from '../plots.tsx';
import { StackedTable } from '../stacked-table.tsx';
import { Verbatim } from '../verbatim.tsx';
import { type Choice, RunName } from './run-name.tsx';

function toneOf({ significant, difference }: ComparisonRow): Extract<Tone, 'right' | 'wrong' | 'neutral'> {
  return significant ? (difference > 0 ? 'right' : 'wrong') : 'neutral';
}

function Verdict({ row }: { row: ComparisonRow }): JSX.Element {
  return <Badge tone={toneOf(row)}>{verdictOf(row)}</Badge>;
}

const describeScores = ({ scores }: ComparisonRow): string =>
  `${scores.first.toFixed(1)}% → ${scores.second.toFixed(1)}%`;

function DifferencePlot({ rows }: { rows: ComparisonRow[] }): JSX.Element {
  const points = rows.map((row, place) => {
    const colour = { ...COLOURS, neutral: COLOURS.muted }[toneOf(row)];
    return { place, difference: row.difference, low: row.ci95[0], high: row.ci95[1], colour };
  });
  const reach = Math.max(1, ...points.flatMap(({ low, high }) => [-low, high]));
  const labels = rows.map(({ benchmark }) => excerpt(benchmark, 18));
  const options: Plot.PlotOptions = {
    height: 50 + 24 * rows.length,
    marginTop: 4,
    marginBottom: 38,
    marginLeft: 12 + 7 * Math.max(...labels.map(({ length }) => length)),
    x: {
      domain: [-reach, reach],
      nice: 4,
      ticks: 4,
      grid: true,
      label: 'B minus A, in points',
      labelAnchor: 'center',
      labelArrow: 'none',
    },
    y: { type: 'point', label: null, tickSize: 0, tickFormat: (place: number) => labels[place] },
    marks: [
      Plot.ruleX([0], { stroke: COLOURS.muted }),
      Plot.ruleY(points, { y: 'place', x1: 'low', x2: 'high', stroke: 'colour', strokeWidth: 5, strokeOpacity: 0.4 }),
      Plot.dot(points, { y: 'place', x: 'difference', fill: 'colour', r: 4 }),
    ],
  };
  return <Chart options={options} />;
}

/** The only benchmark, or else the last average. */
function Headline({ row }: { row: ComparisonRow }): JSX.Element {
  const { benchmark, significant, pValue, pairedTasks, detectableDifference } = row;
  return (
    <Card title={`B against A, on ${benchmark}`}>
      <Gain change={row} isShown={significant} />
      <p>
        <Verdict row={row} /> {describeScores(row)}, p {formatP(pValue)}
      </p>
      <p class="muted key">
        {pairedTasks} paired tasks can detect a difference of about {detectableDifference.toFixed(1)} points.
      </p>
    </Card>
  );
}

function Runs({ comparison, choices }: Props): JSX.Element {
  const { first, second, rows } = comparison;
  const { common, ownOf } = changesIn(rows);
  const own = rows.flatMap((row) => ownOf(row).map((phrase) => `${row.benchmark}: ${phrase}`));
  return (
    <Card title="What changed from A to B">
      {choices.map((choice) => (
        <p class="entrant">
          <ViewerLink href={viewerPaths.run(choice.runId)}>
            <RunName choice={choice} />
          </ViewerLink>
        </p>
      ))}
      <ul class="changes clipped">
        {[...common, ...own].map((phrase) => (
          <li>
            <Verbatim text={phrase} />
          </li>
        ))}
      </ul>
      <InViewer>
        <p class="links">
          <a href={viewerPaths.compare([second, first])}>Swap A and B</a>
        </p>
      </InViewer>
    </Card>
  );
}

interface Props {
  comparison: Comparison;
  choices: Choice[];
}

/** The figures of `compare` for two runs. */
export function PairedRuns(props: Props): JSX.Element {
  const { rows } = props.comparison;
  return (
    <>
      <Cards>
        <Headline row={rows.at(-1)!} />
        <Runs {...props} />
        {rows.length > 1 ? (
          <Card title="Each difference, with its 95% interval">
            <DifferencePlot rows={rows} />
          </Card>
        ) : (
          <Card title="A sample's use, from A to B">
            <Facts rows={describeUsages(rows[0]!)} />
          </Card>
        )}
      </Cards>
      {rows.length > 1 && (
        <Card title="From A to B">
          <StackedTable
            items={rows}
            columns={[
              ['Benchmark', ({ benchmark }) => <b>{benchmark}</b>],
              ['Verdict', (row) => <Verdict row={row} />],
              ['Score', describeScores],
              ['Points', (row) => `${signed(row.difference)} (${describeInterval(row)})`],
              ['p (Holm)', ({ pValue }) => formatP(pValue)],
              ['Tasks', (row) => `${row.pairedTasks}, which can detect about ${row.detectableDifference.toFixed(1)}`],
            ]}
          />
          <Folded summary="A sample's use">
            <Cards>
              {rows
                .filter(({ kind }) => kind === 'benchmark')
                .map((row) => (
                  <Card title={row.benchmark}>
                    <Facts rows={describeUsages(row)} />
                  </Card>
                ))}
            </Cards>
          </Folded>
        </Card>
      )}
    </>
  );
}
