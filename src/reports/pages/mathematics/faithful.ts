// TeX can drop, hide, overprint and redefine text. So a formula is typeset only if all of it is known to show.
import katex from 'katex';
import { UNSEEN } from '../verbatim.tsx';

const withArguments = (count: number, names: string): [string, number][] =>
  names.split(/\s+/).map((name) => [`\\${name}`, count]);

/** The commands that arrange what they are given, and show all of it. */
const ARGUMENTS = new Map([
  ['^', 1],
  ['_', 1],
  ...withArguments(
    0,
    `left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr displaystyle textstyle limits
    quad qquad hline bmod implies iff impliedby vdots colon limsup liminf , ; : \\`,
  ),
  ['\\ ', 0],
  ...withArguments(
    1,
    `boxed sqrt text textbf textit textrm texttt mathrm mathbf mathit mathsf mathtt mathbb mathcal mathfrak boldsymbol
    operatorname overline underline overbrace underbrace overrightarrow vec bar hat widehat tilde widetilde dot ddot
    pmod mod mathscr xrightarrow overleftrightarrow`,
  ),
  ...withArguments(2, 'frac dfrac tfrac cfrac binom dbinom tbinom overset underset stackrel'),
]);

const ENVIRONMENT_EDGE =
  /\\begin\{array\}\{[lcr|]+\}|\\(?:begin|end)\{(?:[pbBvV]?matrix|array|cases|aligned|gathered|(?:align|equation|gather)\*)\}/g;

const TOKEN = /\\[a-zA-Z@]+|\\[^]|\S/gu;

const TEXT = /\\text[a-z]{0,2}\{[^{}]*\}/g;

/** An empty box is how a prompt names the command. */
const HAS_CONTENT = /[^\s\\,;:^_{}]/;

/** `%` starts a comment and `~` is a space. `$` changes the mode, and `\\[…]` moves a line. */
const LOST = /[%~$]|\\\\\s*\[/;

/** Mathematics drops spaces, which would make "1 2" twelve, and one word of two. */
const SPACE_THAT_MATTERS = /\d\s+\d|\d\s+[.,]\d|\d[.,]\s+\d{3}\b|\p{L}{2}\s+[\p{L}\d]|[\p{L}\d]\s+\p{L}{3}/u;

/** What is set as mathematics: a dot stands for each command, and for each text with its content. */
export function withoutCommands(tex: string): string {
  return tex.replace(TEXT, '·').replace(/\\[a-zA-Z]+/g, '·');
}

const ONE_SYMBOL = /<semantics><mrow><(m[io])\b[^>]*>(?!\p{M})[^<\s]+<\/\1>(<mo>\u2061<\/mo>)?<\/mrow><annotation/u;

const knownSymbols = new Set<string>();

/** Whether a command is one symbol or one function's name, as `\alpha` and `\sin` are. */
function isSymbol(command: string): boolean {
  if (knownSymbols.has(command)) return true;
  const markup = katex.renderToString(command, { output: 'mathml', throwOnError: false, strict: 'ignore' });
  if (ONE_SYMBOL.test(markup)) knownSymbols.add(command);
  return knownSymbols.has(command);
}

/** Braces that are no argument would vanish, and `{1, 2}` may be meant as a set. */
function usesKnownCommands(tex: string): boolean {
  const awaited = [0];
  for (const [token] of tex.matchAll(TOKEN)) {
    const isArgument = awaited.at(-1)! > 0;
    if (isArgument) awaited.push(awaited.pop()! - 1);
    if (token === '{') {
      if (!isArgument) return false;
      awaited.push(0);
    } else if (token === '}') awaited.pop();
    else if (ARGUMENTS.has(token)) awaited.push(awaited.pop()! + ARGUMENTS.get(token)!);
    else if (token.startsWith('\\') && !isSymbol(token)) return false;
  }
  return awaited.length === 1;
}

export function showsEverything(tex: string): boolean {
  const plain = tex
    .replace(/\\[\\%$]/g, (escaped) => (escaped === '\\\\' ? escaped : '·'))
    .replace(ENVIRONMENT_EDGE, '·')
    .replace(/(?<=\d)(?:\{,\}|,\\!)(?=\d)/g, ',') // how thousands are separated
    .replace(/\\sqrt\[\w+\]/g, '\\sqrt');
  const hasLigature = plain.includes('\\text') && /--|``|''/.test(plain);
  return (
    HAS_CONTENT.test(tex.replaceAll('\\boxed', '')) &&
    !UNSEEN.test(tex) &&
    !LOST.test(plain) &&
    !hasLigature &&
    !SPACE_THAT_MATTERS.test(withoutCommands(plain)) &&
    usesKnownCommands(plain)
  );
}
