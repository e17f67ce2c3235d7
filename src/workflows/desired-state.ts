// What a run should be doing, and how commands and deadlines change that. Pure functions only.
import type { PassRequest } from '../activities/runs.ts';
import type { ResumeOptions } from '../core/temporal-names.ts';
import type { RunState } from '../core/types/run.ts';
import { PAUSED_ON_REQUEST } from '../engine/runs/liveness.ts';

/** How long a paused run with no deadline of its own stays open to commands. */
const LONGEST_PAUSE_MS = 24 * 3_600_000;

export interface Request extends PassRequest {
  acceptModelChange: boolean;
}

export type DesiredState =
  /** `isDefault` marks the state that a workflow starts in, before any command. */
  | { kind: 'running'; request: Request; isDefault?: true }
  /** The run is paused or incomplete, and takes commands. `called`: its last try may have been billed. */
  | { kind: 'paused'; state: RunState; since: number; called?: boolean }
  | { kind: 'closed'; state: RunState };

export type Paused = Extract<DesiredState, { kind: 'paused' }>;

/** An automatic resume comes from a worker, after an interruption or an outage. */
export type Command = { kind: 'pause' } | { kind: 'resume'; request: Request; isAutomatic: boolean };

/** Takes any value, because a signal's argument may be typed by hand and a handler that throws stalls the run. */
export function readResume(given: unknown, now: number): Command {
  const { shard, askedAt, acceptModelChange, unasked } = (given ?? {}) as Record<keyof ResumeOptions, unknown>;
  const request: Request = {
    askedAt: Number.isSafeInteger(askedAt) ? Number(askedAt) : now,
    retry: typeof shard === 'string' || typeof shard === 'number' ? String(shard) : true,
    acceptModelChange: acceptModelChange === true,
    ...(unasked === true && { unasked }),
  };
  return { kind: 'resume', request, isAutomatic: unasked === true };
}

/** The new desired state, or undefined if the command changes nothing. */
export function afterCommand(desired: DesiredState, command: Command, now: number): DesiredState | undefined {
  if (desired.kind === 'closed') return undefined;
  const resumesByItself =
    desired.kind === 'paused' && (desired.state.cause === 'interrupted' || desired.state.cause === 'outage');
  if (command.kind === 'pause') {
    const needsPausing = desired.kind === 'running' || resumesByItself;
    return needsPausing ? { kind: 'paused', state: PAUSED_ON_REQUEST, since: now } : undefined;
  }
  // An automatic resume never overrides what a person asked for.
  const mayResume = !command.isAutomatic || resumesByItself || (desired.kind === 'running' && desired.isDefault);
  return mayResume ? { kind: 'running', request: command.request } : undefined;
}

/** When the workflow closes if no command comes, and in what state. A running run with no deadline never does. */
export function expiryOf(deadlineAt: number | null, paused?: Paused): { at: number; state: RunState } | undefined {
  if (!paused) {
    if (deadlineAt === null) return undefined;
    return { at: deadlineAt, state: { status: 'incomplete', reason: 'The deadline passed.' } };
  }
  const at = deadlineAt ?? paused.since + LONGEST_PAUSE_MS;
  // The cause is kept, so that `agent0 up` starts another workflow when the outage ends.
  if (deadlineAt === null && paused.state.cause === 'outage') return { at, state: paused.state };
  return { at, state: { status: 'incomplete', reason: `${paused.state.reason} Then its deadline passed.` } };
}
