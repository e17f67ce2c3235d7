import { ActivityCancellationType, type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { CoevolutionActivities } from '../activities/coevolution.ts';
import type { InspectionActivities, SearchActivities } from '../activities/harness-search.ts';
import type { MatrixActivities } from '../activities/matrix.ts';
import type { ModelActivities } from '../activities/models.ts';
import type { ResetActivities } from '../activities/resets.ts';
import type { RunActivities } from '../activities/runs.ts';
import type { SandboxActivities } from '../activities/sandbox.ts';
import type { ScheduleActivities } from '../activities/schedules.ts';
import type { TrainerActivities } from '../activities/trainer.ts';
import type { TrainingActivities } from '../activities/training.ts';
import { HEARTBEAT_TIMEOUT_MS } from '../core/heartbeats.ts';
import { TASK_QUEUES } from '../core/temporal-names.ts';
import { upgradeReport } from './first-release.ts';

// Death is detected by heartbeat, so the overall timeout can be long. These retries are for crashes only:
// an endpoint's faults come back as values.
const options: ActivityOptions = {
  startToCloseTimeout: '30 days',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS.usual,
  retry: { initialInterval: '500ms', maximumInterval: '5s' },
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
};

type ControlActivities = RunActivities &
  MatrixActivities &
  TrainingActivities &
  CoevolutionActivities &
  SearchActivities &
  ResetActivities &
  ScheduleActivities;

const control = proxyActivities<ControlActivities>({ ...options, taskQueue: TASK_QUEUES.control });
const models = proxyActivities<ModelActivities & InspectionActivities>({ ...options, taskQueue: TASK_QUEUES.models });
const sandbox = proxyActivities<SandboxActivities>({ ...options, taskQueue: TASK_QUEUES.sandbox });
const trainer = proxyActivities<ModelActivities & TrainerActivities>({ ...options, taskQueue: TASK_QUEUES.trainer });

export const beginPass: RunActivities['beginPass'] = (input) => control.beginPass(input).then(upgradeReport);
export const report: RunActivities['report'] = (input) => control.report(input).then(upgradeReport);
export const { prepareRun, beginStages, whyStopped, acknowledge, score, failShard, abandonCalls, shardsWithBatches } =
  control;
export const { displayRun, noteIgnored, scoreSaved, endChildren, settleReset } = control;
export const { prepareMatrix, openCells, failCell, closeCells } = control;
export const { prepareTraining, outlineTraining, planTrainingBatch, closeTrainingBatch } = control;
export const { chooseCheckpoint, closeTraining } = control;
export const { prepareCoevolution, outlineCoevolution, planBatch, checkBatch, keepFrontier } = control;
export const { closeIteration, conclude, awaitPermission, createFiring, timesSkipped } = control;
export const search: SearchActivities = control;
export const { preflight, callModel, callJudge, cancelBatches, passesInspection } = models;
export const { preflightSandbox, runPython, scoreInSandbox } = sandbox;

/** A model in training is sampled on the worker that has its checkpoints. */
export const { callModel: callPolicy, preflight: preflightPolicy, createBase, train, checkModel, takeStep } = trainer;

export const { sendAlert } = proxyActivities<ScheduleActivities>({
  ...options,
  taskQueue: TASK_QUEUES.control,
  retry: { initialInterval: '1s', maximumInterval: '10m' },
  scheduleToCloseTimeout: '3 days',
});
