import { LIMITS } from './limits.ts';
import { findPhrases, type Phrase } from './phrases.ts';
import { spellInDigits } from './vocabulary.ts';

/** The kind of answer that the question calls for. `any` is for extraction without a gold. */
export type Expected = 'any' | 'value' | 'list' | 'choice' | 'words';

/** How far from its end a reply without a stated answer is searched. */
const CLOSING_CHARACTERS = 2 * LIMITS.answerCharacters;

const SENTENCE_PIECE =
  /\$\$[^$]+\$\$|\\\[[^]{1,2000}?\\\]|\\begin[^]{1,2000}?\\end|\b(?:[ap]\.m|approx|Mrs?|Ms|Dr|Rs|sq)\.|([.?]\*{0,2}\s|(?<!\d)!\s|\n|。)/g;
const EXPLANATION =
  /(?:[,;:]| [-–—]) (?:not|which|as|so|but|where|with|i\.e|that is|rather|giving|matching)\b|,? \(?(?:because|since|rather than|instead of|and not)\b|; /;
const ASIDE =
  /^[\W_]{0,8}(?:(?:as a |quick |sanity |double-)?check(?:ing)?\b|to (?:check|verify|confirm)|verif(?:y|ication)|confidence|note\b|indeed|this (?:matches|agrees|checks)|I(?: am|'m) (?:about )?\d+%)/i;
const GIVES_UP =
  /\b(?:cannot|can't|can not|unable to|impossible to|not possible to) (?:be )?(?:determine|solve|tell|answer|find|say|decide|help)|\b(?:not enough|insufficient) information|\bI (?:don't|do not) know|\bgive up\b/i;
const UNFINISHED =
  /(?:[-+×/=,:(\\{]|\s\*|\b(?:the|an?|of|to|and|or|is|are|by|we|so|then|that|with|for|from|which|need|must|let's|will))$/;
const PLAN =
  /^[\W_]{0,8}(?:next|now|then|first)?,? ?(?:let(?:'s| us| me)(?! know)|(?:we|I) (?:still |now )?(?:need|have|must|will)\b)/i;
const SETTING =
  /\b(?:in|over|after|for|during|within|across|among|out of|from|per|on|each|every|all|by|at|the|those|these|her|his|their)(?: (?:the|all|those|these|a total of))?(?: (?:first|next|last))? $/i;

export function splitSentences(text: string): string[] {
  const sentences: string[] = [];
  let start = 0;
  for (const match of text.matchAll(SENTENCE_PIECE)) {
    if (match[1] === undefined) continue;
    sentences.push(text.slice(start, match.index + match[0].length));
    start = match.index + match[0].length;
  }
  return [...sentences, text.slice(start)].map((sentence) => sentence.trim()).filter(Boolean);
}

export const withoutEmphasis = (text: string): string => text.replace(/(?<![\w)])\*\*|\*\*(?![\w(])|__|`/g, '').trim();

function withoutExplanation(text: string): string {
  const end = text.search(EXPLANATION);
  return end < 0 ? text : text.slice(0, end);
}

/** A word or two after a number may be its unit, which must not contradict the gold's. */
function withUnit({ text, after }: Phrase): string {
  const unit =
    /^ ((?:square |cubic )?(?:[ckm]m|kg|(?:centi|kilo|milli)?(?:meter|metre|gram|liter|litre)s?|inch(?:es)?|feet|miles?|cents|dollars|hours?|minutes?|seconds))\.?$/.exec(
      after,
    );
  return unit && /\d$/.test(text) ? `${text} ${unit[1]}` : text;
}

const isDenied = ({ before }: Phrase): boolean =>
  /(?:\bnot|n't|\bnever)(?: be| equal(?: to)?)? $/.test(before.slice(-24));

/** In "she sends 320 emails in 5 days", the last number is the setting and not the result. */
function isSetting({ text, before, after }: Phrase): boolean {
  if (/\b(?:step|case|part|method|day|week) $/i.test(before.slice(-8)) || /^\d+(?:st|nd|rd|th)$/.test(text))
    return true;
  if (
    /\([^)]*$/.test(before) ||
    /^\([^,]*\)$/.test(text) ||
    (text.includes('=') === false && /^[^)]*\)/.test(after) && !after.includes('('))
  )
    return true;
  return SETTING.test(before.slice(-32)) && /^ [a-z]/.test(after) && /^[\d.,]+$/.test(text);
}

function resultOf(sentence: string, expected: Expected): string | null {
  const emphasized = [...sentence.matchAll(/\*\*([^*]+)\*\*/g)].findLast(
    ([, text = '']) => !/^step|:$/i.test(text) && /\d/.test(text),
  );
  const isWorkedOn = emphasized && sentence.includes('=', emphasized.index + emphasized[0].length);
  const plain = withoutEmphasis(emphasized?.[1] && !isWorkedOn ? emphasized[1] : sentence).replace(
    /^\d+[.)] |^#+ /,
    '',
  );
  const conclusion = plain.split(/\b(?:so|therefore|thus|hence)\b/i).findLast((clause) => /\d/.test(clause)) ?? plain;
  const claim = conclusion.replace(/(?<=\d.*),? (?:because|since|as there|given that)\b.*/s, '');
  const phrases = findPhrases(claim).filter((phrase) => !isDenied(phrase));
  const phrase = phrases.findLast((candidate) => !isSetting(candidate)) ?? phrases.at(-1);
  if (!phrase) return null;
  const rival = phrases[phrases.indexOf(phrase) - 1];
  if (
    rival &&
    /^ [a-z ]{1,20},? or (?:maybe |perhaps |possibly )?$/.test(phrase.before.slice(claim.length - rival.after.length))
  ) {
    return `${rival.text} or ${phrase.text}`;
  }
  // In "with x = 3, y = 5" a lone comma joins steps, while "3, 4, 5" and "3 or 4" offer several values.
  const steps = phrase.text.split(/, (?=[^()]*$)/);
  const isSteps =
    expected !== 'list' &&
    steps.length === 2 &&
    !/ or /.test(phrase.text) &&
    /(?:when|if|after|for|with|at|in|on|by|day|week) $/i.test(phrase.before);
  return withUnit({ ...phrase, text: isSteps ? (steps[1] ?? '') : phrase.text });
}

function leadingChoice(text: string): string | null {
  const letter = String.raw`(?:\([A-Za-z]\)|\[[A-Z]\]|[A-Z]\)|(?!I [a-z]|A (?!or|and|because|is|since)[a-z])[A-Z](?![\w'’=+^-]| [=+]))`;
  const plain = text.replace(/\\(?:text|math)\w*\{|[${}]|\\[()]|\b(?:option|choice|either) /gi, '').trim();
  if (/^[a-j]\)?\.?$/.test(plain)) return plain.charAt(0).toUpperCase();
  return (
    new RegExp(`^${letter}(?:(?:,? (?:or|and)(?: maybe| possibly)? |, ?|/)${letter})*`)
      .exec(plain)?.[0]
      .replace('/', ' or ') ?? null
  );
}

/** The answer at the very start of a clause, such as the one that follows "the answer is". */
export function leadingAnswer(clause: string, expected: Expected): string | null {
  const plain = withoutEmphasis(clause).replace(
    /^(?:(?:therefore|thus|then|indeed|clearly|simply|just|definitely|probably|likely|actually|exactly|approximately|about|either|one of|equal to|still|in fact)[,:]? )+/i,
    '',
  );
  const claim = withoutExplanation(plain)
    .replace(/(?<![ap]\.m)[.,;]$|(?<=[a-z])!$/, '')
    .trim();
  const choice = leadingChoice(claim);
  if (choice && expected === 'choice') return choice;
  if (expected === 'words') return claim.replace(/ \(.*\)$|^(?:on|that it is) /g, '') || null;
  if (choice && /^\(?[A-Z]\)?$|^\(?[A-Z]\) |^[A-Z](?:,| and| or) /.test(claim))
    return expected === 'any' ? choice : claim;
  const [first, second] = findPhrases(spellInDigits(claim));
  if (!first || !/^["“(]?$/.test(first.before)) return null;
  const isHedged =
    second &&
    /^ (?:[a-z]+ ){0,2}?\(?or (?:[a-z]+ ){0,3}$/.test(
      second.before.slice(spellInDigits(claim).length - first.after.length),
    );
  if (isHedged) return `${first.text} or ${second.text}`;
  return /^ or (?:more|less|fewer|so)\b/.test(first.after) ? claim : withUnit(first);
}

function choiceOf(sentence: string): string | null {
  const plain = withoutEmphasis(sentence);
  const letters = [
    ...plain.matchAll(
      /\(([A-Z])\)|\b(?:[Oo]ption|[Cc]hoice|is|be|choose|pick|select|with) ([A-HJ])\b(?! [a-z]{4,}\b(?<!because|since))|^([A-Z])(?:[).:]|$)|(?<=or |and )([A-HJ])\b|[Oo]ption ([A-Z])\b/g,
    ),
  ];
  if (/\b(?:not|incorrect|wrong|fails|out)\b/.test(withoutExplanation(plain))) return null;
  const distinct = new Set(
    letters.filter(({ index }) => index < withoutExplanation(plain).length).map((match) => match.slice(1).join('')),
  );
  return distinct.size > 0 ? [...distinct].join(' or ') : null;
}

function wordsOf(sentence: string): string | null {
  const bold = /\*\*([^*]+)\*\*[^*]*$/.exec(sentence)?.[1];
  const plain = withoutExplanation(withoutEmphasis(sentence)).replace(/[.!]$/, '');
  const verdict = /^(?:yes|no|true|false)(?=,|$)/i.exec(plain)?.[0];
  return bold ?? verdict ?? plain.split(/\b(?:is|are|be|was|falls) (?:on )?/).at(-1) ?? null;
}

export function answerInSentence(sentence: string, expected: Expected): string | null {
  if (expected === 'choice') return choiceOf(sentence);
  if (expected === 'words') return wordsOf(sentence);
  const isLetterAlone = /^\(?[A-Z]\)?\.?$/.test(withoutEmphasis(sentence));
  return isLetterAlone ? choiceOf(sentence) : resultOf(sentence, expected);
}

/** The result in a reply's closing sentences, or null when it gives up, breaks off or has none. */
export function closingAnswer(text: string, expected: Expected): string | null {
  const closing = text
    .slice(-CLOSING_CHARACTERS)
    .replace(/<<[^<>]*>>/g, '')
    .trim();
  if (UNFINISHED.test(closing.slice(-12))) return null;
  for (const sentence of splitSentences(closing).toReversed()) {
    if (GIVES_UP.test(sentence) || (PLAN.test(sentence) && !/=|\b(?:is|get|have) \W{0,3}\d/.test(sentence)))
      return null;
    if (ASIDE.test(sentence) || sentence.endsWith('?') || (/^\d+\.$/.test(sentence) && sentence !== closing)) continue;
    if (sentence.length > LIMITS.answerCharacters) return null;
    const answer = answerInSentence(sentence, expected);
    if (answer) return answer;
  }
  return null;
}
