import type { JSX } from 'preact';
import type { RunStatus } from '../../core/types/run.ts';
import { formatCount } from '../../reports/format-count.ts';
import { Badge, type Tone } from '../../reports/pages/layout.tsx';
import { Verbatim } from '../../reports/pages/verbatim.tsx';
import type { RunRow, ScoreLine } from './types.ts';

const TONES: Record<RunStatus, Tone> = {
  running: 'accent',
  completed: 'right',
  paused: 'caution',
  incomplete: 'caution',
  cancelled: 'neutral',
  failed: 'wrong',
};

/** A run that tripped its gate must not look like a success. */
export function Status({ status, gate }: Pick<RunRow, 'status'> & Partial<Pick<RunRow, 'gate'>>): JSX.Element {
  return (
    <span class="badges">
      <Badge tone={gate && status === 'completed' ? 'neutral' : TONES[status]}>{status}</Badge>
      {gate && <Badge tone={gate === 'regressed' ? 'wrong' : 'caution'}>{gate}</Badge>}
    </span>
  );
}

export function Saved({ status, saved, total }: Pick<RunRow, 'status' | 'saved' | 'total'>): JSX.Element {
  if (status === 'completed' && saved >= total) return <>{formatCount(saved)}</>;
  return (
    <span class={`saved ${TONES[status]}`}>
      <progress max={total} value={saved} aria-label="Samples saved" />
      <span>{`${formatCount(saved)} of ${formatCount(total)}`}</span>
    </span>
  );
}

export function Scores({ scores, most }: { scores: ScoreLine[]; most: number }): JSX.Element {
  return (
    <ul class="score-lines">
      {scores.slice(0, most).map(({ name, figure, notes }) => (
        <li>
          {figure && <b>{figure} </b>}
          <Verbatim text={name} />
          {notes.length > 0 && <div class="muted">{notes.join(', ')}</div>}
        </li>
      ))}
      {scores.length > most && <li class="muted">{`and ${scores.length - most} more`}</li>}
    </ul>
  );
}

/** Sets back what follows a name or an amount in parentheses. */
export function Labelled({ text }: { text: string }): JSX.Element {
  const start = text.indexOf(' (');
  if (start < 0) return <Verbatim text={text} />;
  return (
    <>
      <Verbatim text={text.slice(0, start)} />
      <span class="muted label">
        <Verbatim text={text.slice(start)} />
      </span>
    </>
  );
}

/** Our own sentences put a command between backticks. */
export function Advice({ text }: { text: string }): JSX.Element {
  const parts = text.split(/`(agent0 [^`]+)`/);
  return <>{parts.map((part, index) => (index % 2 === 0 ? <Verbatim text={part} /> : <code>{part}</code>))}</>;
}
