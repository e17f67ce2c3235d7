import * as Plot from '@observablehq/plot';
import type { JSX } from 'preact';
import { describeModel } from '../../../engine/results/phrases.ts';
import { curvesTable } from '../../../reports/curves.ts';
import { CurveCards, StepCard } from '../../../reports/pages/curves.tsx';
import { Gain } from '../../../reports/pages/gain.tsx';
import { Card, Cards, Section, TableCard } from '../../../reports/pages/layout.tsx';
import type { Page } from '../../../reports/pages/page.ts';
import { CompareLink, linked, parentRunPage } from '../../../reports/pages/parent-run.tsx';
import { Chart, COLOURS, IntervalPlot } from '../../../reports/pages/plots.tsx';
import type { TextTable } from '../../../reports/tables.ts';
import { SIGNIFICANCE } from '../../../stats/paired.ts';
import type { Run } from '../../../store/runs.ts';
import { inBand } from '../../train/method/vote.ts';
import type { History } from '../outcomes.ts';
import type { Recipe } from '../recipe.ts';
import type { CoevolutionSummary } from '../result-types.ts';
import { type BatchName, childRunIdOf } from '../stages.ts';
import {
  coevolutionCautions,
  curriculumTable,
  curvesOf,
  describeBest,
  endingsTable,
  iterationsTable,
  labelsTable,
  levelsTable,
  poolTable,
  stepsInOrder,
  stepsTable,
  titleOf,
} from './text.ts';

function VotesPlot({ history: { frontier }, recipe }: { history: History; recipe: Recipe }): JSX.Element {
  const { votes, method } = recipe;
  const bars = frontier.flatMap(({ iteration, value }) =>
    value.voteHistogram.map((tasks, count) => {
      const isKept = count > 0 && inBand(count / votes, method.band);
      return { iteration, count, tasks, colour: isKept ? COLOURS.accent : COLOURS.muted };
    }),
  );
  const most = Math.max(2, ...bars.map(({ tasks }) => tasks));
  const options: Plot.PlotOptions = {
    height: 56 + 70 * frontier.length,
    marginBottom: 38,
    marginRight: 76,
    x: { label: 'votes for the label', tickFormat: (count: number) => (count % Math.ceil(votes / 10) ? '' : count) },
    y: { label: null, domain: [0, most], ticks: 2, grid: true, tickSize: 0, tickFormat: 'd' },
    fy: { label: null, padding: 0.2, tickFormat: (iteration: number) => `iteration ${iteration}` },
    marks: [Plot.barY(bars, { x: 'count', y: 'tasks', fy: 'iteration', fill: 'colour' })],
  };
  const legend = [
    { name: 'tasks in the frontier', colour: COLOURS.accent },
    { name: 'left out', colour: COLOURS.muted },
  ];
  return <Chart options={options} legend={legend} />;
}

function HeldOutCards({ summary }: { summary: CoevolutionSummary }): JSX.Element {
  const { baseline, iterations } = summary;
  if (!baseline) return <p class="muted">The base model has not been measured on the held-out tasks yet.</p>;
  const named = iterations.map((each) => ({ ...each, name: `iteration ${each.iteration}` }));
  const latest = named.at(-1);
  const scores = [{ ...baseline.withoutTool, name: 'base, no tool' }, { ...baseline, name: 'base' }, ...named];
  return (
    <Cards>
      {latest?.gain && (
        <Card title={`Held-out gain after ${latest.name}`}>
          <Gain change={latest.gain} isShown={latest.gain.pValue < SIGNIFICANCE} />
          {describeBest(summary).map((text) => (
            <p class="muted">{text}</p>
          ))}
          <p class="links">
            <CompareLink runIds={[baseline.evaluationRunId, latest.evaluationRunId]}>
              Read the tasks that flipped
            </CompareLink>
          </p>
        </Card>
      )}
      <Card title="Held-out score">
        <IntervalPlot scores={scores} />
        {!latest?.gain && describeBest(summary).map((text) => <p class="muted">{text}</p>)}
      </Card>
    </Cards>
  );
}

function examplesTable({ iteration, value }: History['frontier'][number]): TextTable {
  return {
    title: `Frontier tasks of iteration ${iteration}`,
    head: ['Task', 'Majority answer', 'Share of votes'],
    rows: value.examples.map(({ question, label, p }) => [question, label, p.toFixed(2)]),
  };
}

export function coevolutionPage(summary: CoevolutionSummary, history: History, recipe: Recipe, batches: Run[]): Page {
  const { runId, baseline, iterations } = summary;
  const stored = new Set(batches.map(({ id }) => id));
  const idOf = (batch: BatchName, { iteration, step }: { iteration: number; step?: number }): string | undefined =>
    [childRunIdOf({ runId, iteration, batch, step })].find((id) => stored.has(id));
  const executors = [baseline, ...iterations].map((each) => each?.evaluationRunId);
  const pools = history.frontier.map(({ iteration }) => idOf('votes', { iteration }));
  const steps = stepsInOrder(history).map((step) => idOf(step.agent === 'executor' ? 'rollouts' : 'proposals', step));
  const passes = iterations.flatMap(({ iteration, firstExecutorPassRate: rate }) =>
    rate ? { name: `iteration ${iteration}`, ...rate } : [],
  );
  const calls = (['curriculum', 'executor'] as const).flatMap((series) =>
    history[series].map(({ value }, index) => ({ series, step: index + 1, value: value.statistics.meanToolCalls })),
  );
  const content = (
    <>
      <HeldOutCards summary={summary} />
      <TableCard
        table={linked(iterationsTable(summary), 'Executor', [idOf('without-tool', { iteration: 0 }), ...executors])}
      />
      <TableCard table={endingsTable(summary)} />
      <TableCard table={levelsTable(summary)} />
      {pools.length > 0 && (
        <Section title="The curriculum">
          <Cards>
            <Card title="The spread of votes in each pool">
              <VotesPlot history={history} recipe={recipe} />
            </Card>
            {passes.length > 0 && (
              <Card title="The first executor's pass rate on each pool, by its labels">
                <IntervalPlot scores={passes} />
              </Card>
            )}
          </Cards>
          <TableCard table={curriculumTable(summary)} />
          <TableCard table={labelsTable(summary)} />
          <TableCard table={linked(poolTable(history), 'Distinct', pools)} />
          <div class="prose">
            {history.frontier.map((frontier) => (
              <TableCard table={examplesTable(frontier)} />
            ))}
          </div>
        </Section>
      )}
      <Section title="Training">
        {steps.length === 0 && <p class="muted">No step has been taken.</p>}
        <div class="cards plots">
          <CurveCards points={curvesOf(history)} />
          <StepCard title="The executor's tool calls an attempt" values={calls} />
        </div>
        <TableCard table={linked(stepsTable(history), 'Agent', steps)} />
        <TableCard table={curvesTable(curvesOf(history))} />
      </Section>
    </>
  );
  const title = `Co-evolution of ${describeModel(summary)}: ${titleOf(summary)}`;
  return parentRunPage({ summary, batches, title, cautions: coevolutionCautions(summary), content, recipe });
}
