import type { JSX } from 'preact';
import { viewerPaths } from '../../../core/viewer-paths.ts';
import { describeModel } from '../../../engine/results/phrases.ts';
import type { Night, Trend, TrendBaseline } from '../../../engine/schedules/trend.ts';
import { mockField } from '../../../models/mock/label.ts';
import { sumOf } from '../../../stats/sums.ts';
import type { Schedule } from '../../../store/schedules.ts';
import { describeSpending } from '../../facts.ts';
import { describeGate, signed } from '../../gate-phrases.ts';
import { shortScore } from '../../tables.ts';
import { command } from '../../terminal.ts';
import { Badge, Card, Facts, Notice } from '../layout.tsx';
import type { Page } from '../page.ts';
import { StackedTable } from '../stacked-table.tsx';
import { Verbatim } from '../verbatim.tsx';
import { CostTrend, scoreOf, ScoreTrend } from './trend-plots.tsx';
import { alarmOf, formatMoment, type Verdict, verdictOf } from './verdict.ts';

interface Shown {
  schedule: Schedule;
  trend: Trend;
  /** The viewer's address, which a file's links need. */
  origin: string;
}

const verdictIn = ({ baseline }: Trend, night: Night): Verdict => verdictOf(night, night.runId === baseline?.name);

/** The schedule's averages, and then its benchmarks. */
function namesOf({ nights: [first] }: Trend): string[] {
  const names = first
    ? [...first.averages.map(({ name }) => name), ...first.results.map((each) => each.benchmark)]
    : [];
  return [...new Set(names)];
}

function notesOn(night: Night, { baseline }: Trend): string {
  const { modelChange, reason, gate, regradedFrom, status, results, progress } = night;
  const unjudged = status === 'completed' ? sumOf(results, ({ missing }) => missing) : 0;
  return [
    status !== 'completed' && `${progress.saved} of ${progress.total} samples saved`,
    modelChange,
    reason ?? gate?.unchecked,
    gate?.minScore?.scores.some(({ isBelow }) => isBelow) && `below the minimum of ${gate.minScore.least}%`,
    gate?.baseline && gate.baseline !== baseline?.name && `its baseline was ${gate.baseline}`,
    regradedFrom && `regraded from grader ${regradedFrom}`,
    unjudged > 0 && `without ${unjudged} answers that the judge has not seen`,
  ]
    .filter(Boolean)
    .join('; ');
}

function ComparisonLink({ night, origin }: { night: Night; origin: string }): JSX.Element | null {
  if (!night.comparedWith || night.results.every(({ score }) => score === null)) return null;
  return <a href={origin + viewerPaths.compare([night.comparedWith, night.runId])}>Compare with the baseline</a>;
}

function NightScore({ night, name }: { night: Night; name: string }): JSX.Element {
  const scored = scoreOf(night, name);
  const change = night.gate?.comparisons.find(({ benchmark }) => benchmark === name);
  return (
    <>
      <span class="figure">{shortScore(scored)}</span>
      {scored.score !== null && night.status !== 'completed' && ', partial'}{' '}
      {change && <Badge tone={change.regressed ? 'wrong' : 'neutral'}>{signed(change.difference)}</Badge>}
    </>
  );
}

function Latest({ trend, origin }: Shown): JSX.Element {
  const night = trend.nights.at(-1)!;
  const { label, tone } = verdictIn(trend, night);
  const notes = notesOn(night, trend);
  return (
    <Card title="The latest run">
      <p class="verdict">
        <b class={tone}>{label}</b> <span class="muted">{formatMoment(night.createdAt)}</span>
      </p>
      {night.gate && <p class="lines">{describeGate(night.gate)}</p>}
      {notes && <p class="muted">{<Verbatim text={notes} />}</p>}
      <p class="links">
        <a href={origin + viewerPaths.run(night.runId)}>Open the run</a>
        <ComparisonLink night={night} origin={origin} />
      </p>
    </Card>
  );
}

function Baseline({ baseline, schedule, origin }: Omit<Shown, 'trend'> & { baseline: TrendBaseline }): JSX.Element {
  const { name, kind, scores } = baseline;
  const pin = command('schedule', 'pin', schedule.name, '--run', 'ID');
  return (
    <Card title="The baseline">
      <p class="verdict">
        {kind === 'run' ? <a href={origin + viewerPaths.run(name)}>{name}</a> : name}{' '}
        {kind === 'file' && <Badge>a file</Badge>}
      </p>
      {kind === 'deleted' && (
        <Notice>{`It has been deleted, so no gate can be decided. Choose another: ${pin}`}</Notice>
      )}
      <Facts
        rows={scores.map((each) => [each.name, each.ci95 || each.score === null ? shortScore(each) : `${each.score}%`])}
      />
    </Card>
  );
}

function Nights({ trend, origin }: Shown): JSX.Element {
  const started = (night: Night): JSX.Element => (
    <>
      <a class="figure" href={origin + viewerPaths.run(night.runId)}>
        {formatMoment(night.createdAt)}
      </a>
      <small>{night.runId}</small>
    </>
  );
  const result = (night: Night): JSX.Element => {
    const { label, tone } = verdictIn(trend, night);
    return (
      <>
        <Badge tone={tone}>{label}</Badge>
        <small>
          <ComparisonLink night={night} origin={origin} />
        </small>
      </>
    );
  };
  const scores = namesOf(trend).map((name): [string, (night: Night) => JSX.Element] => [
    name,
    (night) => <NightScore night={night} name={name} />,
  ]);
  return (
    <Card title="Runs">
      <StackedTable
        items={trend.nights.toReversed()}
        toneOf={(night) => alarmOf(verdictIn(trend, night))}
        columns={[
          ['Started', started],
          ['Result', result],
          ...scores,
          ['Cost', (night) => describeSpending(night.usage, night)],
          ['Note', (night) => notesOn(night, trend) && <Verbatim text={notesOn(night, trend)} />],
        ]}
      />
    </Card>
  );
}

function Plots({ schedule, trend, origin }: Shown): JSX.Element {
  const { nights, baseline } = trend;
  const isBenchmark = (name: string): boolean => nights[0]!.results.some(({ benchmark }) => benchmark === name);
  return (
    <>
      {namesOf(trend).map((name) => (
        <Card title={name}>
          <ScoreTrend
            name={name}
            nights={nights}
            baseline={baseline?.scores.find((each) => each.name === name)?.score}
            minimum={isBenchmark(name) ? schedule.limits.minScore : undefined}
            linkTo={({ runId }) => origin + viewerPaths.run(runId)}
          />
        </Card>
      ))}
      <Card title="Cost, with unconfirmed calls in a lighter shade">
        <CostTrend nights={nights} />
      </Card>
    </>
  );
}

/** A file is given the viewer's address, and its links lead there. */
export function trendPage(schedule: Schedule, trend: Trend, origin = ''): Page {
  const { name, cron, timeZone, settings, paused } = schedule;
  const { nights, baseline, runs } = trend;
  const shown = { schedule, trend, origin };
  const model = { model: settings.model, ...mockField(settings), served: nights.flatMap(({ served }) => served) };
  const content = (
    <>
      {runs === 0 && (
        <Notice tone="accent">{`It has not run yet. Start a run now: ${command('schedule', 'trigger', name)}`}</Notice>
      )}
      <div class="cards">
        {runs > 0 && <Latest {...shown} />}
        {baseline && <Baseline {...shown} baseline={baseline} />}
      </div>
      {nights.length < runs && (
        <Notice tone="neutral">
          These are the latest {nights.length} runs.{' '}
          <a href={viewerPaths.schedule(name, { all: 1 })}>Show all {runs}</a>
        </Notice>
      )}
      {runs > 0 && <Plots {...shown} />}
      {runs > 0 && <Nights {...shown} />}
      {origin && (
        <p class="muted">
          Links lead to the viewer. Run <code>agent0 view</code> to start it and sign in.
        </p>
      )}
    </>
  );
  const byline = [`${cron} (${timeZone})`, ...(paused ? ['paused'] : []), 'Times on this page are UTC'];
  return { title: `${name}: ${describeModel(model)}`, byline, content };
}
