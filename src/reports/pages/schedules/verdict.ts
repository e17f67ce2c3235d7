import type { RunSummary } from '../../../core/types/results.ts';
import type { Tone } from '../layout.tsx';

export interface Verdict {
  label: string;
  tone: Tone;
}

/** How a scheduled run went. Only one that is complete, and that a gate has passed, is green. */
export function verdictOf({ status, gate }: Pick<RunSummary, 'status' | 'gate'>, isBaseline: boolean): Verdict {
  if (status === 'running') return { label: status, tone: 'accent' };
  if (gate?.regressed) return { label: 'regression', tone: 'wrong' };
  if (status !== 'completed') return { label: status, tone: 'caution' };
  if (gate?.unchecked) return { label: 'gate undecided', tone: 'caution' };
  if (isBaseline) return { label: 'baseline', tone: 'neutral' };
  return gate ? { label: 'passed', tone: 'right' } : { label: status, tone: 'neutral' };
}

export function alarmOf({ tone }: Verdict): Tone | undefined {
  return tone === 'wrong' || tone === 'caution' ? tone : undefined;
}

export function formatMoment(moment: string | number): string {
  return new Date(moment).toISOString().slice(0, 16).replace('T', ' ');
}
