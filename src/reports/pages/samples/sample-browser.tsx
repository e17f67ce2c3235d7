import type { JSX } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { SampleKey, SamplePage } from '../../../core/types/samples.ts';
import { Notice } from '../layout.tsx';
import { RawText } from '../passage.tsx';
import { type Loaded, useLoaded } from '../use-loaded.ts';
import { useQuery } from '../use-query.ts';
import { Sought } from '../verbatim.tsx';
import { Causes } from './causes.tsx';
import { SampleDetail } from './detail.tsx';
import { type Facets, Filters, KindChips } from './filters.tsx';
import { SampleList } from './list.tsx';
import type { Packed } from './packed.ts';
import { FILTER_PARAMS, keyOf, type Params, paramsOf, queryOf } from './params.ts';
import { fileSource, type SampleSource, viewerSource } from './source.ts';

export interface SampleBrowserProps {
  /** A file's own samples, or the path of the run's page in the viewer. */
  origin: Packed | string;
  facets: Facets;
  hasRepeats: boolean;
  /** More samples may come. */
  isLive: boolean;
}

const NO_SAMPLE: Params = { sample: '', of: '', try: '' };

/** `first` is the first row that the query ever gave, so that new samples do not replace the one being read. */
type Listing = SamplePage & { offset: number; first: SampleKey | undefined };

function useListing(source: SampleSource, params: Params, isLive: boolean): Loaded<Listing> {
  const query = queryOf(params);
  let first: SampleKey | undefined;
  const load = async (signal: AbortSignal): Promise<Listing> => {
    const page = await source.list(params, signal);
    first ??= page.rows[0];
    return { ...page, offset: query.offset, first };
  };
  return useLoaded(load, query, isLive);
}

export function SampleBrowser({ origin, facets, hasRepeats, isLive }: SampleBrowserProps): JSX.Element {
  const source = useMemo(() => (typeof origin === 'string' ? viewerSource(origin) : fileSource(origin)), [origin]);
  const [params, change] = useQuery<keyof Params>();
  const listing = useListing(source, params, isLive);
  const page = listing.value;
  const named = keyOf(params, facets.benchmark[0]!);
  const open = named ?? page?.first;
  const sample = useLoaded(async (signal) => open && source.read(open, signal), [open && paramsOf(open)], isLive);
  const shown = sample.value;
  const problem = listing.problem ?? sample.problem;
  const isBusy = listing.isLoading || sample.isLoading;

  const root = useRef<HTMLDivElement>(null);
  const isLinkedTo = useRef(!location.hash && [...FILTER_PARAMS, 'sample' as const].some((name) => params[name]));
  useEffect(() => {
    if (isBusy || !isLinkedTo.current) return;
    isLinkedTo.current = false;
    root
      .current!.querySelector(named ? '#detail' : '.controls')
      ?.scrollIntoView({ block: named ? 'nearest' : 'start' });
  }, [isBusy]);

  const filter = (changes: Params): void => change({ ...changes, ...NO_SAMPLE, page: '' });
  const nameOf = ({ taskId, repeat }: SampleKey): string => (hasRepeats ? `${taskId} · try ${repeat + 1}` : taskId);
  const isFiltered = FILTER_PARAMS.some((name) => params[name]);
  const absence = open
    ? `${typeof origin === 'string' ? 'The run has' : 'This file holds'} no sample of task ${nameOf(open)} in ${open.benchmark}.`
    : isFiltered || page?.total
      ? 'No sample matches.'
      : 'There is no sample yet.';

  return (
    <div ref={root} class="sample-browser" aria-busy={isBusy}>
      <Filters facets={facets} params={params} onChange={filter} />
      {problem && <Notice tone="wrong">{problem}</Notice>}
      {page && (
        <>
          <KindChips counts={page.counts} params={params} onChange={filter} />
          <Causes
            counts={page.counts.causes}
            chosen={queryOf(params).cause}
            onChoose={(cause) => filter({ cause, kind: '' })}
          />
        </>
      )}
      <div class="browser card">
        {page ? (
          <SampleList
            page={page}
            open={open}
            nameOf={nameOf}
            onOpen={(key) => change(paramsOf(key))}
            onTurn={(number) => change({ ...NO_SAMPLE, page: number > 1 ? String(number) : '' })}
          />
        ) : (
          <div class="index" />
        )}
        <article
          id="detail"
          key={shown && JSON.stringify(paramsOf(shown.transcript))}
          tabindex={0}
          aria-label="The open sample"
        >
          <RawText value={Boolean(params.raw)}>
            <Sought value={params.search?.trim() ?? ''}>
              {shown ? (
                <SampleDetail
                  {...shown}
                  name={nameOf(shown.transcript)}
                  onRaw={(isRaw) => change({ raw: isRaw ? '1' : '' })}
                />
              ) : (
                !problem && <p class="muted">{isBusy ? 'Loading…' : absence}</p>
              )}
            </Sought>
          </RawText>
        </article>
      </div>
    </div>
  );
}
