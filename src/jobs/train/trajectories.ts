// Supervised training's data: what `agent0 export` writes of an evaluation or a co-evolution, or plain conversations.
import { basename } from 'node:path';
import { z } from 'zod';
import { afterOutputFence, OUTPUT_FENCE, readFences } from '../../agents/fences.ts';
import { asPlainText, messagesInTokens } from '../../agents/token-prompt.ts';
import { allowedPath } from '../../core/allowed-paths.ts';
import { BadInput } from '../../core/errors.ts';
import type { Message } from '../../core/types/model.ts';
import type { Task } from '../../core/types/task.ts';
import { listedOptions } from '../../datasets/choices.ts';
import { readRows } from '../../datasets/files/read-rows.ts';
import type { Row } from '../../datasets/files/row.ts';
import { columnOf, placeholdersIn } from '../../datasets/placeholders.ts';
import type { Source } from './source.ts';

/** What follows the prompt: the model's own words, which are trained, and programs' outputs, which are not. */
export interface Segment {
  text: string;
  trained: boolean;
}

/** A trajectory is stored as a task whose gold is its segments. */
export function segmentsOf({ answer }: Task): Segment[] {
  return JSON.parse(answer) as Segment[];
}

/** Text that the model writes in one go is tokenized in one go, as a token may span two segments. */
function joined(segments: Segment[]): Segment[] {
  const all: Segment[] = [];
  for (const { text, trained } of segments) {
    if (trained && all.at(-1)?.trained) all.at(-1)!.text += text;
    else all.push({ text, trained });
  }
  return all;
}

export function runsPrograms(trajectory: Task): boolean {
  return segmentsOf(trajectory).some(({ trained }) => !trained);
}

const messages = z.array(z.object({ role: z.enum(['system', 'user', 'assistant']), content: z.string() }));

const turn = z.object({
  text: z.string(),
  reasoning: z.string().nullish(),
  speaker: z.undefined().optional(),
  given: z.undefined().optional(),
  asked: z.undefined().optional(),
  calls: z.array(z.object({ code: z.string(), output: z.string().optional() })),
});

const ofCoevolution = z.object({ trajectories: z.array(z.object({ matchesLabel: z.boolean(), messages })) });
const conversation = z.object({ messages });
const ofEvaluation = z.object({
  question: z.string().min(1),
  response: z.string().nullable(),
  reasoning: z.string().nullish(),
  outcome: z.enum(['answered', 'truncated', 'overflow', 'refused', 'crashed', 'errored']),
  correct: z.boolean().nullish(),
  scoreState: z.string().nullish(),
  images: z.undefined().optional(),
  turns: z.array(turn).nullish(),
});

type Exported = z.infer<typeof ofCoevolution | typeof conversation | typeof ofEvaluation>;

const REMEDY = 'Give JSONL from `agent0 export`, or rows of "messages" that end with a reply';

function readRow(row: Row): Exported {
  const given = JSON.parse(row.json) as object;
  const schema = 'trajectories' in given ? ofCoevolution : 'messages' in given ? conversation : ofEvaluation;
  const { data, error } = schema.safeParse(given);
  if (data) return data;
  const { path } = error.issues[0]!;
  if (['speaker', 'given', 'asked', 'images'].includes(String(path.at(-1))))
    return row.fail(
      'only a direct answer or the Python loop can be imitated, and not a harness, a conversation or images',
    );
  return row.fail(`"${path.join('.')}" is missing, or is not as a trajectory has it. ${REMEDY}`);
}

type Trajectory = Pick<Task, 'question' | 'messages'> & { segments: Segment[] };

/** The fence's opening is trained, since writing it is how the model stops to wait for the output. */
function outputSegments(afterOpening: string): Segment[] {
  return [
    { text: `\n${OUTPUT_FENCE}`, trained: true },
    { text: afterOpening, trained: false },
  ];
}

/** The prompt is all before the last reply and the programs that led to it. */
function fromMessages(all: Message[]): Trajectory | undefined {
  const isOutput = ({ role, content }: Message): boolean => role === 'user' && content.startsWith(OUTPUT_FENCE);
  const asked = all.findLastIndex((message) => message.role === 'user' && !isOutput(message));
  if (asked < 0 || all.at(-1)!.role !== 'assistant') return undefined;
  const prompt = all.slice(0, asked + 1);
  const segments = all
    .slice(asked + 1)
    .flatMap(({ role, content }) =>
      role === 'assistant'
        ? { text: content.trimEnd(), trained: true }
        : outputSegments(content.slice(OUTPUT_FENCE.length)),
    );
  return { question: asPlainText(prompt), messages: prompt, segments };
}

function segmentsOfTurn({ text, reasoning, calls }: z.infer<typeof turn>): Segment[] {
  const thought = reasoning ? `<think>\n${reasoning}\n</think>\n\n` : '';
  if (calls.length === 0) return [{ text: thought + text, trained: true }];
  // A teacher that used function calling has its program outside its text.
  const program =
    readFences(thought + text).program === null
      ? `\n\`\`\`python\n${calls.map(({ code }) => code).join('\n')}\n\`\`\``
      : '';
  const output = afterOutputFence(calls.map((call) => call.output ?? '').join('\n'));
  return [{ text: thought + (text + program).trim(), trained: true }, ...outputSegments(output)];
}

/** A row's trajectories. One that should not be imitated is null. */
function trajectoriesIn(row: Exported): (Trajectory | null | undefined)[] {
  if ('trajectories' in row)
    return row.trajectories.map((each) => (each.matchesLabel ? fromMessages(each.messages) : null));
  if ('messages' in row) return [fromMessages(row.messages)];
  const { question, response, reasoning, outcome, correct, scoreState, turns } = row;
  if (outcome !== 'answered' || !response || !(correct ?? scoreState === 'unscored')) return [null];
  const segments = (turns ?? [{ text: response, reasoning, calls: [] }]).flatMap(segmentsOfTurn);
  return [{ question, segments }];
}

/** Makes the function that puts an exported question to the model as this run does, with its task's options and columns. */
function askerFor({ settings, benchmark, tasks }: Source): (question: string) => Partial<Task> | undefined {
  const byQuestion = new Map(tasks.map((task) => [task.question, task]));
  const placed = [...placeholdersIn(benchmark.template), ...(benchmark.systemColumns ?? [])];
  const needsColumns = placed.some((name) => name !== 'question' && columnOf(tasks[0]!, name) !== undefined);
  return (question) => {
    const task = byQuestion.get(question);
    if (task?.messages)
      return { ...task, messages: messagesInTokens(settings, { benchmark, task, turns: [] }), tools: undefined };
    const options = benchmark.choiceTemplate && question.includes('\n\nA. ') ? listedOptions(question) : undefined;
    return task ?? (needsColumns ? undefined : { options });
  };
}

/** The trajectories of a file that are finished and right. `source` holds the run's tasks. */
export async function readTrajectories(file: string, source: Source): Promise<{ tasks: Task[]; caveats: string[] }> {
  const askedAsInRun = askerFor(source);
  const tasks: Task[] = [];
  let wrong = 0;
  for await (const row of readRows(allowedPath(file))) {
    for (const trajectory of trajectoriesIn(readRow(row))) {
      if (trajectory === undefined) return row.fail(`these messages are no question with its reply. ${REMEDY}`);
      if (trajectory === null) {
        wrong++;
        continue;
      }
      const { segments, ...own } = trajectory;
      const asked = own.messages ? {} : askedAsInRun(own.question);
      if (!asked)
        row.fail(
          "this question is none of the run's tasks, so the prompt's columns cannot be filled. Give a --prompt with only {question}",
        );
      tasks.push({
        ...asked,
        ...own,
        id: String(tasks.length),
        answer: JSON.stringify(joined(segments)),
        row: undefined,
      });
    }
  }
  if (tasks.length === 0) throw new BadInput(`${file} holds no trajectory that is finished and right.`);
  const leftOut = `Left out of ${basename(file)} as wrong, unfinished or errored: ${wrong} trajectories.`;
  return { tasks, caveats: wrong > 0 ? [leftOut] : [] };
}
