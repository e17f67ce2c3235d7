import type { JSX } from 'preact';
import { viewerPaths } from '../../../core/viewer-paths.ts';
import type { ListedSchedule } from '../../../engine/schedules/listing.ts';
import { mockLabel } from '../../../models/mock/label.ts';
import type { Run } from '../../../store/runs.ts';
import { command } from '../../terminal.ts';
import { Badge, Card, Notice } from '../layout.tsx';
import type { Page } from '../page.ts';
import { StackedTable } from '../stacked-table.tsx';
import { Verbatim } from '../verbatim.tsx';
import { alarmOf, formatMoment, type Verdict, verdictOf } from './verdict.ts';

const RECENT_RUNS = 14;

const verdictIn = ({ listing }: ListedSchedule, run: Run): Verdict => verdictOf(run, run.id === listing.baseline);

function nameCell({ listing }: ListedSchedule): JSX.Element {
  return (
    <>
      <a href={viewerPaths.schedule(listing.name)}>
        <b>{listing.name}</b>
      </a>
      <small>
        <Verbatim text={`${listing.model}${mockLabel(listing)} on ${listing.benchmarks.join(', ')}`} />
      </small>
    </>
  );
}

function latestCell(listed: ListedSchedule): JSX.Element {
  const run = listed.runs.at(-1);
  if (!run) return <span class="muted">It has not run yet</span>;
  const { label, tone } = verdictIn(listed, run);
  return (
    <>
      <Badge tone={tone}>{label}</Badge>
      <small>
        <a href={viewerPaths.run(run.id)}>{formatMoment(run.createdAt)}</a>
      </small>
    </>
  );
}

function recentCell(listed: ListedSchedule): JSX.Element | false {
  const squares = listed.runs.slice(-RECENT_RUNS).map((run) => {
    const { label, tone } = verdictIn(listed, run);
    const name = `${formatMoment(run.createdAt)}: ${label}`;
    return <a class={tone} href={viewerPaths.run(run.id)} title={name} aria-label={name} />;
  });
  return (
    squares.length > 0 && (
      <>
        <span class="recent">{squares}</span>
        <small>{listed.runs.length} in all</small>
      </>
    )
  );
}

function nextCell({ listing: { paused, nextRunAt, cron, timeZone } }: ListedSchedule, whyNone: string): JSX.Element {
  const next = nextRunAt ? formatMoment(nextRunAt) : <Badge tone="caution">{whyNone}</Badge>;
  return (
    <>
      {paused ? <Badge>paused</Badge> : next}
      <small>{`${cron} (${timeZone})`}</small>
    </>
  );
}

/** `problem` says why Temporal could not be asked. */
export function schedulesPage(schedules: ListedSchedule[], problem?: string): Page {
  const list =
    schedules.length === 0 ? (
      <Card title="No schedules yet">
        <p>A schedule evaluates a model on a timetable, and tells you when it gets worse. To create one:</p>
        <pre class="code">{`${command('schedule', 'create')} nightly --cron "0 2 * * *" --benchmark gsm8k --model my-model`}</pre>
      </Card>
    ) : (
      <Card>
        <StackedTable
          items={schedules}
          toneOf={(listed) => listed.runs.at(-1) && alarmOf(verdictIn(listed, listed.runs.at(-1)!))}
          columns={[
            ['Schedule', nameCell],
            ['Latest run', latestCell],
            ['Recent runs', recentCell],
            ['Next run', (listed) => nextCell(listed, problem ? 'unknown' : `needs ${command('up')}`)],
            ['Baseline', ({ listing }) => listing.baseline],
          ]}
        />
      </Card>
    );
  const content = [
    problem && <Notice>{`Temporal does not answer, so this is what the store knows. ${problem}`}</Notice>,
    list,
  ];
  return { title: 'Schedules', byline: schedules.length > 0 ? ['Times on this page are UTC'] : [], content };
}
