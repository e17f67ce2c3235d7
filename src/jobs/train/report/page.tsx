import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import { type CurvePoint, curvesTable } from '../../../reports/curves.ts';
import { countAxis, scoreAxis } from '../../../reports/pages/axes.ts';
import { CurveCards } from '../../../reports/pages/curves.tsx';
import { Gain } from '../../../reports/pages/gain.tsx';
import { Card, Cards, Section, Table, TableCard, type Tabular } from '../../../reports/pages/layout.tsx';
import type { Page } from '../../../reports/pages/page.ts';
import { CompareLink, linked, parentRunPage } from '../../../reports/pages/parent-run.tsx';
import { COLOURS, IntervalPlot } from '../../../reports/pages/plots.tsx';
import { WideChart } from '../../../reports/pages/wide-chart.tsx';
import type { TextTable } from '../../../reports/tables.ts';
import { SIGNIFICANCE } from '../../../stats/paired.ts';
import type { Run } from '../../../store/runs.ts';
import type { Recipe } from '../recipe.ts';
import type { Measured, TrainingSummary } from '../result-types.ts';
import { childRunIdOf } from '../stages.ts';
import { describeCheckpoint, describeGain, headingOf, scoreTables, stepsTable, trainingCautions } from './text.ts';

function withTranscripts(table: TextTable, measured: Measured[]): Tabular {
  return linked(
    table,
    'Model',
    measured.map(({ evaluationRunId }) => evaluationRunId),
  );
}

function GainCard({ summary, steps }: { summary: TrainingSummary; steps: number }): JSX.Element {
  const { gain, baseline, final, status, tasks } = summary;
  const isToCome = status !== 'completed' && tasks.heldOut > 0;
  return (
    <Card title="Gain on the held-out tasks">
      {gain ? (
        <Gain change={gain} isShown={gain.pValue < SIGNIFICANCE} />
      ) : (
        <p>
          {isToCome ? `It is measured last. ${summary.steps.length} of ${steps} steps are done.` : 'None was measured.'}
        </p>
      )}
      {[...describeGain(summary).slice(gain ? 1 : 0), ...describeCheckpoint(summary)].map((line) => (
        <p class="muted">{line}</p>
      ))}
      {gain && (
        <p class="links">
          <CompareLink runIds={[baseline.evaluationRunId!, final.evaluationRunId!]}>
            Read the tasks that flipped
          </CompareLink>
        </p>
      )}
    </Card>
  );
}

function ValidationPlot({
  summary: { validation, final },
  steps,
}: {
  summary: TrainingSummary;
  steps: number;
}): JSX.Element {
  const points = validation.flatMap(({ step, score, ci95 }) =>
    score === null || !ci95 ? [] : { step, score, low: ci95[0], high: ci95[1] },
  );
  const chosen = points.filter(({ step }) => final.checkpoint && step === final.step);
  const at = { x: 'step', y: 'score' };
  const options: Plot.PlotOptions = {
    height: 200,
    marginTop: 10,
    marginLeft: 46,
    marginBottom: 38,
    x: countAxis('step', 0, steps),
    y: scoreAxis(points.flatMap(({ low, high }) => [low, high])),
    marks: [
      Plot.areaY(points, { x: 'step', y1: 'low', y2: 'high', fill: COLOURS.accent, fillOpacity: 0.15 }),
      Plot.line(points, { ...at, stroke: COLOURS.accent }),
      Plot.dot(points, { ...at, fill: COLOURS.accent, r: 2.5 }),
      Plot.dot(chosen, { ...at, fill: COLOURS.right, r: 5 }),
    ],
  };
  const legend = [
    { name: 'score, with its 95% interval', colour: COLOURS.accent },
    ...chosen.map(() => ({ name: 'the chosen checkpoint', colour: COLOURS.right })),
  ];
  return <WideChart options={() => options} legend={legend} />;
}

export function trainingPage(summary: TrainingSummary, curves: CurvePoint[], recipe: Recipe, batches: Run[]): Page {
  const { runId, baseline, final, validation, steps, reward } = summary;
  const [ofValidation, ofVotes, ofHeldOut] = scoreTables(summary) as [TextTable, TextTable, TextTable];
  const heldOut = [baseline, final].slice(0, ofHeldOut.rows.length);
  const rollouts = steps.map(({ step }) => (reward ? childRunIdOf({ runId, batch: 'rollouts', step }) : undefined));
  const content = (
    <>
      <Cards>
        <GainCard summary={summary} steps={recipe.steps} />
        {heldOut.length > 0 && (
          <Card title="Held-out score">
            <IntervalPlot
              scores={heldOut.map((each) => ({ ...each, name: each.step ? `step ${each.step}` : 'base' }))}
            />
            <Table table={withTranscripts(ofHeldOut, heldOut)} />
          </Card>
        )}
      </Cards>
      {validation.length > 0 && (
        <Cards>
          <Card title="Validation score">
            <ValidationPlot summary={summary} steps={recipe.steps} />
          </Card>
          <TableCard table={withTranscripts(ofValidation, validation)} />
        </Cards>
      )}
      <TableCard table={ofVotes} />
      <Section title="Training">
        {steps.length === 0 && <p class="muted">No step has been taken.</p>}
        <div class="cards plots">
          <CurveCards points={curves} />
        </div>
        <TableCard table={linked(stepsTable(summary), 'Step', rollouts)} />
        <TableCard table={curvesTable(curves)} />
      </Section>
    </>
  );
  const cautions = trainingCautions(summary);
  return parentRunPage({ summary, batches, title: headingOf(summary), cautions, content, recipe });
}
