import { boxedAnswer, CORRECTION, isAnswer, valueInBox } from './boxed-answer.ts';
import { findBoxes } from './boxes.ts';
import { LIMITS } from './limits.ts';
import { answerInSentence, closingAnswer, leadingAnswer, type Expected } from './prose.ts';
import { answerField, visibleReply } from './reply.ts';
import { splitSentences, withoutEmphasis } from './sentences.ts';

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
  /\b(?:if|whether|suppose|assume|assuming|check|verify|ensure|sure)(?: (?:the|our|my|this|your))?(?: final)? $/i;
const REMARK =
  /^(?:correct|right|consistent|reasonable|valid|verified|confirmed|unique|plausible|an? |in |as |the |given|below)/i;
const EVASION =
  /^(?:\w+ly )?(?:not|never|at (?:least|most)|(?:more|less|greater|smaller|fewer) than|(?:somewhere )?between) /;
/** Unlike "wait" or "actually", these say that the earlier answer no longer stands. */
const RETRACTION =
  /wrong|incorrect|not right|(?:my|made an?|found an?) (?:mistake|error)|miscount|forgot|missed|overlooked|correction|oops|scratch|^(?:wait|actually)\W{1,3}(?:no\b|it(?:'s| is| should))/i;
const REASSURANCE =
  /\b(?:no|any) (?:mistake|correction)|\b(?:it|that)(?:'s| is| was) (?:right|correct|fine)\b|\bstill holds\b/i;
const FINAL_VALUE = /\b(?:[Ff]inal|[Cc]orrect|right|actual|real) [Aa]nswer(?: is| should be)?\W{1,12}(?:\d|[A-Z]\b)/;

const none = (source: string): Extraction => ({ answer: null, source });

/** "Answer:" may open the whole solution rather than close it. */
function opensSolution(leading: string | null, later: string[]): boolean {
  if (/^\W{0,4}(?:explanation|reason|justification|check|verif)/i.test(later[0] ?? '')) return false;
  if (leading === null) return later.some((sentence) => /\d/.test(sentence));
  return leading.includes('=') && later.some((sentence) => sentence.includes('='));
}

/** The answer that follows a marker. Null when it is evaded, undefined when the marker only talks about one. */
function afterMarker(working: string, rest: string, expected: Expected): string | null | undefined {
  const sentences = splitSentences(rest.slice(0, LIMITS.answerCharacters)).filter((text) => /[^*:.\s]/.test(text));
  const [clause, ...later] = sentences;
  if (clause === undefined) return undefined;
  const plain = withoutEmphasis(clause);
  if (EVASION.test(plain) && expected !== 'words') return null;
  const leading = leadingAnswer(clause, expected);
  const isBrief = plain.split(' ').length <= 3 && !REMARK.test(plain) && !/[\d:]/.test(plain);
  if (!isBrief && !/final/i.test(working.slice(-24)) && opensSolution(leading, later)) return undefined;
  return leading ?? answerInSentence(clause, working, expected) ?? (isBrief ? plain.replace(/\.$/, '') : undefined);
}

function statedAnswer(text: string, expected: Expected): (Extraction & { end: number }) | null {
  for (const { 0: marker, index } of [...text.matchAll(MARKER)].slice(-MARKERS_TRIED).toReversed()) {
    const before = text.slice(Math.max(0, index - 32), index);
    if (SUPPOSITION.test(before)) continue;
    const end = index + marker.length;
    const answer = afterMarker(text.slice(Math.max(0, end - LIMITS.answerCharacters), end), text.slice(end), expected);
    if (answer !== undefined) return { answer, end, source: answer === null ? 'none is stated' : 'the stated answer' };
  }
  return null;
}

/** The new answer in the text that follows an earlier one, if that text takes the earlier one back. */
function correctedAnswer(rest: string, expected: Expected): Extraction | null {
  const start = rest.search(CORRECTION);
  if (start < 0) return null;
  const correction = rest.slice(start);
  const stated = statedAnswer(correction, expected);
  if (stated?.answer) return stated;
  if (!RETRACTION.test(correction) || REASSURANCE.test(rest)) return null;
  const answer = closingAnswer(correction, expected);
  return answer === null ? none('the answer was taken back') : { answer, source: 'a correction' };
}

/** A box outranks later prose, unless the prose corrects it or calls a value the final answer. */
function answerAfterBox(rest: string, expected: Expected): Extraction | null {
  // A question in between means that the model has moved on to a problem of its own.
  const index = rest.search(FINAL_VALUE);
  const isRestated = index >= 0 && !rest.slice(0, index).includes('?');
  return correctedAnswer(rest, expected) ?? (isRestated ? statedAnswer(rest, expected) : null);
}

function fromText(text: string, expected: Expected): Extraction {
  const boxes = findBoxes(text).filter((box) => !box.closed || isAnswer(box));
  const unclosed = boxes.at(-1)?.closed === false ? boxes.pop() : undefined;
  const last = boxes.at(-1);
  // A model that repeats its answer until it runs out of tokens has still answered.
  if (unclosed && !last?.content.startsWith(unclosed.content)) return none('cut off inside a box');
  if (last) {
    const answer = boxedAnswer(text, boxes, expected);
    const boxed =
      answer === null ? none('the boxed value is denied') : { answer: valueInBox(answer, expected), source: 'a box' };
    return answerAfterBox(text.slice(last.end, unclosed?.start), expected) ?? boxed;
  }
  const stated = statedAnswer(text, expected);
  if (stated) return correctedAnswer(text.slice(stated.end), expected) ?? stated;
  const answer = closingAnswer(text, expected);
  return answer === null ? none('the reply reaches no result') : { answer, source: 'the closing sentence' };
}

function fromReply(response: string, expected: Expected): Extraction {
  const text = visibleReply(response);
  if (text === null) return none('cut off while thinking');
  const field = answerField(text);
  if (field === null) return fromText(text, expected);
  const isBrief = field.length <= LIMITS.answerCharacters && !/\n|\\boxed/.test(field);
  const { answer } = fromText(isBrief ? `Final answer: ${field}` : field, expected);
  return answer === null ? none('the answer field holds none') : { answer, source: 'the answer field' };
}

export function findAnswer(response: string, expected: Expected): Extraction {
  const found = fromReply(response, expected);
  return found.answer?.trim() === '' ? none('the answer is blank') : found;
}

/** The answer that a reply finally commits to, found without a gold. */
export function extractAnswer(response: string): string | null {
  return findAnswer(response, 'any').answer;
}
