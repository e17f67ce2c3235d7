// Open pages ask every second or two, but a summary reads every score. So a summary is kept, for longer the more it cost.
import { isMatrix, isParentRun, MATRIX } from '../core/jobs.ts';
import type { RunSummary } from '../core/types/results.ts';
import { costSoFar, episodeCount } from '../engine/settings/settings.ts';
import { summarizeRun } from '../jobs/list.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import type { RunProgress } from './live/types.ts';

/** A summary's life as a multiple of its cost, so that following a run takes about a hundredth of a core. */
const LIFE_FACTOR = 100;

/** A stopped run's row does not show every change, such as a call that is written off as unconfirmed. */
const STILL_LIFE_MS = 60_000;

const MOST_KEPT = 200;
const CHILDREN_SHOWN = 12;

export interface Known {
  summary: RunSummary;
  children: RunProgress['children'];
  /** What the summary was made from. */
  state: string;
}

/** Any change of this ends a summary's life at once. Rescoring a matrix changes only its cells' rows, so they count too. */
async function stateOf(store: Store, run: Run): Promise<string> {
  const isRunning = run.status === 'running';
  const cells = run.job === MATRIX && !isRunning ? await store.runs.childrenOf(run.id) : [];
  const states = [run, ...cells].map(({ createdAt, status, askedAt, endedAt, revision, gate, saved, changes }) => {
    return [createdAt, status, askedAt, endedAt, revision, gate, isRunning || [saved, changes]];
  });
  return JSON.stringify(states);
}

async function childrenOf(store: Store, run: Run, summary: RunSummary): Promise<Known['children']> {
  // A paused matrix's cells are stored as cancelled, and its summary says what they really are.
  const cells = new Map(isMatrix(summary) ? summary.cells.map(({ runId, status }) => [runId, status]) : []);
  const children = isParentRun(run) ? await store.runs.childrenOf(run.id) : [];
  const newest = children.slice(-CHILDREN_SHOWN).map(({ id, status, saved, settings }) => {
    return { id, status: cells.get(id) ?? status, saved, total: episodeCount(settings) };
  });
  return { count: children.length, newest: newest.toReversed() };
}

export class Summaries {
  private readonly kept = new Map<string, { state: string; until: number; known: Promise<Known> }>();
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async fresh(run: Run): Promise<Known> {
    return this.renew(run, await stateOf(this.store, run));
  }

  private renew(run: Run, state: string): Promise<Known> {
    // Processor time, because a busy machine's delays say nothing of the cost. PostgreSQL's share shows only as time.
    const [started, before] = [Date.now(), process.cpuUsage()];
    const read = async (): Promise<Known> => {
      const summary = await summarizeRun(this.store, run);
      const known = { summary, children: await childrenOf(this.store, run, summary), state };
      const costMs = Math.max(process.cpuUsage(before).user / 1000, (Date.now() - started) / 4);
      entry.until = Date.now() + Math.max(costMs * LIFE_FACTOR, run.status === 'running' ? 0 : STILL_LIFE_MS);
      return known;
    };
    const entry = { state, until: Infinity, known: read() };
    entry.known.catch(() => (entry.until = 0));
    this.kept.delete(run.id);
    this.kept.set(run.id, entry);
    if (this.kept.size > MOST_KEPT) this.kept.delete(this.kept.keys().next().value!);
    return entry.known;
  }

  /** Scores may lag, and so may all of a parent run's figures. An evaluation's progress, cost and wait never do. */
  async recent(run: Run): Promise<Known> {
    const state = await stateOf(this.store, run);
    const entry = this.kept.get(run.id);
    const known = await (entry?.state === state && Date.now() < entry.until ? entry.known : this.renew(run, state));
    if (isParentRun(run) || run.status !== 'running') return known;
    const { progress, usage } = known.summary;
    const summary = {
      ...known.summary,
      waitingFor: await this.store.notes.waitingFor(run.id),
      progress: { ...progress, saved: run.saved },
      usage: { ...usage, completionTokens: run.completionTokens, costUsd: costSoFar(run) },
    };
    return { ...known, summary };
  }
}
