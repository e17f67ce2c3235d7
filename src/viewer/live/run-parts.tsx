// What a run is made of: shards, or child runs.
import type { JSX } from 'preact';
import { viewerPaths } from '../../core/viewer-paths.ts';
import { formatCount } from '../../reports/format-count.ts';
import { Folded, Table } from '../../reports/pages/layout.tsx';
import { Verbatim } from '../../reports/pages/verbatim.tsx';
import { type Acting, ActionForm } from './run-actions.tsx';
import { Saved, Status } from './status.tsx';
import type { RunProgress } from './types.ts';

export function Shards({ shards }: Pick<RunProgress, 'shards'>): JSX.Element {
  const inState = (wanted: string): number => shards.filter(({ state }) => state === wanted).length;
  const failed = inState('failed');
  return (
    <>
      {`${formatCount(inState('done'))} of ${formatCount(shards.length)} done${failed > 0 ? `, ${formatCount(failed)} failed` : ''}`}
      <span class="shard-marks" aria-hidden="true">
        {shards.map(({ id, state }) => (
          <i class={state} title={`${id}: ${state}`} />
        ))}
      </span>
    </>
  );
}

export function FailedShards(acting: Acting): JSX.Element | null {
  const { failedShards, retriesShards } = acting.run;
  if (failedShards.length === 0) return null;
  return (
    <ul class="failed-shards" aria-label="Failed shards">
      {failedShards.map(({ shard, error, temporalUrl }) => (
        <li key={shard} class="notice wrong">
          <div>
            <b>{temporalUrl ? <a href={temporalUrl}>{shard}</a> : shard}</b> <Verbatim text={error} />
          </div>
          {retriesShards && (
            <ActionForm {...acting} name="retry">
              <input type="hidden" name="shard" value={shard} />
              <button aria-label={`Retry ${shard}`}>Retry</button>
            </ActionForm>
          )}
        </li>
      ))}
    </ul>
  );
}

export function ChildRuns({ run: { id, children } }: Pick<Acting, 'run'>): JSX.Element | null {
  if (children.count === 0) return null;
  const rows = children.newest.map((child) => [
    <a href={viewerPaths.run(child.id)}>{child.id.slice(id.length + 1)}</a>,
    <Status status={child.status} />,
    <Saved {...child} />,
  ]);
  return (
    <Folded summary={`Child runs (${formatCount(children.count)})`}>
      <Table table={{ title: 'The newest child runs', head: ['Run', 'Status', 'Samples'], rows }} />
      <a href={viewerPaths.runs({ parent: id })}>List them all, with their scores</a>
    </Folded>
  );
}
