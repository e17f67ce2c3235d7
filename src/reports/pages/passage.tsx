import katex from 'katex';
import { createContext, type JSX } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { type Piece, piecesOf } from './mathematics/pieces.ts';
import { Verbatim } from './verbatim.tsx';

/** Whether the passages inside it show their text with no formula typeset. */
export const RawText = createContext(false);

export function RawTextSwitch({ onChange }: { onChange: (isRaw: boolean) => void }): JSX.Element {
  return (
    <label class="switch">
      <input
        type="checkbox"
        checked={useContext(RawText)}
        onChange={({ currentTarget }) => onChange(currentTarget.checked)}
      />
      Raw text
    </label>
  );
}

function typeset(tex: string, displayMode: boolean): string | undefined {
  try {
    return katex.renderToString(tex, { displayMode, trust: false, strict: 'ignore' });
  } catch {
    return undefined; // It is not valid TeX, so it is shown as text.
  }
}

function showPiece(piece: Piece): JSX.Element {
  const text = <Verbatim text={piece.source} />;
  if (piece.kind !== 'formula') return piece.kind === 'code' ? <span class="fenced">{text}</span> : text;
  const markup = typeset(piece.tex, piece.isDisplayed);
  return markup ? <span title={piece.source} dangerouslySetInnerHTML={{ __html: markup }} /> : text;
}

/** A model's or a user's prose. Its formulas are typeset where that hides nothing, and all else stays as it is. */
export function Passage({ text }: { text: string }): JSX.Element {
  const isRaw = useContext(RawText);
  const content = useMemo(() => (isRaw ? <Verbatim text={text} /> : piecesOf(text).map(showPiece)), [text, isRaw]);
  if (!text) return <p class="muted">Empty.</p>;
  if (/^[ \t\n]+$/.test(text)) return <p class="muted">Only white space: {JSON.stringify(text)}</p>;
  return <div class={isRaw ? 'passage raw' : 'passage'}>{content}</div>;
}
