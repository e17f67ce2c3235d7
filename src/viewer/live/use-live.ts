import { useEffect, useRef, useState } from 'preact/hooks';

const POLL_MS = { moving: 1500, still: 4000, most: 30_000 };

/** The wait after a slow answer, as a multiple of its time. It keeps an open page from slowing a run. */
const REST_FACTOR = 30;

const NO_ANSWER = 'The viewer does not answer, so this page may be out of date. Run `agent0 view` to start it again.';
const SIGNED_OUT = 'This browser is no longer signed in, so this page may be out of date. Run `agent0 view`.';

export interface LiveData<Data> {
  data: Data;
  problem: string | undefined;
  /** Asks again at once. */
  refresh: () => void;
}

/** Throws an error whose message is for the reader. */
export async function fetchJson<Data>(path: string, init?: RequestInit): Promise<Data> {
  const response = await fetch(path, { ...init, headers: { accept: 'application/json' } }).catch(() => undefined);
  if (response?.ok) return (await response.json()) as Data;
  if (response?.status === 401) throw new Error(SIGNED_OUT);
  const { error = NO_ANSWER } = ((await response?.json().catch(() => {})) ?? {}) as { error?: string };
  throw new Error(error);
}

/** Keeps what the server rendered up to date, while the page can be seen. */
export function useLive<Data>(path: string, first: Data, isMoving: (data: Data) => boolean): LiveData<Data> {
  const [state, setState] = useState<Omit<LiveData<Data>, 'refresh'>>({ data: first, problem: undefined });
  const [refreshes, setRefreshes] = useState(0);
  const isFirst = useRef(true);

  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    let timer: ReturnType<typeof setTimeout>;
    const pollLater = (data: Data | undefined, tookMs = 0): void => {
      const usual = data && isMoving(data) ? POLL_MS.moving : POLL_MS.still;
      timer = setTimeout(poll, Math.min(Math.max(usual, tookMs * REST_FACTOR), POLL_MS.most));
    };
    function poll(): void {
      if (document.hidden) return document.addEventListener('visibilitychange', poll, { once: true, signal });
      const started = Date.now();
      fetchJson<Data>(path, { signal }).then(
        (data) => {
          if (signal.aborted) return;
          setState({ data, problem: undefined });
          pollLater(data, Date.now() - started);
        },
        ({ message }: Error) => {
          if (signal.aborted) return;
          setState(({ data }) => ({ data, problem: message }));
          pollLater(undefined);
        },
      );
    }
    if (isFirst.current) pollLater(first);
    else poll();
    isFirst.current = false;
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [path, refreshes]);

  return { ...state, refresh: () => setRefreshes((count) => count + 1) };
}
