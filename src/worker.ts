import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import {
  type ActivityInterceptorsFactory,
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { createModelActivities } from './activities/models.ts';
import { createRunActivities } from './activities/runs.ts';
import { createHome, readEnvironment } from './config/environment.ts';
import { ModelAccess } from './rollout/model-access.ts';
import { recordVanishedRuns, resumeInterruptedRuns } from './runtime/housekeeping.ts';
import { LocalModels } from './runtime/local-models.ts';
import { log } from './runtime/logs.ts';
import { keepRunsForAMonth, registerSearchAttributes } from './runtime/namespace.ts';
import { connectClient, type TemporalTarget } from './runtime/temporal-target.ts';
import type { Run } from './store/runs.ts';
import { openStore } from './store/store.ts';
import { CHECK_IN_MS } from './store/workers.ts';
import { type Role, TASK_QUEUES } from './workflows/messages.ts';

export interface WorkerSettings {
  roles: Role[];
  target: TemporalTarget;
  embedded: boolean;
  /** Runs last asked for before this time get no calls. Zero serves them all. */
  servesSince: () => number;
  /** Started by `agent0 worker`, with no supervisor. */
  standalone: boolean;
  onBusy?: (busy: boolean) => void;
}

export interface RunningWorker {
  /** Settles when polling has ended. */
  ended: Promise<void>;
  /** Starts no more calls, and saves those in flight. */
  drain(): void;
}

function countingInterceptor(onBusy: (busy: boolean) => void): ActivityInterceptorsFactory {
  let running = 0;
  return () => ({
    inbound: {
      execute: (input, next) => {
        if (running++ === 0) onBusy(true);
        return next(input).finally(() => --running === 0 && onBusy(false));
      },
    },
  });
}

/** Wires the store and the models to the activities, and polls the task queues of the given roles. */
export async function startWorker({
  roles,
  target,
  embedded,
  servesSince,
  standalone,
  onBusy,
}: WorkerSettings): Promise<RunningWorker> {
  const logger = new DefaultLogger('WARN', ({ level, message, meta }) =>
    log(level.toLowerCase(), message, { ...meta, taskToken: undefined }),
  );
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN' }, forward: {} } },
  });

  const environment = readEnvironment();
  const store = await openStore(environment);
  const client = await connectClient(target);
  const [connection, searchable] = await Promise.all([
    NativeConnection.connect(target.connectionOptions),
    registerSearchAttributes(client),
    embedded && keepRunsForAMonth(client),
  ]);
  const localModels = new LocalModels(createHome(environment));
  const serves = async ({ askedAt }: Run): Promise<boolean> => askedAt >= servesSince() || store.workers.anyAlive();

  const byRole: Record<Role, Partial<WorkerOptions>> = {
    control: {
      activities: createRunActivities(store, searchable),
      workflowBundle: { codePath: join(import.meta.dirname, 'workflow-bundle.js') },
      stickyQueueScheduleToStartTimeout: '2s', // how long a dead worker's workflows wait for it
      maxCachedWorkflows: 200,
      maxConcurrentWorkflowTaskPolls: 4,
    },
    models: {
      activities: createModelActivities({ store, models: new ModelAccess(localModels), serves }),
      maxConcurrentActivityTaskExecutions: 1000,
    },
  };
  const activity = [countingInterceptor(onBusy ?? (() => {}))];
  const workers = await Promise.all(
    roles.map((role) =>
      Worker.create({
        connection,
        namespace: target.namespace,
        taskQueue: TASK_QUEUES[role],
        maxHeartbeatThrottleInterval: '1s', // a pause reaches an activity in the answer to its heartbeat
        maxConcurrentActivityTaskPolls: 2, // each open poll of a frozen worker swallows one attempt until it times out
        interceptors: { activity },
        ...byRole[role],
      }),
    ),
  );
  const polling = Promise.all(workers.map((worker) => worker.run()));

  const id = randomUUID();
  const keepHouse = async (): Promise<void> => {
    if (standalone) await store.workers.checkIn(id);
    if (servesSince() === 0) await resumeInterruptedRuns(store, client);
    await recordVanishedRuns(store, client);
  };
  if (standalone) await store.workers.checkIn(id);
  const chores = setInterval(
    () => void keepHouse().catch((error: unknown) => log('warn', 'Housekeeping failed', { error })),
    CHECK_IN_MS,
  );

  return {
    drain: () => {
      clearInterval(chores);
      for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    },
    ended: polling
      .then(() => (standalone ? store.workers.checkOut(id) : undefined))
      .finally(() => localModels.stopAll()),
  };
}
