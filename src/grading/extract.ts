import { boxedAnswer, CORRECTION, isAnswer } from './boxed-answer.ts';
import { findBoxes } from './boxes.ts';
import { LIMITS } from './limits.ts';
import { answerInSentence, closingAnswer, leadingAnswer, type Expected } from './prose.ts';
import { splitSentences, withoutEmphasis } from './sentences.ts';
import { answerField, visibleReply } from './reply.ts';

export interface Extraction {
  answer: string | null;
  /** Where the answer was found, or why there is none. */
  source: string;
}

const MARKER = new RegExp(
  [
    /\b(?:answer(?: to (?:the|this) (?:question|problem))?|(?:correct|best|right) (?:option|choice))s?\*{0,2} (?:is|are|would be|should be|must be|will be)\b\*{0,2}:?/,
    /\b(?:answer|correct (?:option|choice))\*{0,2} ?[:=：]\*{0,2}/,
    /^[#* ]{1,8}(?:final )?answer\*{0,2}$/,
    /####(?= {0,4}[-$\\(]{0,2}\d[^\sa-z]{0,40}(?<!\.)(?: [a-z]{1,20})?\.? {0,4}$)/,
    /^A:(?= \S{1,40}$)/,
    /答案[是为：:]{1,2}/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'gim',
);
const MARKERS_TRIED = 8;
const SUPPOSITION =
  /\b(?:if|whether|suppose|assume|assuming|that|check|verify|ensure|sure)(?: (?:the|our|my|this|your))?(?: final)? $/i;
const REMARK =
  /^(?:correct|right|consistent|reasonable|valid|verified|confirmed|unique|plausible|an? |in |as |the |given|below)/i;
const FINAL_WORD = /\b(?:final|correct|right|actual|real) answer\b/i;

const none = (source: string): Extraction => ({ answer: null, source });

/** What follows a marker. Undefined when the marker only talks about the answer. */
function afterMarker(working: string, rest: string, expected: Expected): string | null | undefined {
  const isFinal = /final/i.test(working.slice(-24));
  const sentences = splitSentences(rest.slice(0, LIMITS.answerCharacters)).filter((text) => /[^*:\s]/.test(text));
  const [clause = '', ...later] = sentences;
  const plain = withoutEmphasis(clause);
  if (plain === '' || (/^(?:\w+ly )?(?:not|never)\b(?!\W*$)/.test(plain) && expected !== 'words')) return null;
  // "Answer:" may open the whole solution rather than close it.
  if (!isFinal && /=|[a-z]{2} [a-z]+ [a-z]{2}/.test(plain) && later.some((sentence) => sentence.includes('='))) {
    if (leadingAnswer(clause, expected)?.includes('=') !== false) return undefined;
  }
  const answer = leadingAnswer(clause, expected) ?? answerInSentence(clause, working, expected);
  if (answer !== null) return answer;
  return plain.split(' ').length <= 3 && !REMARK.test(plain) ? plain.replace(/\.$/, '') : undefined;
}

function statedAnswer(text: string, expected: Expected): (Extraction & { end: number }) | null {
  for (const { 0: marker, index } of [...text.matchAll(MARKER)].slice(-MARKERS_TRIED).toReversed()) {
    const before = text.slice(Math.max(0, index - 32), index);
    if (SUPPOSITION.test(before) && !/that (?:the|our|my)(?: final)? $/i.test(before)) continue;
    const end = index + marker.length;
    const answer = afterMarker(text.slice(Math.max(0, end - LIMITS.answerCharacters), end), text.slice(end), expected);
    if (answer !== undefined) return { answer, end, source: answer === null ? 'none is stated' : 'the stated answer' };
  }
  return null;
}

/** The new answer in the text that follows an earlier one, if that text takes the earlier one back. */
function correctedAnswer(rest: string, expected: Expected): Extraction | null {
  const start = rest.search(CORRECTION);
  if (start < 0 || /\b(?:no|any) (?:mistake|correction)/i.test(rest)) return null;
  const correction = rest.slice(start);
  const isRetraction =
    /wrong|incorrect|not right|mistake|error|miscount|forgot|missed|correction|oops|scratch|^(?:wait|actually)\W{1,3}(?:no\b|it(?:'s| is| should))/i.test(
      correction,
    );
  const stated = statedAnswer(correction, expected);
  if (stated?.answer) return stated;
  if (!isRetraction) return null;
  const answer = closingAnswer(correction, expected);
  return answer === null ? none('the answer was taken back') : { answer, source: 'a correction' };
}

function fromText(text: string, expected: Expected): Extraction {
  const boxes = findBoxes(text).filter((box) => !box.closed || isAnswer(box));
  const unclosed = boxes.at(-1)?.closed === false ? boxes.pop() : undefined;
  const last = boxes.at(-1);
  // A model that repeats its answer until it runs out of tokens has still answered.
  if (unclosed && !last?.content.startsWith(unclosed.content)) return none('cut off inside a box');
  if (last) {
    const rest = text.slice(last.end, unclosed?.start);
    const restated = FINAL_WORD.test(rest) ? statedAnswer(rest, expected) : null;
    const later =
      correctedAnswer(rest, expected) ??
      (restated?.answer && /\d|^\(?[A-Z]\)?$/.test(restated.answer) ? restated : null);
    const answer = boxedAnswer(text, boxes, expected);
    return later ?? (answer === null ? none('the boxed value is denied') : { answer, source: 'a box' });
  }
  const stated = statedAnswer(text, expected);
  if (stated) return correctedAnswer(text.slice(stated.end), expected) ?? stated;
  const answer = closingAnswer(text, expected);
  return answer === null ? none('the reply reaches no result') : { answer, source: 'the closing sentence' };
}

export function findAnswer(response: string, expected: Expected): Extraction {
  const text = visibleReply(response);
  if (text === null) return none('cut off while thinking');
  const field = answerField(text);
  if (field === null) return fromText(text, expected);
  const isBrief = field.length <= LIMITS.answerCharacters && !/\n|\\boxed/.test(field);
  const { answer } = fromText(isBrief ? `Final answer: ${field}` : field, expected);
  return answer === null ? none('the answer field holds none') : { answer, source: 'the answer field' };
}

/** The answer that a reply finally commits to, found without a gold. */
export function extractAnswer(response: string): string | null {
  return findAnswer(response, 'any').answer;
}
