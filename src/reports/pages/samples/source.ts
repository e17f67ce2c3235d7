import { matcherOf } from '../../../core/sample-search.ts';
import type { SampleKey, SamplePage, SampleQuery } from '../../../core/types/samples.ts';
import { withQuery } from '../../../core/viewer-paths.ts';
import type { TranscriptProps } from '../transcript/transcript.tsx';
import { fetchJson, pause } from '../use-loaded.ts';
import { type Packed, unpack } from './packed.ts';
import { FILTER_PARAMS, isSameSample, type Params, paramsOf, queryOf } from './params.ts';

/** Where the sample browser reads: in its own file, or from the viewer. */
export interface SampleSource {
  list(params: Params, signal: AbortSignal): Promise<SamplePage>;
  /** Null if there is no such sample. */
  read(key: SampleKey, signal: AbortSignal): Promise<TranscriptProps | null>;
}

function tally<Name extends string>(names: Name[]): Partial<Record<Name, number>> {
  const counts: Partial<Record<Name, number>> = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

function pageOf({ samples }: Packed, query: SampleQuery): SamplePage {
  const { kind, cause, search, offset, limit } = query;
  const fields = (['benchmark', 'subject', 'level', 'taskId'] as const).filter((field) => query[field] !== undefined);
  const matches = matcherOf(search ?? '');
  const found = samples.filter((sample) => fields.every((field) => sample[field] === query[field]) && matches(sample));
  const chosen = found.filter((sample) => (!kind || sample.kinds.includes(kind)) && (!cause || sample.cause === cause));
  return {
    rows: chosen
      .slice(offset, offset + limit)
      .map((sample) => ({ ...sample, question: sample.question.slice(0, 160) })),
    total: chosen.length,
    counts: {
      all: found.length,
      kinds: tally(found.flatMap((sample) => sample.kinds)),
      causes: tally(found.flatMap((sample) => sample.cause ?? [])),
    },
  };
}

export function fileSource(packed: Packed): SampleSource {
  return {
    list: async (params) => pageOf(packed, queryOf(params)),
    async read(key) {
      const sample = packed.samples.find((each) => isSameSample(each, key));
      return sample ? { transcript: unpack(sample, packed.templates), images: packed.images } : null;
    },
  };
}

/** A search reads every transcript, so it waits for the next keystroke, which would abort it. */
const TYPING_MS = 200;

/** `runPath` is the path of the run's page. */
export function viewerSource(runPath: string): SampleSource {
  let lastSearch: string | undefined;
  return {
    async list(params, signal) {
      if (params.search && params.search !== lastSearch) await pause(TYPING_MS);
      lastSearch = params.search;
      const query = Object.fromEntries([...FILTER_PARAMS, 'page' as const].map((name) => [name, params[name]]));
      const page = await fetchJson<SamplePage>(withQuery(`${runPath}/samples`, query), signal);
      if (!page) throw new Error('The store no longer holds this run.');
      return page;
    },
    read: (key, signal) => fetchJson(withQuery(`${runPath}/sample`, paramsOf(key)), signal),
  };
}
