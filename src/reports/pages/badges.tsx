import type { JSX } from 'preact';
import type { SampleKind } from '../../core/types/samples.ts';
import { Badge, type Tone } from './layout.tsx';

export const KINDS: Record<SampleKind, { label: string; tone: Tone }> = {
  right: { label: 'Right', tone: 'right' },
  wrong: { label: 'Wrong', tone: 'wrong' },
  partial: { label: 'Partly right', tone: 'accent' },
  truncated: { label: 'Truncated', tone: 'caution' },
  'no-answer': { label: 'No answer found', tone: 'caution' },
  refused: { label: 'Refused', tone: 'caution' },
  crashed: { label: 'Harness crashed', tone: 'caution' },
  overflow: { label: 'Over the context', tone: 'caution' },
  errored: { label: 'Errored', tone: 'caution' },
  unscored: { label: 'Unscored', tone: 'neutral' },
  pending: { label: 'Not scored yet', tone: 'neutral' },
  'used-tool': { label: 'Used a tool', tone: 'neutral' },
  'tool-error': { label: 'Tool failed', tone: 'caution' },
  'graders-differ': { label: 'Graders differ', tone: 'accent' },
  'judge-differs': { label: 'Judge differs', tone: 'accent' },
  'judge-errored': { label: 'Judge errored', tone: 'caution' },
};

/** A sample's badges. One with partial credit is also of the kind `wrong`, and is not shown as that. */
export function KindBadges({ kinds }: { kinds: SampleKind[] }): JSX.Element {
  const shown = kinds.filter((kind) => kind !== 'wrong' || !kinds.includes('partial'));
  return (
    <span class="badges">
      {shown.map((kind) => (
        <Badge tone={KINDS[kind].tone}>{KINDS[kind].label}</Badge>
      ))}
    </span>
  );
}
