import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { formatCount } from '../../format-count.ts';
import { Notice } from '../layout.tsx';
import { RawText, RawTextSwitch } from '../passage.tsx';
import { SearchBox } from '../samples/filters.tsx';
import { useLoaded } from '../use-loaded.ts';
import { urlWith, useQuery } from '../use-query.ts';
import { FlipCard } from './flip-card.tsx';
import { flipsInFile, flipsInViewer, type PackedFlips } from './flip-source.ts';
import type { Choice } from './run-name.tsx';
import { FLIP_PARAMS, type FlipPage, type FlipParams, FLIPS_PER_PAGE, type Pair, pairIn } from './select-flips.ts';

export interface FlipBrowserProps {
  /** A file's own tasks, or the ids for which the viewer is asked. */
  origin: PackedFlips | string[];
  choices: Choice[];
  usual: Pair;
}

interface Controls {
  params: FlipParams;
  onChange: (changes: FlipParams) => void;
}

const SIDES = ['left', 'right'] as const;

const WHOLE_LIST: FlipParams = { task: '', of: '', page: '' };

function RunChoice({
  choices,
  pair,
  onChange,
}: Pick<Controls, 'onChange'> & { choices: Choice[]; pair: Pair }): JSX.Element {
  const inOrder = choices.toSorted(
    ({ letter: one }, { letter: other }) => one.length - other.length || one.localeCompare(other),
  );
  const [left, right] = pair.map((place) => choices[place]!.runId);
  return (
    <div class="replies">
      {SIDES.map((side) => (
        <select
          id={side}
          aria-label={`The run on the ${side}`}
          value={side === 'left' ? left : right}
          onChange={({ currentTarget }) => onChange({ left, right, [side]: currentTarget.value, better: '' })}
        >
          {inOrder.map(({ runId, letter, name }) => (
            <option value={runId}>{`${letter}: ${name}`}</option>
          ))}
        </select>
      ))}
    </div>
  );
}

function Directions({
  page: { wins },
  shown,
  params,
  onChange,
}: Controls & { page: FlipPage; shown: Choice[] }): JSX.Element {
  const chosen = SIDES.find((side) => side === params.better);
  const chips = [
    { side: undefined, label: 'All', count: wins[0] + wins[1] },
    ...SIDES.map((side, at) => ({ side, label: `${shown[at]!.letter} is better`, count: wins[at]! })),
  ];
  return (
    <>
      {chips.map(({ side, label, count }) => (
        <button class="chip" aria-pressed={side === chosen && !params.task} onClick={() => onChange({ better: side })}>
          {label} <span class="count">{formatCount(count)}</span>
        </button>
      ))}
    </>
  );
}

function Pager({ page, onTurn }: { page: FlipPage; onTurn: (page: number) => void }): JSX.Element | null {
  const { total, offset, tasks } = page;
  const number = offset / FLIPS_PER_PAGE + 1;
  if (total <= FLIPS_PER_PAGE) return null;
  return (
    <div class="pager">
      <button disabled={offset === 0} onClick={() => onTurn(number - 1)}>
        Previous
      </button>
      <span class="muted">{`${formatCount(offset + 1)}–${formatCount(offset + tasks.length)} of ${formatCount(total)}`}</span>
      <button disabled={offset + tasks.length >= total} onClick={() => onTurn(number + 1)}>
        Next
      </button>
    </div>
  );
}

function whyNone({ pair, wins }: FlipPage, { task }: FlipParams, isFile: boolean): string {
  if (pair[0] === pair[1]) return 'Choose two different runs.';
  if (wins[0] + wins[1] === 0) return 'These two runs have the same score on every task that they share.';
  const where = isFile ? ' in this file' : '';
  return task ? `Task ${task} is not among the flipped tasks${where}.` : `No flipped task${where} matches.`;
}

/** The tasks on which two of the runs differ, with their replies side by side. */
export function FlipBrowser({ origin, choices, usual }: FlipBrowserProps): JSX.Element {
  const [params, change] = useQuery<keyof FlipParams>();
  const pair = pairIn(
    params,
    choices.map(({ runId }) => runId),
    usual,
  );
  const named = { left: choices[pair[0]]!.runId, right: choices[pair[1]]!.runId };
  const isFile = !Array.isArray(origin);
  const {
    value: page,
    problem,
    isLoading,
  } = useLoaded(
    async (signal) =>
      isFile ? flipsInFile(origin, pair, params) : flipsInViewer(origin, { ...params, ...named }, signal),
    FLIP_PARAMS.map((name) => params[name]),
  );
  const shown = (page?.pair ?? pair).map((place) => choices[place]!);

  const root = useRef<HTMLDivElement>(null);
  const shouldScroll = useRef(FLIP_PARAMS.some((name) => params[name]));
  useEffect(() => {
    if (isLoading || !shouldScroll.current) return;
    shouldScroll.current = false;
    root.current!.focus({ preventScroll: true });
    root.current!.scrollIntoView();
  }, [isLoading]);

  const filter = (changes: FlipParams): void => change({ ...changes, ...WHOLE_LIST });
  /** The browser's Back button undoes it. */
  const goTo = (changes: FlipParams): void => {
    history.pushState(null, '', location.href);
    shouldScroll.current = true;
    change(changes);
  };
  const open = (event: MouseEvent, task: FlipParams): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // these open the link in a new tab or window
    event.preventDefault();
    if (!params.task) goTo(task);
  };

  return (
    <div ref={root} class={`flips ${params.task ? 'one' : 'many'}`} tabindex={-1} aria-busy={isLoading}>
      {choices.length > 2 && <RunChoice choices={choices} pair={pair} onChange={filter} />}
      <div class="controls" role="search">
        {page && <Directions page={page} shown={shown} params={params} onChange={filter} />}
        <SearchBox params={params} onChange={filter} />
        <RawText value={Boolean(params.raw)}>
          <RawTextSwitch onChange={(isRaw) => change({ raw: isRaw ? '1' : '' })} />
        </RawText>
      </div>
      {problem && <Notice tone="wrong">{problem}</Notice>}
      {params.task && (
        <p class="links">
          <button onClick={() => goTo({ task: '', of: '' })}>All flipped tasks</button>
        </p>
      )}
      {page?.total === 0 && <Notice tone="neutral">{whyNone(page, params, isFile)}</Notice>}
      <RawText value={Boolean(params.raw)}>
        {page?.tasks.map((task) => {
          const key = { ...named, task: task.id, of: task.benchmark };
          return (
            <FlipCard
              key={JSON.stringify([page.pair, task.benchmark, task.id])}
              task={task}
              choices={shown}
              images={page.images}
              href={urlWith(key)}
              onOpen={(event) => open(event, key)}
            />
          );
        })}
      </RawText>
      {page && <Pager page={page} onTurn={(number) => goTo({ page: number > 1 ? String(number) : '' })} />}
    </div>
  );
}
