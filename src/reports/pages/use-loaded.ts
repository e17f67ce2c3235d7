import { useEffect, useState } from 'preact/hooks';

export interface Loaded<Value> {
  /** The last that came. It stays while the next is on its way, but not once other inputs have failed to load. */
  value?: Value;
  problem?: string;
  isLoading: boolean;
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Null for what the viewer does not have. */
export async function fetchJson<Value>(path: string, signal: AbortSignal): Promise<Value | null> {
  const response = await fetch(path, { signal }).catch(() => {
    throw new Error('The viewer does not answer. Start it with `agent0 view`, and reload this page.');
  });
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`The viewer answered with HTTP ${response.status}. Reload this page.`);
  return (await response.json()) as Value;
}

const SHORTEST_PAUSE_MS = 5000;

/** A page that is left open keeps the viewer busy for at most one part in this many. */
const PAUSE_RATIO = 100;

/**
 * Loads again whenever `inputs` change, as JSON, and drops the answer to earlier ones. While `isLive` and in view, it
 * also does so now and then.
 */
export function useLoaded<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown,
  isLive = false,
): Loaded<Value> {
  const key = JSON.stringify(inputs);
  const [last, setLast] = useState<{ key?: string; value?: Value; problem?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    async function keepLoaded(): Promise<void> {
      for (let isFirst = true; isFirst || (isLive && !signal.aborted); isFirst = false) {
        const began = performance.now();
        if (isFirst || !document.hidden) {
          const outcome = await load(signal).then(
            (value) => ({ value, problem: undefined }),
            ({ message }: Error) => ({ problem: message }),
          );
          if (!signal.aborted) setLast((before) => ({ ...(before.key === key && before), ...outcome, key }));
        }
        if (isLive) await pause(Math.max(SHORTEST_PAUSE_MS, PAUSE_RATIO * (performance.now() - began)));
      }
    }
    void keepLoaded();
    return () => controller.abort();
  }, [key]);
  return { value: last.value, problem: last.problem, isLoading: last.key !== key };
}
