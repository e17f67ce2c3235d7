import type { JSX } from 'preact';
import type { CellSummary, Ranking } from '../../../core/types/ranking.ts';
import { type Query, viewerPaths, withQuery } from '../../../core/viewer-paths.ts';
import { signed } from '../../gate-phrases.ts';
import { formatP, keyOf, pairOf, rankingTable, unrankedTable } from '../../ranking.ts';
import { Card, Cards, Table, TableCard } from '../layout.tsx';
import { ViewerLink } from '../medium.tsx';
import { linked } from '../parent-run.tsx';
import { Verbatim } from '../verbatim.tsx';
import { CostPlot } from './cost-plot.tsx';
import { Letter, letterOf } from './run-name.tsx';

interface Props {
  ranking: Ranking;
  cells?: CellSummary[];
  /** What a link to another view of this page must keep of its query. */
  kept: Query;
}

/** The score comes early, so that a phone shows it without scrolling. */
function RankingTable({ ranking, cells }: Props): JSX.Element {
  const { title, head, rows } = rankingTable(ranking, cells);
  const score = head.findIndex((heading) => heading.startsWith('Score'));
  const rest = (row: string[]): string[] => row.toSpliced(score, 1).slice(2);
  const table = {
    title,
    head: ['', head[0]!, head[1]!, head[score]!, ...rest(head)],
    rows: rows.map((row, place) => [
      <Letter letter={letterOf(place)} />,
      row[0]!,
      <ViewerLink href={viewerPaths.run(ranking.runs[place]!.runId)}>{row[1]}</ViewerLink>,
      <b>{row[score]}</b>,
      ...rest(row),
    ]),
  };
  return (
    <Card title={title}>
      <div class="ranking">
        <Table table={table} />
      </div>
      <p class="muted key">{keyOf(ranking).join(' ')}</p>
    </Card>
  );
}

function PairsGrid({ ranking, kept }: Props): JSX.Element {
  const ids = ranking.runs.map(({ runId }) => runId);
  const cell = (left: string, right: string): JSX.Element | string => {
    const pair = left !== right && pairOf(ranking, left, right);
    if (!pair) return '';
    const isHigher = pair.higher === left;
    const tone = pair.significant ? (isHigher ? 'right' : 'wrong') : undefined;
    return (
      <a class={tone} href={withQuery('', { ...kept, left, right })}>
        {signed(isHigher ? pair.difference : -pair.difference)} <small>p {formatP(pair.pValue)}</small>
      </a>
    );
  };
  const letters = ids.map((_, place) => <Letter letter={letterOf(place)} />);
  const rows = ids.map((left, place) => [letters[place], ...ids.map((right) => cell(left, right))]);
  return (
    <div class="pairs">
      <Table table={{ title: 'Every pair', head: ['', ...letters], rows }} />
      <p class="muted key">
        The row's score minus the column's, in points. Shaded differences are significant. Each leads to the tasks that
        flipped.
      </p>
    </div>
  );
}

/** The figures of `compare` for more than two runs, or of a matrix. */
export function RankedRuns(props: Props): JSX.Element {
  const { ranking } = props;
  const { runs, unranked, prompts } = ranking;
  const unrankedIds = unranked.map(({ runId }) => runId);
  return (
    <>
      {runs.length > 0 && <RankingTable {...props} />}
      <TableCard table={linked(unrankedTable(ranking), 'Run', unrankedIds)} />
      {runs.length > 1 && (
        <Cards>
          <Card title="Cost against score">
            <CostPlot ranking={ranking} />
          </Card>
          <Card title="Every pair">
            <PairsGrid {...props} />
          </Card>
        </Cards>
      )}
      {prompts.length > 1 && (
        <Cards>
          {prompts.map((prompt, index) => (
            <Card title={`Prompt ${index + 1}`}>
              <pre class="code clipped">
                <Verbatim text={prompt} />
              </pre>
            </Card>
          ))}
        </Cards>
      )}
    </>
  );
}
