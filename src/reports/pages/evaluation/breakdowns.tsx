import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import type { AnalyzedResult, RunAnalysis } from '../../../core/types/results.ts';
import { otherScoresOf } from '../../../engine/results/phrases.ts';
import type { LengthCount } from '../../../store/results.ts';
import { labelTablesOf } from '../../label-tables.ts';
import { GROUPS_SHOWN, groupTable, repeatsTable, toolTable } from '../../tables.ts';
import { Card, TableCard } from '../layout.tsx';
import { Chart, COLOURS, IntervalPlot, SCORE_AXIS } from '../plots.tsx';

function TriesPlot({
  result: { passAtK = [], majorityAtK = [], passAllK = [] },
}: {
  result: AnalyzedResult;
}): JSX.Element {
  const curves = [
    { name: 'pass@k', colour: COLOURS.right, points: passAtK },
    { name: 'majority@k', colour: COLOURS.accent, points: majorityAtK },
    { name: 'pass^k', colour: COLOURS.wrong, points: passAllK },
  ].filter(({ points }) => points.length > 0);
  const options: Plot.PlotOptions = {
    height: 186,
    marginLeft: 44,
    marginBottom: 34,
    x: { type: 'point', label: 'k', padding: 0.2 },
    y: SCORE_AXIS,
    marks: curves.map(({ colour, points }) => Plot.line(points, { x: 'k', y: 'score', stroke: colour, marker: 'dot' })),
  };
  return <Chart options={options} legend={curves} />;
}

const CREDITS = [
  { name: 'right', colour: COLOURS.right },
  { name: 'partly right', colour: COLOURS.accent },
  { name: 'wrong', colour: COLOURS.wrong },
];

/** Tokens and samples come whole, so no other tick is labelled. */
const wholeTick = (tick: number): string => (Number.isInteger(tick) ? tick.toLocaleString('en-US') : '');

function LengthPlot({ lengths }: { lengths: LengthCount[] }): JSX.Element {
  const fill = ({ value }: LengthCount): string => CREDITS[value === 1 ? 0 : value === 0 ? 2 : 1]!.colour;
  const scored = lengths.filter(({ value }) => value !== null);
  const longest = scored.reduce((most, { completionTokens }) => Math.max(most, completionTokens), 0);
  const interval = Math.ceil((longest + 1) / 30);
  const bins = Plot.binX<Plot.RectYOptions>({ y: 'sum' }, { x: 'completionTokens', y: 'samples', fill, interval });
  const options: Plot.PlotOptions = {
    height: 186,
    marginLeft: 56,
    marginBottom: 36,
    x: { label: 'tokens in the reply', labelArrow: 'none', ticks: 4, zero: true, tickFormat: wholeTick },
    y: { label: 'samples', labelArrow: 'none', grid: true, ticks: 4, tickFormat: wholeTick },
    marks: [Plot.rectY(scored, bins)],
  };
  return (
    <Chart options={options} legend={CREDITS.filter(({ colour }) => scored.some((row) => fill(row) === colour))} />
  );
}

export function OverviewCard({ analysis: { results, averages } }: { analysis: RunAnalysis }): JSX.Element | null {
  const scores = results.flatMap((result) => [
    { ...result, name: result.benchmark },
    ...otherScoresOf(result).map((other) => ({ ...other, name: `${result.benchmark}, ${other.name}` })),
  ]);
  const plotted = [...scores, ...averages].filter(({ score }) => score !== null);
  if (plotted.length < 2) return null;
  return (
    <Card title="Scores with 95% intervals">
      <IntervalPlot scores={plotted} />
    </Card>
  );
}

export function BenchmarkCards({ result, lengths }: { result: AnalyzedResult; lengths: LengthCount[] }): JSX.Element {
  const { benchmark, bySubject, byLevel, passAtK = [] } = result;
  const groupCards = (
    [
      ['subject', bySubject],
      ['level', byLevel],
    ] as const
  ).map(([field, groups]) => {
    const table = groupTable(benchmark, field, groups);
    return (
      groups.length > 0 && (
        <Card title={table.title} table={table}>
          <IntervalPlot scores={groups.slice(0, GROUPS_SHOWN)} />
        </Card>
      )
    );
  });
  const tries = repeatsTable(result);
  return (
    <>
      {labelTablesOf(result).map((table) => (
        <TableCard table={table} />
      ))}
      {groupCards}
      {passAtK.length > 0 && result.samples > 0 && (
        <Card title={tries.title} table={tries}>
          <TriesPlot result={result} />
        </Card>
      )}
      <TableCard table={toolTable(result)} />
      {result.score !== null && (
        <Card title={`${benchmark} by length`}>
          <LengthPlot lengths={lengths} />
        </Card>
      )}
    </>
  );
}
