// Searches UTF-8 without decoding it, since decoding a reply takes several times as long as searching it.
import { patternOf } from '../core/sample-search.ts';

/** No later character has a letter case. */
const LAST_CASED = 0x1e943;

/** The places of a window are the bits of one small integer. */
const LONGEST_WINDOW = 30;

let casedLetters: string | undefined;

function findCasedLetters(): string {
  const blocks = Array.from({ length: Math.ceil(LAST_CASED / 4096) }, (_, block) =>
    String.fromCodePoint(...Array.from({ length: 4096 }, (_unused, code) => block * 4096 + code)),
  );
  return blocks.join('').replace(/\P{Cased}+/gu, '');
}

/** The characters that a search for this one finds. */
export function spellingsOf(character: string): string[] {
  return (casedLetters ??= findCasedLetters()).match(patternOf(character, 'g')) ?? [character];
}

/** For each byte, the places where it can be among the first `length` bytes of a match. Spellings differ in length. */
function windowOf(text: string): { places: Int32Array; length: number } {
  const places = new Int32Array(256);
  let starts = [0];
  for (const character of Array.from(text).slice(0, LONGEST_WINDOW)) {
    const spellings = spellingsOf(character).map((spelling) => Buffer.from(spelling));
    for (const start of starts)
      for (const bytes of spellings)
        bytes.forEach((byte, index) => (places[byte]! |= start + index < LONGEST_WINDOW ? 1 << (start + index) : 0));
    starts = [...new Set(starts.flatMap((start) => spellings.map(({ length }) => start + length)))];
  }
  const length = Math.min(LONGEST_WINDOW, ...starts);
  return { places: places.map((bits) => bits & (2 ** length - 1)), length };
}

/**
 * Where the next window that fits begins, or -1. A window is read from its end until those bytes can be nowhere in a
 * match, and then moves past them, so most bytes are never read.
 */
function nextFit(bytes: Uint8Array, from: number, places: Int32Array, length: number): number {
  const size = bytes.length;
  for (let end = from + length - 1; end < size;) {
    let fits = places[bytes[end]!]!;
    if (fits === 0) {
      end += length;
      continue;
    }
    let read = 1;
    while (fits !== 0 && read < length) fits = (fits >> 1) & places[bytes[end - read++]!]!;
    if (fits !== 0) return end - length + 1;
    end += length - read + 1;
  }
  return -1;
}

/** Tests what `patternOf(text)` would, and leaves the last word to it. */
export function byteMatcherOf(text: string): (bytes: Uint8Array) => boolean {
  const { places, length } = windowOf(text);
  const pattern = patternOf(text, 'y');
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const longestMatch = 3 * text.length;
  return (bytes) => {
    for (let start = -1; (start = nextFit(bytes, start + 1, places, length)) >= 0;) {
      pattern.lastIndex = 0;
      if (pattern.test(decoder.decode(bytes.subarray(start, start + longestMatch)))) return true;
    }
    return false;
  };
}
