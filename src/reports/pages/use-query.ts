import { useEffect, useState } from 'preact/hooks';

export type Query<Name extends string> = Partial<Record<Name, string>>;

/** The page's own URL with changes to its query. An empty value removes its name. */
export function urlWith(changes: Query<string>): string {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.href;
}

/** An island's state, kept in the URL's query so that a reload and a link keep it. */
export function useQuery<Name extends string>(): [Query<Name>, (changes: Query<Name>) => void] {
  const read = (): Query<Name> => Object.fromEntries(new URLSearchParams(location.search)) as Query<Name>;
  const [query, setQuery] = useState(read);
  useEffect(() => {
    const reread = (): void => setQuery(read);
    addEventListener('popstate', reread);
    return () => removeEventListener('popstate', reread);
  }, []);
  const change = (changes: Query<Name>): void => {
    // Browsers limit how often a URL may change, as when a key is held down, so the state is not read back from it.
    setQuery((before) => ({ ...before, ...changes }));
    history.replaceState(null, '', urlWith(changes));
  };
  return [query, change];
}
