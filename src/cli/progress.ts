import { SingleBar } from 'cli-progress';
import ms from 'ms';
import { isParentRun } from '../core/jobs.ts';
import { costSoFar, episodeCount } from '../engine/settings/settings.ts';
import { summarizeRun } from '../jobs/list.ts';
import { mockField } from '../models/mock/label.ts';
import { describeSpending } from '../reports/facts.ts';
import { printable } from '../reports/terminal.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { whatItWaitsFor } from '../runtime/client/waits.ts';
import type { Run } from '../store/runs.ts';

/** A parent run is redrawn less often, because its figures are summed over its child runs. */
const SLOW_FRAME_MS = 2000;

/** Shows a run while a command follows it. `update` may be called many times a second. */
export interface RunView {
  update(installation: Installation, run: Run): Promise<void>;
  stop(): void;
}

/** A bar on a terminal, and a line every few seconds in a log. */
export class ProgressView implements RunView {
  private readonly bar = new SingleBar({
    stream: process.stderr,
    format: '{bar} {value}/{total}{turns}  {elapsed}  cost {cost}{waiting}',
    barsize: 20,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    noTTYOutput: true,
    notTTYSchedule: 5000,
    clearOnComplete: true,
    linewrap: false,
  });
  private readonly startedAt = Date.now();
  private started = false;
  private updatedAt = 0;

  async update(installation: Installation, run: Run): Promise<void> {
    if (isParentRun(run) && Date.now() - this.updatedAt < SLOW_FRAME_MS) return;
    this.updatedAt = Date.now();
    const summary = isParentRun(run) ? await summarizeRun(installation.store, run) : undefined;
    const { saved, total } = summary?.progress ?? { saved: run.saved, total: episodeCount(run.settings) };
    const waitingFor = (await whatItWaitsFor(installation, run)) ?? summary?.waitingFor;
    const usage = summary?.usage ?? {
      costUsd: costSoFar(run),
      unconfirmedUsd: (await installation.store.ledger.reserved(run.id)).lost,
    };
    const seconds = Math.floor((Date.now() - this.startedAt) / 1000);
    const fields = {
      elapsed: seconds < 600 ? `${seconds}s` : ms(seconds * 1000),
      turns: run.turns > 0 ? `, ${run.turns} turns` : '',
      cost: describeSpending(usage, summary ?? { model: run.settings.model, ...mockField(run.settings) }),
      waiting: waitingFor ? `  waiting for ${printable(waitingFor)}` : '',
    };
    if (this.started) this.bar.update(saved, fields);
    else this.bar.start(total, saved, fields);
    this.started = true;
  }

  stop(): void {
    if (this.started) this.bar.stop();
    this.started = false;
  }
}
