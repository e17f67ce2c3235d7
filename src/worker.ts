import assert from 'node:assert';
import { join } from 'node:path';
import {
  type ActivityInterceptorsFactory,
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { createCoevolutionActivities } from './activities/coevolution.ts';
import { createInspectionActivities, createSearchActivities } from './activities/harness-search.ts';
import { keepHouse } from './activities/housekeeping.ts';
import { createMatrixActivities } from './activities/matrix.ts';
import { createModelActivities } from './activities/models.ts';
import { createResetActivities } from './activities/resets.ts';
import { createRunActivities } from './activities/runs.ts';
import { createSandboxActivities } from './activities/sandbox.ts';
import { createScheduleActivities } from './activities/schedules.ts';
import { createTrainerActivities } from './activities/trainer.ts';
import { createTrainingActivities } from './activities/training.ts';
import { log } from './core/logs.ts';
import { createHome, PACKAGE_ROOT, readProcessEnv } from './core/process-env.ts';
import { type Role, TASK_QUEUES } from './core/temporal-names.ts';
import { ModelAccess } from './engine/rollout/model-access.ts';
import { keepRunsForAMonth, registerSearchAttributes } from './engine/temporal/namespace.ts';
import { connectClient, type TemporalTarget } from './engine/temporal/target.ts';
import { serveMonitoring } from './engine/workers/monitoring.ts';
import { Presence, type Workload } from './engine/workers/presence.ts';
import { shareSandboxes } from './engine/workers/share-sandboxes.ts';
import { LocalModels } from './models/local-models.ts';
import { TrainingServices } from './models/training/services.ts';
import { CurrentSandbox } from './sandbox/current.ts';
import { sandboxHealth } from './sandbox/health.ts';
import { openStore } from './store/store.ts';

export interface WorkerSettings {
  roles: Role[];
  target: TemporalTarget;
  /** Whether it is the embedded server's own worker. */
  embedded: boolean;
  /** Runs last asked for before this time get no calls. Zero serves them all. */
  servesSince: () => number;
  /** Where to serve /metrics and /healthz, in place of AGENT0_METRICS. */
  metrics?: string;
  onWorkload?: (workload: Workload) => void;
}

export interface RunningWorker {
  /** Settles when polling has ended. */
  ended: Promise<void>;
  /** Starts no more calls, and saves those in flight. */
  drain(): void;
}

const PAYING_ACTIVITIES = new Set(['preflight', 'callModel', 'callJudge']);

function countingInterceptor(onWorkload: (workload: Workload) => void): ActivityInterceptorsFactory {
  let [running, paying] = [0, 0];
  const count = (activityType: string, change: number): void => {
    running += change;
    if (PAYING_ACTIVITIES.has(activityType)) paying += change;
    onWorkload({ busy: running > 0, paying: paying > 0 });
  };
  return ({ info: { activityType } }) => ({
    inbound: {
      execute: (input, next) => {
        if (activityType === 'awaitPermission') return next(input); // a waiting schedule does not count as work
        count(activityType, 1);
        return next(input).finally(() => count(activityType, -1));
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
  metrics,
  onWorkload,
}: WorkerSettings): Promise<RunningWorker> {
  const logger = new DefaultLogger('WARN', ({ level, message, meta }) =>
    log(level.toLowerCase(), message, { ...meta, taskToken: undefined }),
  );
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN' }, forward: {} } },
  });

  const env = readProcessEnv();
  const store = await openStore(env);
  const client = await connectClient(target);
  const [connection, searchable] = await Promise.all([
    NativeConnection.connect(target.connectionOptions),
    registerSearchAttributes(client),
    embedded && keepRunsForAMonth(client),
  ]);
  const localModels = new LocalModels(createHome(env));
  const sandbox = new CurrentSandbox();
  const presence = new Presence(store, { servesSince, callsModels: roles.includes('models'), announces: !embedded });

  const training = new TrainingServices(createHome(env));
  const models = new ModelAccess(store, presence.id, localModels, training);
  const modelActivities = createModelActivities(store, models, presence);

  const byRole: Record<Role, Partial<WorkerOptions>> = {
    control: {
      activities: {
        ...createRunActivities(store, searchable),
        ...createResetActivities(store),
        ...createMatrixActivities(store),
        ...createScheduleActivities(store, presence),
        ...createTrainingActivities(store),
        ...createCoevolutionActivities(store),
        ...createSearchActivities(store),
      },
      workflowBundle: { codePath: join(PACKAGE_ROOT, 'dist/workflow-bundle.js') },
      stickyQueueScheduleToStartTimeout: '2s', // how long a dead worker's workflows wait for it
      maxCachedWorkflows: 200,
      maxConcurrentWorkflowTaskPolls: 4,
    },
    models: {
      activities: { ...modelActivities, ...createInspectionActivities(store) },
      maxConcurrentActivityTaskExecutions: 1000,
    },
    sandbox: {
      activities: createSandboxActivities(store, () => sandbox.get(readProcessEnv())),
      maxConcurrentActivityTaskExecutions: 8, // one shard can fill the sandbox's pool, so leave more to other workers
    },
    trainer: {
      activities: {
        callModel: modelActivities.callModel,
        preflight: modelActivities.preflight,
        ...createTrainerActivities({ store, training, home: createHome(env) }, presence),
      },
      maxConcurrentActivityTaskExecutions: 1000,
    },
  };
  const activity = [countingInterceptor(onWorkload ?? (() => {}))];
  const workers = await Promise.all(
    roles.map((role) =>
      Worker.create({
        connection,
        namespace: target.namespace,
        taskQueue: TASK_QUEUES[role],
        maxHeartbeatThrottleInterval: '1s', // a pause reaches an activity in the answer to its heartbeat
        maxConcurrentActivityTaskPolls: 2, // a frozen worker's open polls each hold up one attempt until it times out
        interceptors: { activity },
        ...byRole[role],
      }),
    ),
  );

  const chores = keepHouse(store, client, presence, () => servesSince() === 0);
  const isPolling = (): boolean => workers.every((worker) => worker.getState() === 'RUNNING');
  const monitoringAddress = metrics ?? env.AGENT0_METRICS;
  if (monitoringAddress) {
    await serveMonitoring(monitoringAddress, {
      polling: async () => assert.ok(isPolling()),
      store: () => store.workers.alive(),
      temporal: () => client.workflowService.getSystemInfo({}),
      // A worker with further roles is of use without a sandbox, unless its settings say otherwise.
      ...((roles.join() === 'sandbox' || env.AGENT0_REQUIRE_SANDBOX) && { sandbox: sandboxHealth() }),
    });
  }
  await presence.checkIn();
  const drainSandboxes = await shareSandboxes(store, presence.id, roles, env);
  let sandboxesDrained: Promise<void> | undefined;
  const polling = Promise.all(workers.map((worker) => worker.run()));
  log('info', 'Polling', { roles, address: target.connectionOptions.address, worker: presence.id });

  return {
    drain: () => {
      if (!isPolling()) return;
      log('info', 'Draining: no call starts, and those in flight are saved');
      clearInterval(chores);
      sandboxesDrained = drainSandboxes();
      for (const worker of workers) worker.shutdown();
    },
    ended: polling
      .then(() => sandboxesDrained)
      .then(() => presence.checkOut())
      .finally(async () => {
        localModels.stopAll();
        training.stopAll();
        await sandbox.close();
      }),
  };
}
