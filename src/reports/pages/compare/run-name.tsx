import type { JSX } from 'preact';
import { Verbatim } from '../verbatim.tsx';

/** A compared run, as a page names it. */
export interface Choice {
  runId: string;
  letter: string;
  name: string;
}

/** A, B, … Z, AA, …: short enough for a dot of a plot, and not to be taken for a rank. */
export function letterOf(place: number): string {
  return (place >= 26 ? letterOf(Math.floor(place / 26) - 1) : '') + String.fromCharCode(65 + (place % 26));
}

export function Letter({ letter }: { letter: string }): JSX.Element {
  return <b class="letter">{letter}</b>;
}

export function RunName({ choice: { letter, name } }: { choice: Choice }): JSX.Element {
  return (
    <span class="run-name">
      <Letter letter={letter} /> <Verbatim text={name} />
    </span>
  );
}
