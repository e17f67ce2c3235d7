import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { viewerPaths } from '../../core/viewer-paths.ts';
import { Notice } from '../../reports/pages/layout.tsx';
import { Verbatim } from '../../reports/pages/verbatim.tsx';
import { livePaths } from './paths.ts';
import { RunActions } from './run-actions.tsx';
import { ChildRuns, FailedShards, Shards } from './run-parts.tsx';
import { Advice, Saved, Scores, Status } from './status.tsx';
import type { ActionName, RunProgress } from './types.ts';
import { fetchJson, useLive } from './use-live.ts';
import { usePageUpdate } from './use-page-update.ts';

const SCORES_SHOWN = 4;
const UNDER_WAY: Record<ActionName, string> = {
  pause: 'Pausing.',
  resume: 'Resuming.',
  retry: 'Retrying.',
  cancel: 'Cancelling.',
};

function Links({ run: { id, parent, schedule, baseline, temporalUrl } }: { run: RunProgress }): JSX.Element {
  return (
    <div class="run-links">
      {parent && <a href={viewerPaths.run(parent)}>Parent run</a>}
      {schedule && <a href={viewerPaths.schedule(schedule)}>{`Schedule ${schedule}`}</a>}
      {baseline && <a href={viewerPaths.compare([baseline, id])}>Compare with its baseline</a>}
      {temporalUrl && (
        <a href={temporalUrl}>
          Workflow in Temporal<span aria-hidden="true"> ↗</span>
        </a>
      )}
    </div>
  );
}

function Figures({ run }: { run: RunProgress }): JSX.Element {
  const scores = run.scores.filter(({ figure }) => figure);
  const awaitsShard =
    run.status === 'running' && run.shards.length > 0 && run.shards.every(({ state }) => state !== 'done');
  const figures = {
    Samples: <Saved {...run} />,
    [run.status === 'completed' ? 'Score now' : 'Score so far']:
      scores.length > 0 ? <Scores scores={scores} most={SCORES_SHOWN} /> : awaitsShard && 'when a shard ends',
    ...Object.fromEntries(Object.entries(run.facts).map(([name, text]) => [name, <Verbatim text={text} />])),
    Shards: run.shards.length > 0 && <Shards shards={run.shards} />,
  };
  return (
    <dl class="run-figures">
      {Object.entries(figures).map(
        ([name, figure]) =>
          figure && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{figure}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A run's state and progress, and what can be done with it. */
export function RunPanel({ run: first }: { run: RunProgress }): JSX.Element {
  const isMoving = ({ status, action }: RunProgress): boolean => status === 'running' || (!!action && !action.error);
  const { data: run, problem, refresh } = useLive(livePaths.progress(first.id), first, isMoving);
  const [refused, setRefused] = useState<string>();
  const update = usePageUpdate(run);
  const send = (path: string, body: URLSearchParams): void => {
    setRefused(undefined);
    fetchJson(path, { method: 'POST', body }).then(refresh, ({ message }: Error) => setRefused(message));
  };
  const { action, status } = run;
  const notices = [
    { tone: 'caution', text: run.reason },
    { tone: 'accent', text: action && !action.error && `${UNDER_WAY[action.name]} ${action.waitingFor ?? ''}` },
    { tone: 'wrong', text: refused ?? (action?.error !== run.reason && action?.error) },
    { tone: 'caution', text: problem !== refused && problem },
  ] as const;
  return (
    <section class="card run-panel" aria-label="Progress">
      <div class="run-head">
        <span role="status">
          <Status status={status} gate={run.gate} />
        </span>
        <Links run={run} />
        {update && (
          <button type="button" onClick={update}>
            Show newer results
          </button>
        )}
        <RunActions run={run} send={send} />
      </div>
      <div aria-live="polite">
        {notices.map(
          ({ tone, text }) =>
            text && (
              <Notice tone={tone}>
                <Advice text={text} />
              </Notice>
            ),
        )}
      </div>
      {(status !== 'completed' || update) && <Figures run={run} />}
      <FailedShards run={run} send={send} />
      <ChildRuns run={run} />
    </section>
  );
}
