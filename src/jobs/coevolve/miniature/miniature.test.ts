// @module-tag python
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { afterOutputFence, OUTPUT_FENCE, proseOf, readFences } from '../../../agents/fences.ts';
import { findBoxes } from '../../../core/boxes.ts';
import { checkToyLabels } from '../frontier.ts';
import { readProposal } from '../method/proposal.ts';
import { CURRICULUM_PROMPT, EXECUTOR_PROMPT, VOCABULARY } from './grammar.ts';
import { heldOutTasks, warmUpExamples } from './tasks.ts';

const examples = warmUpExamples(100, 5000);
const proposals = examples.filter(([prompt]) => prompt.text === CURRICULUM_PROMPT);
const solutions = examples.filter(([prompt]) => prompt.text.startsWith(EXECUTOR_PROMPT));
const askedIn = ([prompt, reply]) => readProposal(reply.text)?.question ?? prompt.text.slice(EXECUTOR_PROMPT.length);

/** From the question's words alone. */
function solve(question) {
  let value = Number(/\d+/.exec(question)[0]);
  for (const [, verb, digits] of question.matchAll(/(add|subtract|multiply by) (\d+)/g)) {
    value = verb === 'multiply by' ? value * Number(digits) : value + Number(digits) * (verb === 'add' ? 1 : -1);
  }
  return String(((value % 100) + 100) % 100);
}

const longestFirst = VOCABULARY.toSorted((first, second) => second.length - first.length);
const anyToken = new RegExp(longestFirst.map((piece) => RegExp.escape(piece)).join('|'), 'g');
const tokensOf = (text) => text.match(anyToken);

test('the held-out tasks are distinct, fixed and rightly answered', () => {
  const tasks = heldOutTasks();
  expect(new Set(tasks.map(({ question }) => question)).size).toBe(510);
  expect(tasks.map(({ answer }) => answer)).toEqual(tasks.map(({ question }) => solve(question)));
  expect([1, 2, 3].map((length) => tasks.filter(({ steps }) => steps === length).length)).toEqual([170, 170, 170]);
  expect(heldOutTasks()).toEqual(tasks);
});

test('the warm-up follows its seed, and holds no held-out question', () => {
  expect(warmUpExamples(100, 20)).toEqual(examples.slice(0, 20));
  expect(warmUpExamples(101, 20)).not.toEqual(examples.slice(0, 20));
  expect(proposals.length + solutions.length).toBe(examples.length);
  const heldOut = new Set(heldOutTasks().map(({ question }) => question));
  expect(examples.map(askedIn).filter((question) => heldOut.has(question))).toEqual([]);
});

test('proposals pass the format gate, and every example ends in the right answer', () => {
  expect(proposals.length).toBeGreaterThan(500);
  expect(proposals.map(([, { text }]) => readProposal(text).statedAnswer)).toEqual(proposals.map(askedIn).map(solve));
  const answers = solutions.map((segments) => {
    const written = segments.filter(({ trained }) => trained).map(({ text }) => text);
    return findBoxes(proseOf(written)).at(-1).content;
  });
  expect(answers).toEqual(solutions.map(askedIn).map(solve));
});

test("a program is followed by Python's real output, untrained, as the tool loop writes it", () => {
  const segments = solutions.flatMap((solution) => solution.slice(1));
  const programs = segments
    .filter(({ text }) => text.endsWith(OUTPUT_FENCE))
    .map(({ text }) => readFences(text).program);
  const printed = execFileSync('python3', ['-'], { input: programs.join('\n'), encoding: 'utf8' });
  expect(programs.length).toBeGreaterThan(1000);
  expect(segments.filter(({ trained }) => !trained).map(({ text }) => text)).toEqual(
    printed.trimEnd().split('\n').map(afterOutputFence),
  );
});

test('an example has the same few tokens, whole or by segment', () => {
  for (const segments of examples.slice(0, 300)) {
    const whole = segments.map(({ text }) => text).join('');
    expect(tokensOf(whole).join('')).toBe(whole);
    expect(segments.flatMap(({ text }) => tokensOf(text))).toEqual(tokensOf(whole));
    // At most 10 for the prompt, 9 for each step and 3 for the answer.
    expect(tokensOf(whole).length).toBeLessThanOrEqual(10 + 3 * 9 + 3);
  }
});

test('labels are checked by level, and a question outside the grammar is not', () => {
  const labelled = heldOutTasks().map(({ question, answer, steps }) => ({
    question,
    label: steps < 3 ? answer : '100',
  }));
  const garbled = { question: labelled[1]!.question.replace('Second', 'Third'), label: '1' };
  expect(checkToyLabels([...labelled, garbled])).toEqual(
    [170, 170, 0].map((right, index) => ({ level: String(index + 1), labels: 170, right })),
  );
});
