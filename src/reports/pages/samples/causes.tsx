import type { JSX } from 'preact';
import type { Cause, SamplePage } from '../../../core/types/samples.ts';
import { formatCount } from '../../format-count.ts';
import type { Tone } from '../layout.tsx';

/** The first two are not the model's doing. */
export const CAUSES: Record<Cause, { label: string; meaning: string; tone: Tone }> = {
  errored: { label: 'Errored', meaning: 'No fair try. Not in the score', tone: 'neutral' },
  'scorer-failed': { label: 'Scorer failed', meaning: 'No verdict. Not in the score', tone: 'neutral' },
  truncated: { label: 'Cut off', meaning: 'It reached a limit', tone: 'caution' },
  overflow: { label: 'Too long', meaning: 'It did not fit the context', tone: 'caution' },
  refused: { label: 'Refused', meaning: 'By the model or a filter', tone: 'caution' },
  crashed: { label: 'Crashed', meaning: 'The harness raised an error', tone: 'caution' },
  'no-answer': { label: 'No answer', meaning: 'None was found in the reply', tone: 'caution' },
  wrong: { label: 'Wrong answer', meaning: 'Less than full credit', tone: 'wrong' },
};

interface Props {
  counts: SamplePage['counts']['causes'];
  chosen: Cause | undefined;
  onChoose: (cause: Cause | undefined) => void;
}

export function Causes({ counts, chosen, onChoose }: Props): JSX.Element | null {
  const causes = (Object.keys(CAUSES) as Cause[]).filter((cause) => counts[cause] || cause === chosen);
  const failures = Object.values(counts).reduce((sum, count) => sum + count, 0);
  if (causes.length === 0) return null;
  return (
    <div class="causes" role="group" aria-labelledby="causes-heading">
      <h3 id="causes-heading">Failures by cause</h3>
      {causes.map((cause) => (
        <button
          key={cause}
          class={`cause ${CAUSES[cause].tone}`}
          style={{ '--share': `${(100 * (counts[cause] ?? 0)) / (failures || 1)}%` }}
          aria-pressed={cause === chosen}
          onClick={() => onChoose(cause === chosen ? undefined : cause)}
        >
          <b class="count">{formatCount(counts[cause] ?? 0)}</b> {CAUSES[cause].label}{' '}
          <small>{CAUSES[cause].meaning}</small>
        </button>
      ))}
    </div>
  );
}
