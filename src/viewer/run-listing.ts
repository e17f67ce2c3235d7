import { excerpt } from '../core/errors.ts';
import { MATRIX } from '../core/jobs.ts';
import type { Matrix } from '../jobs/matrix/plan.ts';
import type { Installation } from '../runtime/client/installation.ts';
import type { Run } from '../store/runs.ts';
import { FILTERS, type ListQuery, type RunListing } from './live/types.ts';
import { hasNoWorker, jobNameOf, rowOf } from './run-rows.ts';
import type { Summaries } from './summaries.ts';

const PAGE_SIZE = 25;
const REASON_LENGTH = 160;

/** The values by which each filter finds a run. */
type Facets = RunListing['choices'];

function facetsOf(run: Run, isStalled: boolean): Facets {
  const { settings, gate, schedule } = run;
  const cells = run.job === MATRIX ? (run.jobData as Matrix).cells : [run];
  return {
    status: [isStalled ? 'paused' : run.status, ...(gate?.regressed ? ['regressed'] : [])],
    job: [jobNameOf(run)],
    model: cells.map((cell) => cell.settings.model),
    benchmark: [settings.suite ?? [], settings.benchmarks.map(({ name }) => name)].flat(),
    schedule: schedule === null ? [] : [schedule],
  };
}

function passes(id: string, facets: Facets, query: ListQuery): boolean {
  const text = [id, ...Object.values(facets).flat()].join('\n').toLowerCase();
  const words = (query.search ?? '').toLowerCase().split(/\s+/);
  return (
    FILTERS.every((name) => !query[name] || facets[name].includes(query[name])) &&
    words.every((word) => text.includes(word))
  );
}

export function listQueryOf(query: URLSearchParams): ListQuery {
  const names = ['search', ...FILTERS, 'parent', 'page'];
  return Object.fromEntries(names.flatMap((name) => (query.get(name) ? [[name, query.get(name)]] : []))) as ListQuery;
}

/** Newest first. Only the runs of the page that is asked for are summarized. */
export async function listRuns(
  installation: Installation,
  summaries: Summaries,
  query: ListQuery,
): Promise<RunListing> {
  const { runs } = installation.store;
  const stored = query.parent ? (await runs.childrenOf(query.parent)).toReversed() : await runs.list();
  const all = await Array.fromAsync(stored, async (run) => {
    const isStalled = await hasNoWorker(installation, run);
    return { run, isStalled, facets: facetsOf(run, isStalled) };
  });
  const matching = all.filter(({ run, facets }) => passes(run.id, facets, query));
  const pages = Math.ceil(matching.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(Math.floor(Number(query.page)) || 1, pages));
  const rows = await Array.fromAsync(matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), async ({ run }) => {
    const row = await rowOf(installation, run, (await summaries.recent(run)).summary);
    return { ...row, reason: row.reason && excerpt(row.reason, REASON_LENGTH) };
  });
  const choicesOf = (name: keyof Facets): string[] => [...new Set(all.flatMap(({ facets }) => facets[name]))].sort();
  return {
    rows,
    all: all.length,
    matching: matching.length,
    page,
    pages,
    choices: Object.fromEntries(FILTERS.map((name) => [name, choicesOf(name)])) as Facets,
    withNoWorker: all.filter(({ isStalled }) => isStalled).length,
  };
}
