import { hash } from 'node:crypto';
import { isParentRun, MATRIX } from '../core/jobs.ts';
import type { RunSummary } from '../core/types/results.ts';
import type { PauseCause } from '../core/types/run.ts';
import { formatUsd } from '../models/prices.ts';
import { liveFacts, type Reading } from '../reports/live.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { temporalLinks } from '../runtime/client/temporal-links.ts';
import { whatItWaitsFor } from '../runtime/client/waits.ts';
import type { Run } from '../store/runs.ts';
import { type Actions, actionsFor } from './actions.ts';
import type { RunProgress, RunRow } from './live/types.ts';
import { rowOf } from './run-rows.ts';
import type { Summaries } from './summaries.ts';

const RATE_WINDOW_MS = 60_000;
const FAILED_SHARDS_SHOWN = 20;
const NEEDS: Partial<Record<PauseCause, RunProgress['needs']>> = { budget: 'budget', 'model-changed': 'model-change' };

function withNoneRunning({ count, newest }: RunProgress['children']): RunProgress['children'] {
  return {
    count,
    newest: newest.map((child) => (child.status === 'running' ? { ...child, status: 'paused' } : child)),
  };
}

/** Gives the live panel of a run's page what it shows. */
export class Progress {
  private readings: (Reading & { runId: string; askedAt: number })[] = [];
  private readonly installation: Installation;
  private readonly summaries: Summaries;
  private readonly actions: Actions;

  constructor(installation: Installation, summaries: Summaries, actions: Actions) {
    this.installation = installation;
    this.summaries = summaries;
    this.actions = actions;
  }

  async of(run: Run): Promise<RunProgress> {
    const { store } = this.installation;
    const { summary, children, state } = await this.summaries.recent(run);
    const row = await rowOf(this.installation, run, summary);
    const links = temporalLinks(this.installation);
    const shards = await store.shards.list(run.id, 'any');
    const failed = shards.filter(({ state }) => state === 'failed').slice(0, FAILED_SHARDS_SHOWN);
    const baseline = !run.limits.baselineFile && !isParentRun(run) && run.gate?.baseline;
    return {
      ...row,
      reason: row.hasNoWorker ? this.actions.adviceWithNoWorker : row.reason,
      parent: run.parent,
      baseline: baseline && (await store.runs.find(baseline)) ? baseline : null,
      version: hash('sha256', JSON.stringify([state, row.status, row.saved, row.scores]), 'base64'),
      facts: await this.factsOf(run, row, summary),
      shards: row.status === 'completed' ? [] : shards.map(({ id, state }) => ({ id, state })),
      failedShards: isParentRun(run)
        ? summary.failedShards
        : failed.map(({ id, error }) => ({
            shard: id,
            error: error ?? '',
            temporalUrl: links?.run(`${run.id}/${id}`),
          })),
      children: row.hasNoWorker ? withNoneRunning(children) : children,
      actions: actionsFor(run, row.status),
      retriesShards: !isParentRun(run) && run.parent === null,
      needs: (run.pauseCause && NEEDS[run.pauseCause]) ?? null,
      action: this.actions.stateOf(run),
      temporalUrl: links?.run(run.id),
    };
  }

  /** The rate is measured over the last minute in which some page asked. */
  private async factsOf(run: Run, row: RunRow, summary: RunSummary): Promise<RunProgress['facts']> {
    const { budgetUsd } = run.limits;
    const cost = row.cost + (budgetUsd === null ? '' : `, budget ${formatUsd(budgetUsd)}`);
    if (row.status !== 'running') return { Cost: cost };
    // The other jobs know only the most samples that they may need, so they have no time left to tell.
    if (isParentRun(run) && run.job !== MATRIX)
      return { Cost: cost, 'Waiting for': summary.waitingFor ?? 'its next stage' };
    const { completionTokens, costUsd } = summary.usage;
    const now = { runId: run.id, askedAt: run.askedAt, at: Date.now(), saved: row.saved, completionTokens, costUsd };
    this.readings = [...this.readings.filter(({ at }) => now.at - at < RATE_WINDOW_MS), now];
    const earlier = this.readings.find(({ runId, askedAt }) => runId === run.id && askedAt === run.askedAt)!;
    const waitingFor = (await whatItWaitsFor(this.installation, run)) ?? summary.waitingFor;
    return liveFacts({ summary, earlier, now, waitingFor, budgetUsd });
  }
}
