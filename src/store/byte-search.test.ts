import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { patternOf } from '../core/sample-search.ts';
import { byteMatcherOf, spellingsOf } from './byte-search.ts';

// Several of these have spellings of different lengths in UTF-8.
const letter = fc.constantFrom(...Array.from('aAsSſkK\u212AßẞσςΣвВ\u1C80éÉ𐐀𐐨中😀 .\\\0\uFEFF'));
const textOf = (minLength: number, maxLength: number) => fc.string({ unit: letter, minLength, maxLength });

it('finds in bytes exactly what the pattern finds in text', async () => {
  await fc.assert(
    fc.property(textOf(1, 3), textOf(0, 60), (text, searched) => {
      expect(byteMatcherOf(text)(Buffer.from(searched))).toBe(patternOf(text).test(searched));
    }),
    { numRuns: 500 },
  );
});

it('finds a text of any length in any spelling, and not with its last letter changed', async () => {
  await fc.assert(
    fc.property(textOf(1, 45), textOf(0, 20), fc.nat(), (text, around, choice) => {
      const respelled = Array.from(text, (each, index) =>
        spellingsOf(each).at(-(choice + index) % spellingsOf(each).length),
      );
      const bytes = Buffer.from(around + respelled.join('') + around);
      expect(byteMatcherOf(text)(bytes)).toBe(true);
      expect(byteMatcherOf(`${text}z`)(bytes)).toBe(false);
    }),
    { numRuns: 200 },
  );
});
