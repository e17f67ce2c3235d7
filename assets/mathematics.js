// Finds the formulas in a model's text and typesets them. Everything else stays a text node.

const FORMULA = new RegExp(
  [
    /\$\$([^]{1,3000}?)\$\$/,
    /\\\[([^]{1,3000}?)\\\]/,
    /(\\begin\{(?:align|equation|gather)\*?\}[^]{1,3000}?\\end\{(?:align|equation|gather)\*?\})/,
    /\\\(([^]{1,1000}?)\\\)/,
    // As in Pandoc, no space just inside the dollars and no digit after them, so that "$5 and $10" stays money.
    /(?<!\\)\$(?!\s)((?:\\.|[^$\\\n]){1,500})(?<!\s)\$(?!\d)/,
    /(\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){0,500}\})/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** The first three patterns are set on a line of their own. */
const DISPLAYED = 3;

/** @param {string} tex @param {boolean} displayMode @param {string} fallback @returns {Node} */
function typesetFormula(tex, displayMode, fallback) {
  const span = document.createElement('span');
  try {
    // Without trust, \href, \includegraphics and the \html commands do nothing.
    katex.render(tex, span, { displayMode, trust: false, strict: 'ignore', maxSize: 10, maxExpand: 200 });
    return span;
  } catch {
    return new Text(fallback);
  }
}

/** @param {string} text @returns {Node[]} */
// oxlint-disable-next-line no-unused-vars -- transcripts.js calls it
function typesetText(text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(FORMULA)) {
    const pattern = match.slice(1).findIndex((group) => group !== undefined);
    const displayed = pattern < DISPLAYED;
    nodes.push(new Text(text.slice(end, match.index)), typesetFormula(match[pattern + 1] ?? '', displayed, match[0]));
    end = match.index + match[0].length;
    if (displayed && text[end] === '\n') end++;
  }
  return [...nodes, new Text(text.slice(end))];
}
