import { LIMITS } from './limits.ts';
import { splitSentences } from './sentences.ts';

const END_OF_TURN = /<\|(?:im_end|endoftext|eot_id|end|end_of_text)\|>|<\/s>|<end_of_turn>|<｜end▁of▁sentence｜>/;
const NEXT_QUESTION =
  /\n[ #*[]{0,8}(?:(?:New |Next )?(?:Question|Problem|Exercise)(?: \d{1,3})?|Q|Human|User)\*{0,2}[:\]]/g;
const STATES_ANSWER = /\\boxed\{[^}]|####\s{0,4}[-$\d]|answer(?: is|\*{0,2}:)|\nA: /i;

function afterThinking(text: string): string | null {
  const closing = Math.max(...['</think>', '</thinking>'].map((tag) => endOfLast(text, tag)));
  const rest = text.slice(closing);
  const reopened = rest.search(/<think(?:ing)?>/);
  if (reopened < 0) return rest;
  return rest.slice(0, reopened).trim() || null;
}

function endOfLast(text: string, tag: string): number {
  const index = text.lastIndexOf(tag);
  return index < 0 ? 0 : index + tag.length;
}

/** Base models go on to invent further questions. A heading before any answer only restates the real one. */
function beforeNextQuestion(text: string): string {
  const answeredAt = text.search(STATES_ANSWER);
  const workedAt = text.indexOf('=');
  for (const { index, 0: heading } of text.matchAll(NEXT_QUESTION)) {
    const isAnswered = answeredAt >= 0 && answeredAt < index;
    if (isAnswered || (heading === '\nQuestion:' && workedAt >= 0 && workedAt < index)) return text.slice(0, index);
  }
  return text;
}

/** A model that repeats itself until it runs out of tokens has still answered: drop the copy that was cut short. */
function withoutBrokenRepeat(text: string): string {
  const sentences = splitSentences(text.slice(-LIMITS.answerCharacters));
  const fragment = sentences.at(-1) ?? '';
  const longer = sentences.filter((sentence) => sentence.length > fragment.length && sentence.startsWith(fragment));
  return new Set(longer).size < longer.length ? text.slice(0, -fragment.length).trimEnd() : text;
}

/** The part of a reply that can hold its answer, or null when it never stops thinking. */
export function visibleReply(response: string): string | null {
  const visible = afterThinking(response.slice(-LIMITS.replyCharacters));
  if (visible === null) return null;
  const end = visible.search(END_OF_TURN);
  return withoutBrokenRepeat(beforeNextQuestion((end < 0 ? visible : visible.slice(0, end)).trim()).trim());
}

/** The content of an `<answer>` element, or of the `answer` field of a JSON object that ends the reply. */
export function answerField(text: string): string | null {
  const opened = endOfLast(text, '<answer>');
  const closed = opened > 0 ? text.indexOf('</answer>', opened) : -1;
  if (closed >= 0) return text.slice(opened, closed).trim();
  if (!/\}\s{0,8}(?:```)?$/.test(text.slice(-16))) return null;
  // Matched rather than parsed: models put raw newlines and LaTeX backslashes in their JSON strings.
  const fields = text.matchAll(
    /"(?:final_)?answer"\s{0,8}:\s{0,8}(?:"((?:[^"\\]|\\.){0,2000})"|([-\d.eE+]{1,2000}))/gi,
  );
  const [, quoted, number] = [...fields].at(-1) ?? [];
  return quoted?.replace(/\\([\\"])/g, '$1') ?? number ?? null;
}
