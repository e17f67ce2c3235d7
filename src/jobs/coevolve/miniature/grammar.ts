import { answerOf, type Chain, MODULUS, NUMBERS, type Operation, OPERATIONS, type Step } from './chains.ts';

export interface Segment {
  text: string;
  /** False for the prompt and for a program's output. */
  trained: boolean;
}

/** The whole of the curriculum agent's prompt. */
export const CURRICULUM_PROMPT = 'Write an arithmetic task, and then its answer.\n';

/** As an evaluation's tool instruction, on the completions API, it gives the prompt below. */
export const EXECUTOR_INSTRUCTION = `Work modulo ${MODULUS}, one step at a time. You can run Python.`;

/** The question follows at once, and nothing follows the question. */
export const EXECUTOR_PROMPT = `${EXECUTOR_INSTRUCTION}\n\n`;

const ORDINALS = ['First', 'Second', 'Third'];

/** Each of these is one token, as is each number. */
const PHRASES = {
  start: 'Start with ',
  ask: `. What is the result modulo ${MODULUS}?`,
  openQuestion: '<question>',
  closeQuestion: '</question>\n\\boxed{',
  openProgram: '```python\nprint((',
  closeProgram: `) % ${MODULUS})\n\`\`\`\n\`\`\`output`,
  beforeOutput: '\n',
  afterOutput: '\n```\n',
  inHead: 'In my head, ',
  gives: ' gives ',
  afterHead: '.\n',
  answer: 'The answer is \\boxed{',
  closeBox: '}',
};

const instruction = (ordinal: string, { verb }: Operation): string => `. ${ordinal}, ${verb} `;
const heading = (ordinal: string): string => `${ordinal} step:\n`;
const sign = ({ symbol }: Operation): string => ` ${symbol} `;

/** With these, a traceback can be read too. */
const CHARACTERS = ['\n', ...Array.from({ length: 95 }, (_, offset) => String.fromCodePoint(32 + offset))];

export const VOCABULARY: readonly string[] = [
  ...new Set([
    ...CHARACTERS,
    ...NUMBERS.map(String),
    CURRICULUM_PROMPT,
    EXECUTOR_PROMPT,
    ...Object.values(PHRASES),
    ...ORDINALS.flatMap((ordinal) => OPERATIONS.map((operation) => instruction(ordinal, operation))),
    ...ORDINALS.map(heading),
    ...OPERATIONS.map(sign),
  ]),
];

const given = (text: string): Segment => ({ text, trained: false });
const written = (text: string): Segment => ({ text, trained: true });

export function questionOf(chain: Chain): string {
  const steps = chain.map(({ operation, right }, index) => instruction(ORDINALS[index]!, operation) + right);
  return PHRASES.start + chain[0]!.left + steps.join('') + PHRASES.ask;
}

/** The task that a question asks. Undefined if it is not exactly of the grammar. */
export function chainIn(question: string): Chain | undefined {
  let result = Number(/\d+/.exec(question)?.[0]);
  const chain = [...question.matchAll(/, (add|subtract|multiply by) (\d+)/g)].map(([, verb, operand]): Step => {
    const [left, operation, right] = [result, OPERATIONS.find((each) => each.verb === verb)!, Number(operand)];
    result = ((operation.apply(left, right) % MODULUS) + MODULUS) % MODULUS;
    return { left, operation, right, result };
  });
  return chain.length > 0 && questionOf(chain) === question ? chain : undefined;
}

export function proposalOf(chain: Chain): Segment[] {
  const { openQuestion, closeQuestion, closeBox } = PHRASES;
  return [
    given(CURRICULUM_PROMPT),
    written(openQuestion + questionOf(chain) + closeQuestion + answerOf(chain) + closeBox),
  ];
}

/** A right solution, with a program for each step that `usesTool` picks. */
export function solutionOf(chain: Chain, usesTool: (step: Step) => boolean): Segment[] {
  const steps = chain.flatMap((step, index) => {
    const [title, sum] = [heading(ORDINALS[index]!), step.left + sign(step.operation) + step.right];
    if (!usesTool(step))
      return [written(title + PHRASES.inHead + sum + PHRASES.gives + step.result + PHRASES.afterHead)];
    return [
      written(title + PHRASES.openProgram + sum + PHRASES.closeProgram),
      given(PHRASES.beforeOutput + step.result + PHRASES.afterOutput),
    ];
  });
  return [
    given(EXECUTOR_PROMPT + questionOf(chain)),
    ...steps,
    written(PHRASES.answer + answerOf(chain) + PHRASES.closeBox),
  ];
}
