import type { RunState } from '../../core/types/run.ts';
import type { Run } from '../../store/runs.ts';

type Cell = Pick<Run, 'id' | 'status' | 'reason' | 'pauseCause'>;

const REASONS_SHOWN = 3;

/** The state of a matrix whose cells have all stopped. */
export function stateOfMatrix(cells: Cell[]): RunState {
  const unfinished = cells.filter(({ status }) => status !== 'completed');
  if (unfinished.length === 0) return { status: 'completed' };
  const count = `${unfinished.length} of ${cells.length} cells did not finish.`;
  const outOfBudget = unfinished.find(({ pauseCause }) => pauseCause === 'budget');
  if (outOfBudget) return { status: 'paused', cause: 'budget', reason: `${count} ${outOfBudget.reason}` };

  const reasons = [...Map.groupBy(unfinished, ({ reason, status }) => reason ?? `It is ${status}.`)]
    .slice(0, REASONS_SHOWN)
    .map(([why, alike]) => `${alike.map(({ id }) => id.replace(/.*\//, '')).join(', ')}: ${why}`);
  const reason = [count, ...reasons].join(' ');
  if (unfinished.some(({ pauseCause }) => pauseCause === 'outside'))
    return { status: 'incomplete', cause: 'outside', reason };
  // Some causes make a worker resume the run unasked, which must not restart a cell that waits for a person.
  const [first, ...rest] = unfinished.filter(({ status }) => status !== 'failed');
  if (!first?.pauseCause || rest.some(({ pauseCause }) => pauseCause !== first.pauseCause))
    return { status: 'incomplete', reason };
  return { status: first.status, cause: first.pauseCause, reason };
}
