import { findBoxes } from '../grading/boxes.ts';
import type { Row } from './files/row.ts';
import type { PublishedBenchmark } from './types.ts';
import { mathVerdict, type Rule } from './verdict.ts';

const CLOSING_PHRASE = 'So the final answer is';
const DEFAULT_TOLERANCE = 1e-8;
/** The official judge widens each tolerance by a hundredth. */
const SLACK = 1.01;

const KINDS: Record<string, string> = {
  Numerical: 'a number',
  Expression: 'an expression',
  Equation: 'an equation',
  Tuple: 'a tuple',
  Interval: 'an interval',
};

/** The official prompt tells the model what kind of answer is wanted. */
function describeAnswer(row: Row): string {
  const kind = KINDS[row.text('answer_type')] ?? 'a number or an expression';
  const form =
    row.optional('is_multiple_answer') === 'true'
      ? `There are several answers, each ${kind}: put commas between them.`
      : `The answer is ${kind}.`;
  return row.optional('unit') ? `${form} Keep the unit outside the box.` : form;
}

/** The 675 English, text-only, open-ended competition problems in mathematics (He et al., 2024). */
export const olympiadBench: PublishedBenchmark = {
  name: 'olympiadbench',
  aliases: ['olympiad'],
  sources: [
    {
      path: 'olympiadbench/test.jsonl',
      url: 'https://raw.githubusercontent.com/QwenLM/Qwen2.5-Math/a45202bd16f1ec06f433442dc1152d0074773465/evaluation/data/olympiadbench/test.jsonl',
      sha256: 'bb8c1e38a16ea9eacb77530315a674d883f267fbff79183effc53681b4fcc416',
    },
  ],
  readTask: (row) => ({
    id: row.text('id'),
    question: [row.optional('context'), row.text('question')].filter(Boolean).join('\n\n'),
    answer: row.text('final_answer'),
    metadata: { subject: row.text('subfield'), form: describeAnswer(row), tolerance: row.optional('error') ?? '' },
  }),
  prompt: { instruction: `Work through this step by step. {form} End with "${CLOSING_PHRASE} \\boxed{…}".` },
  rule: 'olympiadbench',
  temperature: 0,
};

/** All boxes after the closing phrase make one answer. Short of two, the maths grader finds it as usual. */
export const olympiadBenchRule: Rule = (task, reply) => {
  const start = reply.lastIndexOf(CLOSING_PHRASE);
  const boxes = start < 0 ? [] : findBoxes(reply.slice(start)).filter(({ closed }) => closed);
  const answers = [...new Set(boxes.map(({ content }) => content.trim()))];
  const absolute = (Number(task.metadata.tolerance) || DEFAULT_TOLERANCE) * SLACK;
  return mathVerdict(task.answer, answers.length > 1 ? `\\boxed{${answers.join(', ')}}` : reply, { absolute });
};
