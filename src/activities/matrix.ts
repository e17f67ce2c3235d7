import { BadInput } from '../core/errors.ts';
import { localName } from '../core/local-name.ts';
import type { Limits, RunState } from '../core/types/run.ts';
import { hasResults } from '../engine/settings/settings.ts';
import { matrix } from '../jobs/matrix/job.ts';
import { cellsOf, type Matrix } from '../jobs/matrix/plan.ts';
import { stateOfMatrix } from '../jobs/matrix/state.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { activity } from './attempt.ts';
import { type Prepare, prepareActivity } from './prepare.ts';

export interface OpenCells {
  /** The unfinished cells' ids. Lanes run side by side, and a lane's cells one after another. */
  lanes: string[][];
  limits: Limits;
}

export interface MatrixActivities {
  prepareMatrix: Prepare;
  openCells: (runId: string) => Promise<OpenCells>;
  /** For a cell whose workflow failed, which it may have had no chance to record. */
  failCell: (cell: { id: string } & Partial<RunState>) => Promise<void>;
  closeCells: (runId: string) => Promise<RunState>;
}

/** Local models take turns, since they share one computer's memory. */
const laneOf = ({ id, settings }: Run): string => (localName(settings.model) === undefined ? id : 'local');

export function createMatrixActivities(store: Store): MatrixActivities {
  return {
    prepareMatrix: prepareActivity(matrix, store),

    openCells: activity(async (runId) => {
      const run = await store.runs.get<Matrix>(runId);
      const unfinished = (await cellsOf(store, run)).filter(({ status }) => status !== 'completed');
      for (const { id } of unfinished) {
        // No call is in flight. A reservation left open would make the other cells wait for it to settle.
        await store.ledger.writeOff(id);
        await store.runs.setState(id, { status: 'running' }, run.askedAt);
      }
      const lanes = [...Map.groupBy(unfinished, laneOf).values()].map((cells) => cells.map(({ id }) => id));
      return { lanes, limits: run.limits };
    }),

    failCell: activity(async ({ id, ...state }) => {
      await store.ledger.writeOff(id);
      await store.runs.setState(id, { status: 'failed', ...state });
    }),

    closeCells: activity(async (runId) => {
      const cells = await cellsOf(store, await store.runs.get<Matrix>(runId));
      const state = stateOfMatrix(cells);
      // As for one evaluation, a failure before any reply means that the input is at fault.
      if (cells.every((cell) => cell.status === 'failed' && !hasResults(cell))) throw new BadInput(state.reason);
      return state;
    }),
  };
}
