import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { patternOf } from '../../core/sample-search.ts';

const NO_GLYPH = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{DI}\p{NChar}\u200a\u2800\ufffc]/u;

/** No script needs more on one letter, and a pile of them covers the lines around it. */
const PILED_ACCENT = /(?<=\p{M}{4})\p{M}/u;

/** Characters that cannot be seen, or that move or cover others. */
export const UNSEEN = new RegExp(`((?:${NO_GLYPH.source}|${PILED_ACCENT.source}){1,100})`, 'u');

const nameOf = (character: string): string =>
  `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;

/** What the reader searched for, which is marked in the texts inside it. */
export const Sought = createContext('');

function withMarks(text: string, sought: string): ComponentChildren {
  if (!sought) return text;
  const { source, flags } = patternOf(sought);
  return text.split(new RegExp(`(${source})`, flags)).map((piece, index) => (index % 2 ? <mark>{piece}</mark> : piece));
}

/** A text exactly as it is, with the code point in place of each character that could not be seen. */
export function Verbatim({ text }: { text: string }): JSX.Element {
  const sought = useContext(Sought);
  const pieces = text
    .split(UNSEEN)
    .map((piece, index) =>
      index % 2 ? <span class="unseen">{Array.from(piece, nameOf).join(' ')}</span> : withMarks(piece, sought),
    );
  return <>{pieces}</>;
}
