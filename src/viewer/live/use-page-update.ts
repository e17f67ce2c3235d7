import { useEffect, useRef, useState } from 'preact/hooks';
import type { RunProgress } from './types.ts';

const partsIn = (root: Document): Element[] => [...root.querySelectorAll('[data-page]')];

/** The URL holds the filters and the open sample, so the new content shows the same. */
async function replaceContent(): Promise<boolean> {
  const response = await fetch(location.href).catch(() => undefined);
  if (!response?.ok) return false;
  const fresh = partsIn(new DOMParser().parseFromString(await response.text(), 'text/html'));
  for (const [index, part] of partsIn(document).entries()) part.replaceWith(fresh[index]!);
  return true;
}

/**
 * The results under the live panel are as they were when the page opened. They are replaced when the run starts, stops
 * or is rescored, unless the reader has begun on them. While they are behind, this gives the function that replaces them.
 */
export function usePageUpdate({ version, status }: RunProgress): (() => void) | undefined {
  const [shown, setShown] = useState({ version, status });
  const isBeingRead = useRef(false);
  const update = (): void => void replaceContent().then((isDone) => isDone && setShown({ version, status }));

  useEffect(() => {
    const notice = ({ target }: Event): void => {
      isBeingRead.current ||= target instanceof Element && target.closest('[data-page=content]') !== null;
    };
    for (const type of ['pointerdown', 'focusin', 'wheel']) addEventListener(type, notice, { passive: true });
  }, []);
  useEffect(() => {
    const keepsRunning = status === 'running' && shown.status === 'running';
    if (version !== shown.version && !keepsRunning && !isBeingRead.current && scrollY === 0) update();
  }, [version]);

  return version === shown.version ? undefined : update;
}
