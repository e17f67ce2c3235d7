// The viewer's paths. No imports, so that workflows and the browser can load this too.

/** Parameters of a URL's query. A list repeats its name, and an undefined or empty value is left out. */
export type Query = Record<string, string | number | readonly string[] | undefined>;

/** Parentheses and the like are encoded too, so that a path stays whole in Markdown and in a chat message. */
function encode(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*~]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** A browser reads the segments `.` and `..` as folders, however they are encoded. So such an id gains a leading `~`. */
const segmentOf = (id: string): string => encode(id.replace(/^(?=~*\.\.?$)/, '~'));

/** The id that a decoded segment of a path stands for. */
export const idIn = (segment: string): string => segment.replace(/^~(?=~*\.\.?$)/, '');

export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value = '']) =>
    [value].flat().flatMap((each) => (each === '' ? [] : `${encode(name)}=${encode(String(each))}`)),
  );
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

export const viewerPaths = {
  runs: (query?: Query): string => withQuery('/', query),
  run: (id: string, query?: Query): string => withQuery(`/runs/${segmentOf(id)}`, query),
  /** The baseline comes first. */
  compare: (ids: readonly string[], query?: Query): string => withQuery('/compare', { run: ids, ...query }),
  schedules: (): string => '/schedules',
  schedule: (name: string, query?: Query): string => withQuery(`/schedules/${segmentOf(name)}`, query),
};
