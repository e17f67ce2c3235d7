import type { ComponentChildren, JSX } from 'preact';
import { viewerPaths } from '../../../core/viewer-paths.ts';
import { describeChange, signed } from '../../../reports/gate-phrases.ts';
import { Badge, Facts, Folded, type Tone } from '../../../reports/pages/layout.tsx';
import { InViewer } from '../../../reports/pages/medium.tsx';
import { CompareLink } from '../../../reports/pages/parent-run.tsx';
import { Verbatim } from '../../../reports/pages/verbatim.tsx';
import type { Run } from '../../../store/runs.ts';
import type { LineageEntry } from '../lineage.ts';
import type { CandidateResult, SearchSummary } from '../result-types.ts';
import { type Line, linesOf } from './lines.ts';

interface Lineage {
  summary: SearchSummary;
  entries: LineageEntry[];
  batches: Run[];
}

type Props = Lineage & { iteration: number };

const TONES: Record<CandidateResult['status'] | 'frozen', Tone> = {
  seed: 'neutral',
  kept: 'accent',
  rejected: 'wrong',
  frozen: 'right',
};

export const anchorOf = (iteration: number): string => `candidate-${iteration}`;

function kindOf(line: string): string | undefined {
  if (/^(--- a\/|\+\+\+ b\/|(---|\+\+\+) \/dev\/null)/.test(line)) return 'file';
  return { '+': 'added', '-': 'removed', '@': 'hunk' }[line[0]!];
}

function Diff({ diff }: { diff: string }): JSX.Element {
  return (
    <pre class="code diff">
      {diff.split(/(?<=\n)/).map((line) => (
        <span class={kindOf(line)}>
          <Verbatim text={line} />
        </span>
      ))}
    </pre>
  );
}

function factsOf({ summary: { candidates, confirmation, frozen }, entries, iteration }: Props): ComponentChildren[][] {
  const { parent, whyThatParent, hash } = entries[iteration]!;
  const { flips, validation } = candidates[iteration]!;
  const finalist = confirmation.find((each) => each.iteration === iteration);
  const named = flips?.predicted
    ? ` It fixed ${flips.predictedAndFixed} of the ${flips.predicted} tasks that it named.`
    : '';
  const from = parent !== null && (
    <>
      <a href={`#${anchorOf(parent)}`}>Iteration {parent}</a>. {whyThatParent}
    </>
  );
  return [
    ['Parent', from],
    ['Tasks', flips && `${flips.fixed} fixed and ${flips.broken} broken.${named}`],
    ['Solved without the model', validation?.solvedWithoutModel],
    ['Fresh gain', finalist && `${describeChange(finalist.gain)}. ${finalist.blocked ?? ''}`],
    ['Why it was frozen', frozen?.iteration === iteration && frozen.reason],
    ['Hash', hash?.slice(0, 12)],
  ];
}

function Links({ summary: { runId, candidates }, batches, iteration }: Props): JSX.Element {
  const { parent, validation } = candidates[iteration]!;
  const before = parent === null ? null : candidates[parent]!.validation;
  const folder = `${runId}/iteration-${iteration}/`;
  const own = batches.filter(({ id }) => id.startsWith(folder));
  return (
    <p class="links">
      <a href={`#${anchorOf(iteration)}`}>Link to this candidate</a>
      {before && validation && (
        <CompareLink runIds={[before.runId, validation.runId]}>Compare with its parent</CompareLink>
      )}
      <InViewer>
        {own.map(({ id }) => (
          <a href={viewerPaths.run(id)}>{id.slice(folder.length)}</a>
        ))}
      </InViewer>
    </p>
  );
}

/** A browser opens the fold that holds a link's target, so the anchor is inside it. */
function Candidate(props: Props & { verdict: keyof typeof TONES }): JSX.Element {
  const { summary, entries, iteration, verdict } = props;
  const { hypothesis, rejection, diff, files, parent } = entries[iteration]!;
  const score = summary.candidates[iteration]!.validation?.score ?? null;
  const before = parent === null ? null : summary.candidates[parent]!.validation!.score;
  return (
    <details class="candidate" open={verdict === 'frozen'}>
      <summary>
        <b>Iteration {iteration}</b> <Badge tone={TONES[verdict]}>{verdict}</Badge>{' '}
        {score !== null && <b>{score.toFixed(1)}%</b>}{' '}
        {score !== null && before !== null && <span class="muted figure">{signed(score - before)} on its parent</span>}
        {hypothesis && <span class="lines">{<Verbatim text={hypothesis} />}</span>}
        {rejection && <span class="lines reason">{<Verbatim text={rejection.reason} />}</span>}
      </summary>
      <div id={anchorOf(iteration)}>
        <Facts rows={factsOf(props).filter(([, value]) => value)} />
        <Links {...props} />
        {rejection?.detail && <pre class="code">{<Verbatim text={rejection.detail} />}</pre>}
        {diff && <Diff diff={diff} />}
        {parent === null &&
          Object.entries(files ?? {}).map(([path, text]) => (
            <Folded summary={path}>
              <pre class="code">{<Verbatim text={text} />}</pre>
            </Folded>
          ))}
      </div>
    </details>
  );
}

function Descent({ line, lineage }: { line: Line; lineage: Lineage }): JSX.Element {
  const { candidates, frozen } = lineage.summary;
  return (
    <ol class="descent">
      {line.map(({ iteration, branches }) => {
        const verdict = iteration === frozen?.iteration ? 'frozen' : candidates[iteration]!.status;
        return (
          <li class={TONES[verdict]}>
            <Candidate {...lineage} iteration={iteration} verdict={verdict} />
            {branches.map((branch) => (
              <Descent line={branch} lineage={lineage} />
            ))}
          </li>
        );
      })}
    </ol>
  );
}

export function LineageTree(lineage: Lineage): JSX.Element {
  const { candidates, frozen } = lineage.summary;
  return <Descent line={linesOf(candidates, frozen?.iteration)} lineage={lineage} />;
}
