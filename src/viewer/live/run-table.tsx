import type { JSX } from 'preact';
import { viewerPaths } from '../../core/viewer-paths.ts';
import { Verbatim } from '../../reports/pages/verbatim.tsx';
import { Advice, Labelled, Saved, Scores, Status } from './status.tsx';
import type { RunRow } from './types.ts';

const SCORES_SHOWN = 3;
const HEAD = ['Run', 'Status', 'Model', 'Score (95% interval)', 'Samples', 'Cost', 'Started (UTC)'];

interface Picking {
  picked: string[];
  onPick: (id: string, isPicked: boolean) => void;
}

function Row({ row, picked, onPick }: Picking & { row: RunRow }): JSX.Element {
  const { id, job, schedule, waitingFor, reason } = row;
  const why = waitingFor ? `Waiting for ${waitingFor}` : row.hasNoWorker ? 'No worker is running.' : reason;
  return (
    <tr>
      <td class="pick">
        <input
          type="checkbox"
          name="pick"
          value={id}
          aria-label={`Choose ${id}`}
          checked={picked.includes(id)}
          onChange={({ currentTarget }) => onPick(id, currentTarget.checked)}
        />
      </td>
      <td class="run">
        <a href={viewerPaths.run(id)}>
          <Verbatim text={id} />
        </a>
        <div class="muted">
          {job}
          {schedule && [' · ', <a href={viewerPaths.schedule(schedule)}>{schedule}</a>]}
        </div>
      </td>
      <td class="status">
        <Status status={row.status} gate={row.gate} />
        {why && (
          <div class="muted">
            <Advice text={why} />
          </div>
        )}
      </td>
      <td class="model">
        <Labelled text={row.model} />
      </td>
      <td class="scores">
        <Scores scores={row.scores} most={SCORES_SHOWN} />
      </td>
      <td data-label="Samples">
        <Saved {...row} />
      </td>
      <td data-label="Cost">
        <Labelled text={row.cost} />
      </td>
      <td class="started">{row.started}</td>
    </tr>
  );
}

export function RunTable({ rows, ...picking }: Picking & { rows: RunRow[] }): JSX.Element {
  return (
    <table class="run-table" aria-label="Runs">
      <thead>
        <tr>
          <th scope="col" aria-label="Choose" />
          {HEAD.map((heading) => (
            <th scope="col">{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <Row key={row.id} row={row} {...picking} />
        ))}
      </tbody>
    </table>
  );
}
