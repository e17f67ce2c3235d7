import * as fc from 'fast-check';
import { parseHTML } from 'linkedom';
import { h } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { describe, expect, it } from 'vitest';
import { piecesOf } from './mathematics/pieces.ts';
import { Passage, RawText } from './passage.tsx';

function render(text: string, isRaw = false): Element {
  const markup = renderToString(h(RawText, { value: isRaw }, h(Passage, { text })));
  return parseHTML(`<html><body>${markup}</body></html>`).document.body;
}

const formulasIn = (text: string) =>
  [...render(text).querySelectorAll('[title]')].map((span) => span.getAttribute('title'));

/** What a reader can tell of the text: the marks stand for their characters, and a formula for its source. */
function readBack(body: Element): string {
  for (const mark of body.querySelectorAll('.unseen'))
    mark.replaceWith(String.fromCodePoint(...mark.textContent.split(' ').map((name) => parseInt(name.slice(2), 16))));
  for (const formula of body.querySelectorAll('[title]')) formula.replaceWith(formula.getAttribute('title')!);
  return body.textContent;
}

describe('a formula', () => {
  it.each([
    '$x^2$',
    '$5$',
    '$2x + 1$',
    '$4x$',
    '$\\angle ABC$',
    '$-\\frac{3}{4}$',
    '$18 \\times 2 = \\$36$',
    '\\(25\\% \\text{ of } 80 = 20\\)',
    '\\(\\sqrt[3]{8} \\neq \\sin \\theta \\le \\infty\\)',
    '\\(\\left\\{ 1, 2 \\right\\} \\subseteq \\mathbb{R}\\)',
    '\\[\\sum_{i=1}^n a_i + \\dots + \\int_0^1 f(x) \\, dx \\approx 10,\\!000 = 10{,}000\\]',
    '$$\n\\begin{pmatrix} 1 & 2 \\\\ 3 & 4 \\end{pmatrix} \\cdot 90^\\circ\n$$',
    '\\begin{align*} a &\\equiv 1 \\pmod{7} \\\\ \\lim_{x \\to 0} b &\\notin \\binom{n}{2} \\end{align*}',
    '\\boxed{\\dfrac{\\pi}{2}}',
  ])('is typeset: %s', (formula) => expect(formulasIn(`So ${formula}, as we saw.`)).toEqual([formula]));

  it.each([
    '\\(25% of 80 = 20\\)',
    '\\boxed{50%}',
    'Put your answer in \\boxed{}.',
    '\\(1\\\\% 2\\)',
    'It costs $5 and then $10.',
    'Between $10-20$ or 5$, and later 6$.',
    'From $10k-20k$ a year',
    'He has $5, or in euros 4$ in all',
    'US$5+$x, $5/$6 and $.50-$.75',
    'Price ($) and cost ($)',
    'Rated $$ or $$, for $$5 and $$10',
    '苹果$a元和$元',
    'cd $HOME/$USER/${X}',
    '`$x$` and ```\n\\(a\\)\n```',
    '\\(4\\phantom{2}\\)',
    '\\(4\\hphantom{2}\\vphantom{2}\\smash{2}\\)',
    '\\(\\color{white}2\\) \\(\\textcolor{transparent}{2}\\) \\(\\white{2}\\) \\(\\red2\\) \\(\\colorbox{black}{2}\\)',
    '\\(\\rlap{4}2\\) \\(4\\llap{2}\\) \\(\\mathclap{4}2\\) \\(4\\kern-1em2\\) \\(4\\!\\!\\!2\\) \\(4\\hspace{-1em}2\\)',
    '\\(4\\\\[-1em]2\\) \\(\\raisebox{9em}{2}\\) \\(\\rule{9em}{9em}\\) \\(\\tiny 2\\) \\[1\\tag{2}\\] \\(\\not 2\\)',
    '\\(\\def\\a{4}2\\) \\(\\renewcommand{\\pi}{3}\\pi\\) \\(\\let\\pi=3\\pi\\) \\(\\gdef\\a#1{}\\a2\\) \\(\\char52\\)',
    '\\(\\mathchoice{1}{2}{3}{4}\\) \\(\\TextOrMath{1}{2}\\) \\(\\@firstoftwo{1}{2}\\) \\(\\message{2}\\)',
    '\\(\\href{javascript:alert(1)}{2}\\) \\(\\includegraphics{x.png}\\) \\(\\htmlStyle{display:none}{2}\\)',
    '\\(1 2\\) \\(x is odd\\) \\boxed{New York} \\(1, 000\\)',
    '\\({1, 2}\\) \\(x \\in {1}\\) \\(~5\\) \\(\\text{$5 and $6}\\) \\(\\text{1--2}\\)',
    '\\(\\) \\[ \\] \\(\\,\\) \\(\\oops\\) \\(\\frac{1}\\) \\(1}\\) \\(a & b\\)',
  ])('stays text: %s', (text) => {
    expect(formulasIn(text)).toEqual([]);
    expect(render(text).textContent).toBe(text);
  });
});

it.each([
  ['4\u200b2', '4U+200B2'],
  ['\u202e24\u202c', 'U+202E24U+202C'],
  ['a\0\x1b[8mb\rc\x7f\x85', 'aU+0000 U+001B[8mbU+000DcU+007F U+0085'],
  ['\u{e0041}\ufeff\u00ad\u3164\ufe0f\u2028', 'U+E0041 U+FEFF U+00AD U+3164 U+FE0F U+2028'],
  ['\ud83d 😀', 'U+D83D 😀'],
  ['\\(4\u200b2\\)', '\\(4U+200B2\\)'],
  [`e${'\u0301'.repeat(5)}`, `e${'\u0301'.repeat(4)}U+0301`],
  [' \n', 'Only white space: " \\n"'],
])('names the characters of %j that cannot be seen', (text, shown) => expect(render(text).textContent).toBe(shown));

describe('any text', () => {
  const TEX =
    String.raw`{ } ^ _ & % ~ $ # [ ] ' - , . \\ \! \, \% \$ \{ \} \frac \sqrt \text \boxed \left( \right) \alpha \sin
    \not \phantom \color{white} \rlap \llap \kern \def \tag \over \limits \overset \pmod \operatorname \mathbb \dots
    \begin{cases} \end{cases} \begin{array} \end{array} \@secondoftwo \verb \relax`.split(/\s+/);
  const literal = fc.constantFrom(...'0123456789xyz+=<'.split(''));
  const atom = fc.oneof(fc.constantFrom(...TEX, ' ', '\n'), literal, literal);
  const group = fc.array(atom, { maxLength: 3 }).map((atoms) => `{${atoms.join('')}}`);
  const tex = fc.array(fc.oneof(atom, literal, group), { maxLength: 6 }).map((atoms) => atoms.join(''));
  const formula = fc
    .tuple(fc.constantFrom(['\\(', '\\)'], ['\\[', '\\]'], ['$', '$'], ['$$', '$$'], ['\\boxed{', '}']), tex)
    .map(([[opening, closing], inside]) => opening + inside + closing);
  const odd = fc.constantFrom('`', '<b>', '&amp;', '\u200b', '\u202e', '\0', '\r', '\ud800', ' ');
  const text = fc
    .array(fc.oneof(formula, odd, fc.string({ unit: 'binary', maxLength: 4 })), { maxLength: 5 })
    .map((parts) => `.${parts.join('')}`);

  it('can be read back whole, typeset or raw, and makes no element of its own', async () => {
    await fc.assert(
      fc.property(text, fc.boolean(), (given, isRaw) => {
        const body = render(given, isRaw);
        expect(body.querySelector(isRaw ? '.katex, b' : 'a, img, b')).toBeNull();
        expect(readBack(body)).toBe(given);
      }),
      { numRuns: 500 },
    );
  });

  it('has each digit, letter and sign of a typeset formula drawn, in its own place and colour', async () => {
    let typeset = 0;
    const countOf = (within: string, character: string) => within.split(character).length - 1;
    await fc.assert(
      fc.property(formula, (given) => {
        for (const shown of render(given).querySelectorAll('[title]')) {
          typeset++;
          const drawn = shown.querySelector('.katex-html')!;
          const written = shown.getAttribute('title')!.replace(/\\(begin|end)\{[a-z]+\}|\\[a-zA-Z@]+/g, '');
          for (const character of '0123456789xyz+=<%~')
            expect(countOf(drawn.textContent, character), character).toBeGreaterThanOrEqual(
              countOf(written, character),
            );
          expect(drawn.innerHTML).not.toMatch(/color:|[rlc]lap|margin-right:-/);
        }
      }),
      { numRuns: 1000 },
    );
    expect(typeset).toBeGreaterThan(100);
  });

  it('stays text past a few thousand formulas', () => {
    const long = '$x$ '.repeat(5000);
    const pieces = piecesOf(long);
    expect(pieces.filter(({ kind }) => kind === 'formula')).toHaveLength(2000);
    expect(pieces.map(({ source }) => source).join('')).toBe(long);
  });
});
