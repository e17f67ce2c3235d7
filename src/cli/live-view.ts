import type { createLogUpdate } from 'log-update';
import type { RunSummary } from '../core/types/results.ts';
import { summarize } from '../engine/results/summary.ts';
import { costSoFar } from '../engine/settings/settings.ts';
import { formatLiveFrame, formatLiveLine, type Reading } from '../reports/live.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { whatItWaitsFor } from '../runtime/client/waits.ts';
import type { Run } from '../store/runs.ts';
import { note } from './output.ts';
import type { RunView } from './progress.ts';

const FRAME_MS = { terminal: 500, log: 5000 };
const RATE_WINDOW_MS = 60_000;

/** Summarizing reads every score, so a larger run's summary is refreshed less often. */
const SAMPLES_SUMMARIZED_PER_MS = 20;

/** The view of `watch`: redrawn in place on a terminal, and a line every few seconds in a log. */
export class LiveView implements RunView {
  private readonly onTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private readings: Reading[] = [];
  private scores: { at: number; summary: RunSummary } | undefined;
  private draw: ReturnType<typeof createLogUpdate> | undefined;

  async update(installation: Installation, run: Run): Promise<void> {
    const at = Date.now();
    if (at - (this.readings.at(-1)?.at ?? 0) < FRAME_MS[this.onTerminal ? 'terminal' : 'log']) return;
    const now = { at, saved: run.saved, completionTokens: run.completionTokens, costUsd: costSoFar(run) };
    this.readings = [...this.readings.filter((reading) => at - reading.at < RATE_WINDOW_MS), now];
    if (!this.scores || at - this.scores.at > run.saved / SAMPLES_SUMMARIZED_PER_MS) {
      this.scores = { at, summary: await summarize(installation.store, run) };
    }
    const state = {
      summary: this.scores.summary,
      earlier: this.readings[0]!,
      now,
      waitingFor: await whatItWaitsFor(installation, run),
      budgetUsd: run.limits.budgetUsd,
    };
    if (!this.onTerminal) return note(formatLiveLine(state));
    // Hiding the cursor would take signal handlers, and Ctrl-C is the command's to handle.
    this.draw ??= (await import('log-update')).createLogUpdate(process.stderr, { showCursor: true });
    this.draw(formatLiveFrame(state));
  }

  stop(): void {
    this.draw?.clear();
  }
}
