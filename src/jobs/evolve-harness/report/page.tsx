import { describeModel } from '../../../engine/results/phrases.ts';
import { Gain } from '../../../reports/pages/gain.tsx';
import { Card, Cards, Section, TableCard } from '../../../reports/pages/layout.tsx';
import type { Page } from '../../../reports/pages/page.ts';
import { CompareLink, parentRunPage } from '../../../reports/pages/parent-run.tsx';
import { IntervalPlot } from '../../../reports/pages/plots.tsx';
import type { Run } from '../../../store/runs.ts';
import type { LineageEntry } from '../lineage.ts';
import type { SearchRecipe } from '../recipe.ts';
import type { SearchSummary } from '../result-types.ts';
import { anchorOf, LineageTree } from './lineage-tree.tsx';
import { CandidateCostPlot, SearchPlot } from './plots.tsx';
import { candidatesTable, costTable, describeClaim, heldOutTable, searchNotes, searchTitle } from './text.ts';

export function searchPage(
  summary: SearchSummary,
  entries: LineageEntry[],
  recipe: SearchRecipe,
  batches: Run[],
): Page {
  const { candidates, heldOut } = summary;
  const standings = heldOut && [
    { ...heldOut.seed, name: 'seed' },
    ...(heldOut.gain ? [{ ...heldOut.frozen, name: 'frozen' }] : []),
  ];
  const table = candidatesTable(summary);
  const rows = table.rows.map(([iteration, ...cells], place) => [
    <a href={`#${anchorOf(place)}`}>{iteration}</a>,
    ...cells,
  ]);
  const content = (
    <>
      <Card title="Gain on the held-out tasks">
        {heldOut?.gain && <Gain change={heldOut.gain} isShown={heldOut.gainShown} />}
        <p class="claim">{describeClaim(summary)}</p>
        {searchNotes(summary).map((text) => (
          <p class="muted">{text}</p>
        ))}
        {heldOut?.gain && (
          <p class="links">
            <CompareLink runIds={[heldOut.seed.runId, heldOut.frozen.runId]}>Read the tasks that flipped</CompareLink>
          </p>
        )}
      </Card>
      <Cards>
        {standings && (
          <Card title="Overall, held out">
            <IntervalPlot scores={standings} />
          </Card>
        )}
        {candidates.length > 0 && (
          <>
            <Card title="Validation score, with a line from each parent">
              <SearchPlot candidates={candidates} />
            </Card>
            <Card title="Cost against validation score">
              <CandidateCostPlot candidates={candidates} />
            </Card>
          </>
        )}
      </Cards>
      <TableCard table={heldOutTable(summary)} />
      <TableCard table={costTable(summary)} />
      {candidates.length > 0 && (
        <Section id="lineage" title="Lineage">
          <Card>
            <LineageTree summary={summary} entries={entries} batches={batches} />
          </Card>
          <div class="outcomes">
            <TableCard table={{ ...table, rows }} />
          </div>
        </Section>
      )}
    </>
  );
  const title = `${describeModel(summary)}: ${searchTitle(summary)}`;
  return parentRunPage({ summary, batches, title, cautions: summary.warnings, content, recipe });
}
