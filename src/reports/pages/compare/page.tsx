import type { MatrixSummary } from '../../../core/types/ranking.ts';
import type { Compared, ComparedMany } from '../../../engine/compare/compared.ts';
import type { Store } from '../../../store/store.ts';
import { checksTable } from '../../gate-checks.ts';
import { cautionsOfMatrix } from '../../matrix.ts';
import { entrantColumns, entrantsIn } from '../../ranking.ts';
import { describeUsage } from '../../terminal.ts';
import { Island } from '../island.tsx';
import { Notices, Section, TableCard } from '../layout.tsx';
import type { Page, PageContext } from '../page.ts';
import { packFlips } from './pack-flips.ts';
import { PairedRuns } from './paired-runs.tsx';
import { RankedRuns } from './ranked-runs.tsx';
import { usualPair } from './read-flips.ts';
import { type Choice, letterOf } from './run-name.tsx';

/** Two runs are lettered as they were named, and more by their ranks. */
function choicesOf(compared: Compared): Choice[] {
  const ranking = 'ranking' in compared && compared.ranking;
  const columns = Object.entries(entrantColumns(ranking ? entrantsIn(ranking) : compared.entrants));
  return compared.entrants.map((entrant, place) => ({
    runId: entrant.runId,
    letter: letterOf(ranking ? ranking.runs.findIndex(({ runId }) => runId === entrant.runId) : place),
    name: columns
      .flatMap(([heading, cell]) => (cell ? `${heading === 'Prompt' ? 'prompt ' : ''}${cell(entrant)}` : []))
      .join(' · '),
  }));
}

/** `ids` are those that were compared, which may include a matrix's. */
async function flipsSection(
  store: Store,
  compared: Compared,
  ids: string[],
  { medium }: PageContext,
): Promise<Omit<Page, 'title' | 'byline'>> {
  const { entrants, flips } = compared;
  if (entrants.length < 2) return { content: null };
  const packed = medium === 'file' ? await packFlips(store, compared) : undefined;
  const held = packed?.flips.length ?? flips.length;
  const omissions =
    held < flips.length
      ? [`The page holds ${held} of the ${flips.length} tasks on which the runs differ. The viewer has all.`]
      : [];
  const content = (
    <Section id="flips" title="Tasks that flipped">
      <Notices texts={omissions} />
      <Island
        name="flips"
        props={{ origin: packed ?? ids, choices: choicesOf(compared), usual: usualPair(compared) }}
      />
    </Section>
  );
  return { content, samples: packed?.samples.length, omissions };
}

export async function comparisonPage(
  store: Store,
  compared: Compared,
  ids: string[],
  context: PageContext,
): Promise<Page> {
  const flips = await flipsSection(store, compared, ids, context);
  if ('comparison' in compared) {
    const { comparison } = compared;
    const content = [
      <Notices texts={comparison.notes} />,
      <PairedRuns comparison={comparison} choices={choicesOf(compared)} />,
      flips.content,
    ];
    const byline = ['Scores are on the tasks that both runs have scored.'];
    return { ...flips, title: `From ${comparison.first} to ${comparison.second}`, byline, content };
  }
  const { ranking } = compared;
  const content = [
    <Notices texts={ranking.notes} />,
    <RankedRuns ranking={ranking} kept={context.medium === 'viewer' ? { run: ids } : {}} />,
    flips.content,
  ];
  const byline = ['Scores are on the tasks that all ranked runs share.'];
  return { ...flips, title: `${entrantsIn(ranking).length} runs compared`, byline, content };
}

export async function matrixPage(
  store: Store,
  compared: ComparedMany,
  matrix: MatrixSummary,
  context: PageContext,
): Promise<Page> {
  const { runId, status, createdAt, cells } = matrix;
  const flips = await flipsSection(store, compared, [runId], context);
  const content = [
    <Notices texts={[...new Set([...cautionsOfMatrix(matrix), ...compared.ranking.notes])]} />,
    <RankedRuns ranking={compared.ranking} cells={cells} kept={{}} />,
    <TableCard table={checksTable(matrix)} />,
    flips.content,
  ];
  return {
    ...flips,
    title: `Matrix ${runId}`,
    byline: [status, createdAt.slice(0, 10), describeUsage(matrix)],
    content,
  };
}
