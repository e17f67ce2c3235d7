import { messageOf } from '../core/errors.ts';
import { isParentRun } from '../core/jobs.ts';
import { readProcessEnv } from '../core/process-env.ts';
import type { RunDisplay } from '../core/types/display.ts';
import { isAwaited, settleGate } from '../engine/gate/gate.ts';
import { keepOneGrader } from '../engine/results/rescore.ts';
import { scoresInSandbox } from '../engine/rollout/sandbox-scorers.ts';
import { scoreShard } from '../engine/rollout/score.ts';
import { acceptModelChange } from '../engine/runs/child-runs.ts';
import { wasEndedFromOutside } from '../engine/runs/liveness.ts';
import { namesShard, objectionToRetry } from '../engine/runs/sharding.ts';
import { settingsOf } from '../engine/settings/settings.ts';
import { displayOf } from '../jobs/display.ts';
import { evaluate } from '../jobs/evaluate/job.ts';
import { jobOf, summarizeRun } from '../jobs/list.ts';
import { withoutFileContent } from '../store/file-quotes.ts';
import { type Prepare, prepareActivity } from './prepare.ts';

import type { RunSummary } from '../core/types/results.ts';
import type { Limits, RunState } from '../core/types/run.ts';
import { log } from '../core/logs.ts';
import { namespaceIdOf } from '../engine/temporal/namespace-identity.ts';
import type { Store } from '../store/store.ts';
import { SANDBOX_CHECK } from '../core/temporal-names.ts';
import { activity, type Attempt, NotYet } from './attempt.ts';
import { scoreUnfinished } from './score-unfinished.ts';
import { outageSince, recordStop, type StopOptions } from './stops.ts';

/** More shards than fit in one workflow history, so the limit never ends a pass early. */
const SHARDS_PER_PASS = 500;

/** The topic of the warning about a command that named an unknown shard. */
const IGNORED = 'ignored-command';

export interface PassRequest {
  askedAt: number;
  /** Which failed shards to try again: all, none, or the one with this name. */
  retry: boolean | string;
  /** The resume is automatic, so it leaves alone the shards that a person stopped. */
  unasked?: true;
}

export interface PendingShard {
  id: string;
  episodes: number;
}

export interface Report {
  summary: RunSummary;
  /** Release 0.1.0 reported neither this nor `retryable`. */
  display?: RunDisplay;
  /** The shards that `retry` may name. */
  retryable?: string[];
  /** Whether the namespace has our search attributes. Setting one that it lacks would hang the workflow. */
  searchable: boolean;
  /** Whether its result may need an alert: the run is complete, and scheduled or gated. */
  alerts: boolean;
  /** Whether it is one batch of a larger run. */
  isChildRun: boolean;
  /** The state that was recorded, if it stopped short. */
  state?: RunState;
}

export interface Pass extends Report {
  shards: PendingShard[];
  judged: boolean;
  usesTool: boolean;
  scoresInSandbox?: boolean;
  inTraining: boolean;
  hasEnvironment?: boolean;
  limits: Limits;
  /** When the run gave up on an outage, if this pass only checks whether the outage has ended. */
  outageSince?: number;
}

export interface ShardReference {
  runId: string;
  shard: string;
}

export interface RunActivities {
  prepareRun: Prepare;
  beginPass: (input: { runId: string } & PassRequest) => Promise<Pass>;
  beginStages: (input: {
    runId: string;
    askedAt: number;
    acceptModelChange: boolean;
  }) => Promise<Report & Pick<Limits, 'deadlineAt'>>;
  whyStopped: (childRunId: string) => Promise<RunState>;
  /** Records a request that came during a pass, and returns the limits as they now are. */
  acknowledge: (input: { runId: string; askedAt: number }) => Promise<Limits>;
  score: (input: ShardReference & { complete: boolean }) => Promise<void>;
  failShard: (input: ShardReference & { error: string }) => Promise<void>;
  shardsWithBatches: (runId: string) => Promise<{ shards: string[]; retryForMs: number }>;
  abandonCalls: (runId: string) => Promise<void>;
  /** For a run whose shards were terminated before they could score their replies. */
  scoreSaved: (runId: string) => Promise<void>;
  displayRun: (runId: string) => Promise<RunDisplay>;
  /** Has `status` say why a signal did nothing, until the run next goes on. */
  noteIgnored: (input: { runId: string; objection: string }) => Promise<void>;
  report: (input: { runId: string; state?: RunState } & StopOptions) => Promise<Report>;
}

/** The sandbox's workers have it too, for scorers that run code. */
export function scoreActivity(store: Store): RunActivities['score'] {
  return activity(async ({ runId, shard, complete }, { context }) => {
    const [run, range] = [await store.runs.get(runId), await store.shards.get(runId, shard)];
    const error = await scoreShard(store, run, range, context.cancellationSignal);
    if (complete) await store.shards.setState(runId, shard, error ? 'failed' : 'done', error);
  });
}

export function createRunActivities(store: Store, searchable: boolean): RunActivities {
  const reportOn = async (runId: string): Promise<Report> => {
    const run = await store.runs.get(runId);
    const isChildRun = run.parent !== null;
    const alerts = run.status === 'completed' && isAwaited(run);
    const summary = await summarizeRun(store, run);
    const shards = await store.shards.list(runId, 'any');
    return {
      summary: withoutFileContent(jobOf(run).forHistory?.(summary) ?? summary),
      display: displayOf(run, readProcessEnv()),
      retryable: isParentRun(run)
        ? summary.failedShards.map(({ shard }) => shard)
        : shards.flatMap(({ id, state }) => (state === 'done' ? [] : id)),
      searchable: searchable && !isChildRun,
      alerts,
      isChildRun,
    };
  };

  const recordNamespace = async (runId: string, { context }: Attempt): Promise<void> => {
    const id = await namespaceIdOf(context.client).catch((error: unknown) =>
      Promise.reject(new NotYet(messageOf(error))),
    );
    await store.notes.setFact(runId, 'namespace', id);
  };

  const noteIgnored = (runId: string, objection: string | undefined): Promise<void> =>
    objection
      ? store.notes.warn(runId, IGNORED, `A retry was ignored. ${objection}`)
      : store.notes.forget(runId, 'warning', IGNORED);

  const reopenFailedShards = async (runId: string, { retry, unasked }: PassRequest): Promise<void> => {
    const failed = retry === false ? [] : await store.shards.list(runId, 'failed');
    const ids = failed.filter((shard) => !(unasked && wasEndedFromOutside(shard))).map(({ id }) => id);
    for (const id of ids)
      if (retry === true || namesShard(String(retry), runId, id)) await store.shards.setState(runId, id, 'pending');
    // A workflow that has only just started could not check the name.
    const all = typeof retry === 'string' ? (await store.shards.list(runId, 'any')).map(({ id }) => id) : [];
    await noteIgnored(runId, typeof retry === 'string' ? objectionToRetry(retry, runId, all) : undefined);
  };

  return {
    prepareRun: prepareActivity(evaluate, store),

    beginPass: activity(async ({ runId, ...request }, attempt) => {
      await reopenFailedShards(runId, request);
      await keepOneGrader(store, runId);
      await store.ledger.writeOff(runId); // nothing is in flight between passes, so what is still reserved was lost
      const { settings, limits, parent } = await store.runs.get(runId);
      if (!parent) await recordNamespace(runId, attempt);
      // Use the parent's request time, so that a child run cannot restart spending.
      await store.runs.setState(
        runId,
        { status: 'running' },
        parent ? (await store.runs.get(parent)).askedAt : request.askedAt,
      );
      const pending = await store.shards.list(runId, 'pending', SHARDS_PER_PASS);
      if ((settings.tool ?? scoresInSandbox(settings)) && pending.length > 0)
        await store.notes.setWait(runId, SANDBOX_CHECK, 'a worker with the sandbox role');
      const shards = pending.map(({ id, benchmark, taskCount }) => ({
        id,
        episodes: taskCount * settingsOf(settings, benchmark).repeats,
      }));
      return {
        shards,
        judged: settings.judge !== null,
        usesTool: settings.tool !== null,
        scoresInSandbox: scoresInSandbox(settings),
        inTraining: settings.training !== undefined,
        hasEnvironment: settings.benchmarks.some(({ environment }) => environment),
        limits,
        outageSince: await outageSince(store, await store.runs.get(runId)),
        ...(await reportOn(runId)),
      };
    }),

    beginStages: activity(async ({ runId, askedAt, ...request }, attempt) => {
      await recordNamespace(runId, attempt);
      await noteIgnored(runId, undefined);
      if (request.acceptModelChange) await acceptModelChange(store, runId);
      await store.runs.setState(runId, { status: 'running' }, askedAt);
      return { deadlineAt: (await store.runs.get(runId)).limits.deadlineAt, ...(await reportOn(runId)) };
    }),

    whyStopped: activity(async (childRunId) => {
      const { status, reason, pauseCause } = await store.runs.get(childRunId);
      return { status, reason: reason ?? undefined, cause: pauseCause ?? undefined };
    }),

    acknowledge: activity(async ({ runId, askedAt }) => {
      await store.runs.setAskedAt(runId, askedAt);
      return (await store.runs.get(runId)).limits;
    }),

    score: scoreActivity(store),

    failShard: activity(async ({ runId, shard, error }, { context }) => {
      log('warn', 'Shard failed', { runId, shard, error });
      await store.shards.setState(runId, shard, 'failed', error);
      await store.ledger.writeOff(runId, { holder: shard });
      await store.notes.setWait(runId, shard, null);
      if (wasEndedFromOutside({ error }))
        await scoreUnfinished(store, await store.runs.get(runId), context.cancellationSignal, shard);
    }),

    scoreSaved: activity(async (runId, { context }) => {
      for (const run of [await store.runs.get(runId), ...(await store.runs.childrenOf(runId))])
        await scoreUnfinished(store, run, context.cancellationSignal);
    }),

    shardsWithBatches: activity(async (runId) => ({
      shards: await store.providerBatches.shards(runId),
      retryForMs: (await store.runs.get(runId)).limits.retryForMs,
    })),

    abandonCalls: activity((runId) => store.runs.abandon(runId)),

    displayRun: activity(async (runId) => displayOf(await store.runs.get(runId), readProcessEnv())),

    noteIgnored: activity(({ runId, objection }) => noteIgnored(runId, objection)),

    report: activity(async ({ runId, state, ...options }, { context }) => {
      if (!state) {
        await keepOneGrader(store, runId);
        return reportOn(runId);
      }
      log('info', 'Run stands still', { runId, ...state });
      if (state.status !== 'completed') {
        const recorded = await recordStop(store, context.client, runId, state, options);
        return { ...(await reportOn(runId)), state: recorded };
      }
      await noteIgnored(runId, undefined);
      await settleGate(store, await store.runs.get(runId));
      await store.runs.setState(runId, state, options.askedAt);
      return reportOn(runId);
    }),
  };
}
