import { isTree } from '../core/schema.ts';
import type { ToolDefinition } from '../core/types/environment.ts';
import type { Score } from '../core/types/score.ts';
import type { ExpectedCall } from '../core/types/task.ts';
import { formatCalls, formatMadeCalls, parseExpectedCalls, readCall } from '../datasets/calls.ts';
import { markedText } from './math/marked-text.ts';
import { canPairUp } from './pair-up.ts';
import { defineScorer, type Episode, type GradedTask, NO_ANSWER, rightIf, undecided } from './scorer.ts';
import { wholeReply } from './wording.ts';

/** The parts of a JSON Schema that say whether two values mean the same. */
interface Schema {
  properties?: Record<string, Schema | undefined>;
  items?: Schema;
  required?: string[];
  enum?: unknown[];
  default?: unknown;
}

/** A `doubtful` difference may not matter, as with a query in other words. Only a judge can tell. */
interface Difference {
  doubtful: boolean;
  text: string;
}

const own = <Value>(record: Record<string, Value> | undefined, key: string): Value | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

function differences(expected: unknown, made: unknown, schema: Schema | undefined, path: string): Difference[] {
  if (expected === made) return [];
  if (isTree(expected) && isTree(made)) {
    return Object.keys({ ...expected, ...made }).flatMap((key) => {
      const property = own(schema?.properties, key);
      const at = path ? `${path}.${key}` : key;
      // In strict mode a model must write null for what it leaves out.
      const [wanted, given] = [expected, made].map((values) => own(values, key) ?? property?.default ?? null);
      if ((own(expected, key) ?? null) !== null || wanted === given) return differences(wanted, given, property, at);
      const isOptional = property !== undefined;
      return differences(wanted, given, property, at).map(({ text }) => ({ doubtful: isOptional, text }));
    });
  }
  if (Array.isArray(expected) && Array.isArray(made) && expected.length === made.length)
    return expected.flatMap((item, index) => differences(item, made[index], schema?.items, `${path}[${index}]`));
  const isFreeText = typeof expected === 'string' && typeof made === 'string' && !schema?.enum;
  const [wanted, given] = [expected, made].map((value) => (value === null ? 'absent' : JSON.stringify(value)));
  return [{ doubtful: isFreeText, text: `${path} is ${given}, and should be ${wanted}` }];
}

function compareCalls(expected: ExpectedCall[], made: ExpectedCall[], tools: ToolDefinition[] = []): Score {
  const answer = formatCalls(made) || 'no call';
  const between = (wanted: ExpectedCall, given: ExpectedCall): Difference[] => {
    const schema = tools.find((tool) => tool.function.name === wanted.name)?.function.parameters;
    return differences(wanted.arguments, given.arguments, schema, '');
  };
  const pairUp = (isAllowed: (difference: Difference) => boolean): boolean =>
    canPairUp(expected, made, (wanted, given) => wanted.name === given.name && between(wanted, given).every(isAllowed));

  if (pairUp(() => false))
    return rightIf(true, answer, made.length > 0 ? 'the expected calls' : 'no call, as expected');
  if (!pairUp(() => true)) {
    const names = (calls: ExpectedCall[]): string => calls.map(({ name }) => name).join(', ') || 'nothing';
    return rightIf(false, answer, `it called ${names(made)}, and should call ${names(expected)}`);
  }
  const found = expected.length === 1 ? between(expected[0]!, made[0]!).map(({ text }) => text) : [];
  const reason = found.join('; ') || 'the right functions, with other arguments';
  return pairUp(({ doubtful }) => doubtful) ? undecided(answer, reason) : rightIf(false, answer, reason);
}

const NOT_A_CALL = 'the gold is not a function call, such as get_weather(city="Oslo")';

const expectedOf = (task: GradedTask): ExpectedCall[] | undefined =>
  task.expectedCalls ?? parseExpectedCalls(task.answer);

/** The whole reply, or else its `<tool_call>` elements, its one code fence or its marked answer. */
export function callsWrittenIn(output: string): ExpectedCall[] | undefined {
  const text = wholeReply(output);
  const inside = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, content]) => content!);
  const [tagged, fenced] = [inside(/<tool_call>([^<]*)<\/tool_call>/g), inside(/```\w*\n([^`]*)```/g)];
  const inTags = tagged.length > 0 ? [`[${tagged.join()}]`] : [];
  const marked = (markedText(text) ?? text).replace(/^`([^`]+)`$/, '$1');
  return [text, ...inTags, ...(fenced.length === 1 ? fenced : []), marked].map(parseExpectedCalls).find(Boolean);
}

/** The same calls in any order, with arguments that are equal as JSON. */
export function scoreToolCalls({ task, output, calls }: Episode): Score {
  const expected = expectedOf(task);
  if (!expected) return { kind: 'errored', reason: NOT_A_CALL };
  if (!calls) {
    // No tools were offered, so the reply's text is the call.
    const written = callsWrittenIn(output);
    return written ? compareCalls(expected, written, task.tools) : NO_ANSWER;
  }
  const made = calls.flatMap((call) => readCall(call) ?? []);
  if (made.length < calls.length) return rightIf(false, formatMadeCalls(calls), 'the arguments are not a JSON object');
  return compareCalls(expected, made, task.tools);
}

export const toolCallScorer = defineScorer('tool-call', scoreToolCalls, {
  version: '1',
  scoresCalls: true,
  checkTask: (task) => (expectedOf(task) ? undefined : NOT_A_CALL),
});
