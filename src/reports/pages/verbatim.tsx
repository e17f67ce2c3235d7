import type { JSX } from 'preact';

const NO_GLYPH = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{DI}\p{NChar}\u200a\u2800\ufffc]/u;

/** No script needs more on one letter, and a pile of them covers the lines around it. */
const PILED_ACCENT = /(?<=\p{M}{4})\p{M}/u;

/** Characters that cannot be seen, or that move or cover others. */
export const UNSEEN = new RegExp(`((?:${NO_GLYPH.source}|${PILED_ACCENT.source}){1,100})`, 'u');

const nameOf = (character: string): string =>
  `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;

/** A text exactly as it is, with the code point in place of each character that could not be seen. */
export function Verbatim({ text }: { text: string }): JSX.Element {
  const pieces = text
    .split(UNSEEN)
    .map((piece, index) => (index % 2 ? <span class="unseen">{Array.from(piece, nameOf).join(' ')}</span> : piece));
  return <>{pieces}</>;
}
