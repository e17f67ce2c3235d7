import { useState } from 'preact/hooks';

export type Query<Name extends string> = Partial<Record<Name, string>>;

/** An island's state, kept in the URL's query so that a reload and a link keep it. An empty value removes its name. */
export function useQuery<Name extends string>(): [Query<Name>, (changes: Query<Name>) => void] {
  const read = (): Query<Name> => Object.fromEntries(new URLSearchParams(location.search)) as Query<Name>;
  const [query, setQuery] = useState(read);
  const change = (changes: Query<Name>): void => {
    const url = new URL(location.href);
    for (const [name, value] of Object.entries<string | undefined>(changes)) {
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    history.replaceState(null, '', url);
    setQuery(read);
  };
  return [query, change];
}
