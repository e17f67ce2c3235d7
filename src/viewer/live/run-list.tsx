import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { viewerPaths } from '../../core/viewer-paths.ts';
import { formatCount } from '../../reports/format-count.ts';
import { Notice } from '../../reports/pages/layout.tsx';
import { Verbatim } from '../../reports/pages/verbatim.tsx';
import { Message } from './message.tsx';
import { livePaths } from './paths.ts';
import { RunTable } from './run-table.tsx';
import { Advice } from './status.tsx';
import { FILTERS, type ListQuery, type RunListing } from './types.ts';
import { useLive } from './use-live.ts';

/** All that the list's URL holds. `pick` is the runs that are chosen for a comparison. */
export type ListState = ListQuery & { pick: string[] };

interface Parts {
  state: ListState;
  listing: RunListing;
  change: (changes: Partial<ListState>) => void;
}

const runs = (number: number): string => `${formatCount(number)} ${number === 1 ? 'run' : 'runs'}`;

function NoRuns(): JSX.Element {
  const commands = [
    'agent0 eval --benchmark documents --limit 20 --model mock',
    'agent0 eval --dataset tasks.csv --model my-model',
  ];
  return (
    <Message title="No runs yet" commands={commands}>
      <p>
        Start one, and it appears here. The model <code>mock</code> is scripted, and needs no key.
      </p>
      <p>
        If you expected runs, start <code>agent0 view</code> in the folder where you made them, or with the same{' '}
        <code>AGENT0_HOME</code> and <code>AGENT0_DATABASE_URL</code>.
      </p>
    </Message>
  );
}

function Filters({ state, listing, change }: Parts): JSX.Element {
  const filter = (name: keyof ListQuery, value: string): void => change({ [name]: value, page: undefined });
  return (
    <form class="controls filters" role="search" onSubmit={(event) => event.preventDefault()}>
      <input
        type="search"
        name="search"
        aria-label="Search runs"
        placeholder="Search by id, model or benchmark"
        value={state.search ?? ''}
        onInput={({ currentTarget }) => filter('search', currentTarget.value)}
      />
      {FILTERS.map((name) => {
        const values = [...new Set([...listing.choices[name], state[name] ?? ''])].filter(Boolean);
        return (
          <select
            name={name}
            aria-label={name[0]!.toUpperCase() + name.slice(1)}
            hidden={values.length === 0}
            value={state[name] ?? ''}
            onChange={({ currentTarget }) => filter(name, currentTarget.value)}
          >
            <option value="">{`Any ${name}`}</option>
            {values.map((value) => (
              <option key={value} value={value}>
                {value}
              </option>
            ))}
          </select>
        );
      })}
      {state.parent && <input type="hidden" name="parent" value={state.parent} />}
      <noscript>
        <button>Filter</button>
      </noscript>
    </form>
  );
}

function Pager({ state, listing: { page, pages } }: Omit<Parts, 'change'>): JSX.Element | null {
  const to = (other: number): string => viewerPaths.runs({ ...state, page: other > 1 ? other : undefined });
  if (pages <= 1) return null;
  return (
    <nav class="list-pages" aria-label="Pages">
      {page > 1 && (
        <a class="button" rel="prev" href={to(page - 1)}>
          Newer
        </a>
      )}
      <span class="muted">{`Page ${page} of ${pages}`}</span>
      {page < pages && (
        <a class="button" rel="next" href={to(page + 1)}>
          Older
        </a>
      )}
    </nav>
  );
}

/** A form, so that runs can be compared with no script too. Those chosen on other pages are its hidden fields. */
function Results({ state, listing, change }: Parts): JSX.Element {
  const { pick, parent } = state;
  const { rows, matching, all } = listing;
  const onPick = (id: string, isPicked: boolean): void =>
    change({ pick: isPicked ? [...pick, id] : pick.filter((other) => other !== id) });
  return (
    <form class="card" action={viewerPaths.compare([])}>
      <div class="list-head">
        <span class="muted" role="status">
          {matching === all ? runs(all) : `${formatCount(matching)} of ${runs(all)}`}
          {pick.length > 0 ? `, ${pick.length} chosen` : '. Tick two or more to compare.'}
        </span>
        {matching < all && <a href={viewerPaths.runs({ parent, pick })}>Clear the filters</a>}
        <button class={pick.length > 1 ? 'primary' : undefined}>Compare</button>
      </div>
      {pick.map((id) => !rows.some((row) => row.id === id) && <input type="hidden" name="pick" value={id} />)}
      {rows.length > 0 ? <RunTable rows={rows} picked={pick} onPick={onPick} /> : <p>No run passes these filters.</p>}
      <Pager state={state} listing={listing} />
    </form>
  );
}

export function RunList(first: Omit<Parts, 'change'>): JSX.Element {
  const [state, setState] = useState(first.state);
  const isMoving = ({ rows }: RunListing): boolean => rows.some(({ status }) => status === 'running');
  const { data: listing, problem } = useLive(livePaths.runs({ ...state, pick: [] }), first.listing, isMoving);
  const change = (changes: Partial<ListState>): void => {
    history.replaceState(null, '', viewerPaths.runs({ ...state, ...changes }));
    setState({ ...state, ...changes });
  };
  const { parent } = state;
  const stalled = `No worker is running, so ${runs(listing.withNoWorker)} cannot go on. Resume one from its page, or run \`agent0 up\` to go on with all.`;
  const notice = problem ?? (listing.withNoWorker > 0 && stalled);
  const isEmpty = listing.all === 0 && !parent;
  return (
    <>
      {!isEmpty && (
        <header class="page-header">
          <h1>
            {parent ? 'Child runs of ' : 'Runs'}
            {parent && (
              <a href={viewerPaths.run(parent)}>
                <Verbatim text={parent} />
              </a>
            )}
          </h1>
        </header>
      )}
      {notice && (
        <Notice>
          <Advice text={notice} />
        </Notice>
      )}
      {isEmpty && <NoRuns />}
      {!isEmpty && <Filters state={state} listing={listing} change={change} />}
      {!isEmpty && <Results state={state} listing={listing} change={change} />}
    </>
  );
}
