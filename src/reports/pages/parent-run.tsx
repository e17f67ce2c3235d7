import type { ComponentChildren, JSX } from 'preact';
import type { RunSummary } from '../../core/types/results.ts';
import { viewerPaths } from '../../core/viewer-paths.ts';
import { episodeCount } from '../../engine/settings/settings.ts';
import type { Run } from '../../store/runs.ts';
import { tableOf, type TextTable } from '../tables.ts';
import { describeUsage } from '../terminal.ts';
import { Card, Folded, FoldedJson, Notice, Notices, Section, Table, type Tabular } from './layout.tsx';
import { InFile, InViewer, ViewerLink } from './medium.tsx';
import type { Page } from './page.ts';

/** Makes the cell of each row in one column a link to a run's transcripts. A row with no id keeps its text. */
export function linked(table: TextTable, heading: string, runIds: (string | undefined)[]): Tabular {
  const column = table.head.indexOf(heading);
  const rows = table.rows.map((row, place) => {
    const runId = runIds[place];
    return row.map((cell, at) =>
      at === column && runId ? <ViewerLink href={viewerPaths.run(runId)}>{cell}</ViewerLink> : cell,
    );
  });
  return { ...table, rows };
}

/** Leads to the tasks that flipped between two child runs. */
export function CompareLink({ runIds, children }: { runIds: [string, string]; children: string }): JSX.Element {
  return (
    <InViewer>
      <a href={viewerPaths.compare(runIds)}>{children}</a>
    </InViewer>
  );
}

function ChildRuns({ batches }: { batches: Run[] }): JSX.Element {
  const table = tableOf('Child runs', batches, {
    Run: ({ id }) => id,
    Status: ({ status }) => status,
    'Samples saved': ({ saved, settings }) => `${saved} of ${episodeCount(settings)}`,
  });
  return (
    <Folded summary={`Child runs, whose own reports hold the transcripts: ${batches.length}`}>
      <Table table={table} />
    </Folded>
  );
}

interface ParentRun {
  summary: RunSummary;
  /** Its child runs, oldest first. */
  batches: Run[];
  title: string;
  cautions: string[];
  content: ComponentChildren;
  recipe: object;
}

/** The frame of the page of a job that samples through child runs. */
export function parentRunPage({ summary, batches, title, cautions, content, recipe }: ParentRun): Page {
  const { runId, status, reason, createdAt } = summary;
  return {
    title,
    byline: [`Run ${runId}`, status, createdAt.slice(0, 10), describeUsage(summary)],
    content: (
      <div class="job">
        <InFile>{reason && <Notice>{reason}</Notice>}</InFile>
        <Notices texts={cautions} />
        {content}
        <Section title="The run">
          <Card>
            <InFile>{batches.length > 0 && <ChildRuns batches={batches} />}</InFile>
            <FoldedJson summary="Recipe" value={recipe} />
          </Card>
        </Section>
      </div>
    ),
  };
}
