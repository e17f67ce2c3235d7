import { askedIn, renderMessages } from '../../agents/prompt.ts';
import type { Image, Message } from '../../core/types/model.ts';
import type { Cause, SampleKind } from '../../core/types/samples.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { Run } from '../../store/runs.ts';
import { causeOf, kindsOf, type Sample, type SampleTurn, type StoredSample } from './samples.ts';

type Always = 'benchmark' | 'taskId' | 'repeat' | 'question' | 'gold' | 'outcome';
type Repeated = 'images' | 'correct' | 'ruleCorrect' | 'judgeCorrect';

/** Null fields are left out, to save room in a report. */
type Fields = Pick<Sample, Always> & {
  [Name in Exclude<keyof Sample, Always | Repeated>]?: NonNullable<Sample[Name]>;
};

export interface PromptMessage extends Pick<Message, 'role' | 'content' | 'images' | 'reasoning'> {
  calls?: SampleTurn['calls'];
}

/** All that there is to read of a sample. */
export interface Transcript extends Fields {
  kinds: SampleKind[];
  cause?: Cause;
  /** What the model, or the agent around it, was first given. */
  prompt: PromptMessage[];
  /** The task's own tools, as JSON. */
  tools?: string;
  assertions?: string[];
  finishReason?: string;
}

function toPromptMessage({ role, content, images, tool_calls: calls, ...rest }: Message): PromptMessage {
  return {
    role,
    content,
    images,
    reasoning: rest.reasoning ?? rest.reasoning_content,
    calls: calls?.map(({ function: { name, arguments: code } }) => ({ tool: name, code })),
  };
}

/** The prompt holds a scripted conversation's first turn, and goes around its last. */
function turnsOf(
  benchmark: BenchmarkSettings,
  { sample, task, turns: stored }: StoredSample,
): SampleTurn[] | undefined {
  const askedBefore = (index: number): string | undefined => {
    const replies = stored.slice(0, index).map(({ text }) => text);
    return askedIn(benchmark, task, replies).at(-1)?.content;
  };
  return sample.turns?.map((turn, index) => {
    const { promptTokens, completionTokens, costUsd } = stored[index]!;
    const asked = turn.asked !== undefined && index > 0 ? askedBefore(index) : undefined;
    return { ...turn, asked, usage: { promptTokens, completionTokens, costUsd } };
  });
}

export function transcriptOf({ settings }: Run, stored: StoredSample): Transcript {
  const { sample, task, reply } = stored;
  const benchmark = settings.benchmarks.find(({ name }) => name === sample.benchmark)!;
  const { images: _images, correct: _correct, ruleCorrect: _rule, judgeCorrect: _judge, ...shown } = sample;
  return {
    ...(Object.fromEntries(Object.entries(shown).filter(([, value]) => value !== null)) as Fields),
    kinds: kindsOf(sample),
    cause: causeOf(sample) ?? undefined,
    prompt: renderMessages(settings, benchmark, task).map(toPromptMessage),
    turns: turnsOf(benchmark, stored),
    tools: task.tools?.length ? JSON.stringify(task.tools, null, 2) : undefined,
    assertions: task.assertions,
    finishReason: reply?.finishReason && reply.finishReason !== 'stop' ? reply.finishReason : undefined,
  };
}

export function imagesShownIn({ prompt }: Pick<Transcript, 'prompt'>): Image[] {
  return prompt.flatMap(({ images = [] }) => images);
}
