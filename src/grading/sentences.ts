/** Display mathematics and abbreviations are matched only so that the stops and line breaks in them are passed over. */
const SENTENCE_END =
  /\$\$[^$]+\$\$|\\\[[^]+?\\\]|\\begin[^]+?\\end|\b(?:[ap]\.m|approx|Mrs?|Ms|Dr|Rs|sq)\.|([.?]\*{0,2}\s|(?<!\d)!\s|\n|。)/g;
const EXPLANATION =
  /(?:[,;:]| [-–—]) (?:not|which|as|so|but|where|with|i\.e|that is|rather|giving|matching)\b|,? \(?(?:because|since|rather than|instead of|and not)\b|; /;

export function splitSentences(text: string): string[] {
  const sentences: string[] = [];
  let start = 0;
  for (const match of text.matchAll(SENTENCE_END)) {
    if (match[1] === undefined) continue;
    sentences.push(text.slice(start, match.index + match[0].length));
    start = match.index + match[0].length;
  }
  return [...sentences, text.slice(start)].map((sentence) => sentence.trim()).filter(Boolean);
}

/** Removes Markdown emphasis, but not the power in `2**3`. */
export function withoutEmphasis(text: string): string {
  return text.replace(/(?<![\w)])\*\*|\*\*(?![\w(])|__|`/g, '').trim();
}

/** Keeps "12" of "12, because there are 3 rows". */
export function withoutExplanation(text: string): string {
  const end = text.search(EXPLANATION);
  return end < 0 ? text : text.slice(0, end);
}
