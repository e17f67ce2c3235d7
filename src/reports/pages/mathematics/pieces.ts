// Finds the code and the formulas in a text. A doubtful formula stays text, which loses nothing.
import { showsEverything, withoutCommands } from './faithful.ts';

/** The sources of a text's pieces, joined, are the text. */
export type Piece =
  { kind: 'text' | 'code'; source: string } | { kind: 'formula'; source: string; tex: string; isDisplayed: boolean };

/** Typesetting more would hold up the page. */
const MOST_FORMULAS = 2000;

const ENVIRONMENT = /(?:align|equation|gather)\*/.source;

const MARKED = new RegExp(
  [
    /(?<code>```[^]*?(?:```|$)|`[^`\n]{1,500}`)/.source,
    /(?<![\w\\$])\$\$(?<dollars>(?:\\[^]|[^$\\]){1,3000})\$\$(?![\w$])/.source,
    /(?<!\\)\\\[(?<brackets>(?:(?!\\\[)[^]){1,3000}?)\\\]/.source,
    `(?<environment>\\\\begin\\{${ENVIRONMENT}\\}[^]{1,3000}?\\\\end\\{${ENVIRONMENT}\\})`,
    /(?<!\\)\\\((?<parentheses>(?:(?!\\\()[^]){1,1000}?)\\\)/.source,
    /(?<![\w\\$])\$(?![\s)\],.;:/'"])(?<dollar>(?:\\.|[^$\\\n]){1,500})(?<!\s)\$(?![\w$({])/.source,
    /(?<box>\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){0,500}\})/.source,
  ].join('|'),
  'g',
);

const WORD = /\s(?:\p{L}\p{Ll}{2,}|a[st]|by|i[fns]|o[fnr]|to|vs)\b|[^\P{L}\p{sc=Latin}\p{sc=Greek}]/u;

/** Whether the dollar signs around it may be a currency's, as in "$5 or 6$" and "$10k-20k$". */
function mayBeMoney(tex: string): boolean {
  const opensWithAmount = /^[-+(]?\d/.test(tex) && !/^-?\d+(\.\d+)?$|[\\^_]|\d(?![bkm])[a-z]\s*([-+=<>]|$)/.test(tex);
  return opensWithAmount || WORD.test(withoutCommands(tex));
}

function pieceOf({ 0: source, groups }: RegExpExecArray): Piece {
  const { code, dollars, brackets, environment, parentheses, dollar, box } = groups!;
  if (code) return { kind: 'code', source };
  const displayed = dollars ?? brackets ?? environment;
  const tex = (displayed ?? parentheses ?? dollar ?? box)!;
  if (((dollars ?? dollar) && mayBeMoney(tex)) || !showsEverything(tex)) return { kind: 'text', source };
  return { kind: 'formula', source, tex, isDisplayed: displayed !== undefined };
}

export function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const match of text.matchAll(MARKED)) {
    if (pieces.length === 2 * MOST_FORMULAS) break;
    pieces.push({ kind: 'text', source: text.slice(end, match.index) }, pieceOf(match));
    end = match.index + match[0].length;
  }
  return [...pieces, { kind: 'text', source: text.slice(end) }];
}
