import type { JSX } from 'preact';

/** Characters that have no glyph, or that move others: controls, zero-width and bidi marks, and lone surrogates. */
const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800\ufffc])/u;

const nameOf = (character: string): string =>
  `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;

/** A text exactly as it is, with a mark in place of each character that could not be seen. */
export function Verbatim({ text }: { text: string }): JSX.Element {
  const pieces = text.split(UNSEEN);
  return <>{pieces.map((piece, index) => (index % 2 ? <span class="unseen">{nameOf(piece)}</span> : piece))}</>;
}
