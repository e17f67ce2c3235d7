import type { JSX } from 'preact';
import { Verbatim } from './verbatim.tsx';

/** A model's or a user's prose. */
export function Passage({ text }: { text: string }): JSX.Element {
  if (!text) return <p class="muted">Empty.</p>;
  return (
    <div class="passage">
      <Verbatim text={text} />
    </div>
  );
}
