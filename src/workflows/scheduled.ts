import {
  ChildWorkflowFailure,
  executeChild,
  isCancellation,
  patched,
  setCurrentDetails,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { RunDisplay } from '../core/types/display.ts';
import type { RunSummary } from '../core/types/results.ts';
import { describeGate } from '../reports/gate-phrases.ts';
import { awaitPermission, createFiring, displayRun, timesSkipped } from './activities.ts';
import { raise } from './alert.ts';
import { detailsOf, linksOf, memoOf, settingsOf } from './details.ts';
import { evaluate } from './evaluate.ts';
import { failure, howStoppedFromOutside, rootCause } from './failures.ts';
import { asCode } from './markdown.ts';

/** If a run closes this long after its deadline, no worker was up when the deadline passed. */
const WAS_OFF_MS = 30_000;

interface Night {
  summary: RunSummary;
  display: RunDisplay | undefined;
}

/**
 * One firing of a schedule. Temporal names it after the time when it was due, which may be long ago if the machine
 * was off. So the run is a child workflow, named after the time when it really starts.
 * The web UI's Schedules page shows only a firing's status, so it fails unless its run completes and passes the gate.
 */
export async function scheduledEvaluation(name: string): Promise<RunSummary | null> {
  const night = await fire(name);
  if (!patched('fails-a-bad-night')) return night?.summary ?? null;
  if (!night)
    throw failure('No run was started: the schedule is paused or deleted, or its last run is under way.', 'Skipped');

  const { summary, display } = night;
  setCurrentDetails(detailsOf(summary, display));
  if (display) upsertMemo(memoOf(summary, display));
  const { runId, status, reason, gate } = summary;
  const fail = (type: string, text: string, link = display?.viewer): never => {
    throw failure([`The run ${runId} ${text}`, link].filter(Boolean).join('\n'), type);
  };
  if (status === 'failed') fail('Failed', `failed. ${reason}`);
  if (status !== 'completed') fail('Incomplete', `is ${status}. ${reason}`);
  if (gate?.regressed) fail('Regression', `regressed.\n${describeGate(gate)}`, display?.comparison);
  if (gate?.unchecked) fail('Undecided', `could not be held to its gate.\n${describeGate(gate)}`);
  return summary;
}

/** Undefined if the schedule was paused or deleted while the firing waited. */
async function fire(name: string): Promise<Night | undefined> {
  const firedAt = workflowInfo().startTime.getTime();
  while (await awaitPermission({ name, firedAt })) {
    const runId = `${name}-${new Date().toISOString().replace(/[-:.]/g, '')}`;
    try {
      const skippedBefore = await timesSkipped(name);
      const deadlineAt = await createFiring({ name, runId });
      const display = patched('displays-its-run') ? await displayRun(runId) : undefined;
      if (display)
        setCurrentDetails([`Its run is ${asCode(runId)}.`, linksOf(display), settingsOf(display)].join('\n\n'));
      const summary = await executeChild(evaluate, { workflowId: runId, args: [{ forDisplay: display }] });
      // If the machine was off in mid-run, Temporal skips the missed times as overlaps. One more run makes up for them.
      const wasOff = summary.status === 'incomplete' && Date.now() > deadlineAt + WAS_OFF_MS;
      if (!wasOff || (await timesSkipped(name)) <= skippedBefore) return { summary, display };
    } catch (error) {
      const how = howStoppedFromOutside(error);
      if (how && patched('names-its-stopped-run')) throw failure(`The run ${runId} was ${how}.`, 'Incomplete');
      if (isCancellation(error)) throw error;
      const { message, type } = rootCause(error);
      const runAlerts = error instanceof ChildWorkflowFailure && patched('run-alerts-of-its-stop');
      if (!runAlerts) await raise({ event: 'failed', runId, detail: message });
      throw failure(message, type);
    }
  }
  return undefined;
}
