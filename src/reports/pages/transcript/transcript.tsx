import type { JSX } from 'preact';
import type { SampleTurn } from '../../../engine/results/samples.ts';
import type { Transcript } from '../../../engine/results/transcript.ts';
import { formatCount } from '../../format-count.ts';
import { Folded } from '../layout.tsx';
import { Passage } from '../passage.tsx';
import { Verbatim } from '../verbatim.tsx';
import { Bubble, Call, type ImageUrls, Message, Reasoning, ROLES } from './messages.tsx';
import { Verdicts } from './verdicts.tsx';

export interface TranscriptProps {
  transcript: Transcript;
  images?: ImageUrls;
}

/** Past this, what comes before a prompt's last message is folded away. */
const LONGEST_OPEN_PREAMBLE = 1000;

function describeTokens({
  promptTokens,
  completionTokens,
}: Pick<Transcript, `${'prompt' | 'completion'}Tokens`>): string {
  return promptTokens || completionTokens
    ? `${formatCount(promptTokens ?? 0)} tokens in, ${formatCount(completionTokens ?? 0)} out`
    : '';
}

function describeUsage(transcript: Transcript): string {
  const { latencyMs, costUsd, toolCalls, finishReason, mock } = transcript;
  return [
    mock && 'A mock model',
    describeTokens(transcript),
    latencyMs !== undefined && `${(latencyMs / 1000).toFixed(1)} s`,
    costUsd && `$${costUsd.toLocaleString('en-US', { maximumSignificantDigits: 3 })}`,
    toolCalls !== undefined && `tool calls: ${toolCalls}`,
    finishReason && `finish reason: ${finishReason}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

export function Prompt({ transcript: { prompt, question, tools }, images = {} }: TranscriptProps): JSX.Element {
  const isAsked = prompt.some(({ role }) => role !== 'system');
  const messages = prompt.map((message) => <Message message={message} urls={images} />);
  const preamble = isAsked ? prompt.slice(0, -1) : prompt;
  const folded = preamble.map(({ content }) => content).join('').length > LONGEST_OPEN_PREAMBLE ? preamble.length : 0;
  const isSystem = folded === 1 && prompt[0]!.role === 'system';
  return (
    <>
      {!isAsked && (
        <Bubble side="given" title="The simulated user's brief" note="The agent did not see it">
          <Passage text={question} />
        </Bubble>
      )}
      {tools && (
        <Folded summary="The task's tools">
          <pre class="code">
            <Verbatim text={tools} />
          </pre>
        </Folded>
      )}
      {folded > 0 && (
        <Folded summary={isSystem ? 'The system prompt' : `Earlier messages of the prompt: ${folded}`}>
          {messages.slice(0, folded)}
        </Folded>
      )}
      {messages.slice(folded)}
    </>
  );
}

function Turn({ turn, number }: { turn: SampleTurn; number: number }): JSX.Element {
  const { speaker, given = [], asked, text, reasoning, calls, usage = {} } = turn;
  return (
    <>
      {given.map(({ role, content }) => (
        <Bubble side="given" title={ROLES[role]} note="From the harness">
          <Passage text={content} />
        </Bubble>
      ))}
      {asked !== undefined && <Message message={{ role: 'user', content: asked }} urls={{}} />}
      <Bubble
        side={speaker ? 'given' : 'model'}
        title={`${speaker ? 'Simulated user' : 'Agent'}, turn ${number}`}
        note={describeTokens(usage)}
      >
        <Reasoning text={reasoning} />
        {(text || calls.length === 0) && <Passage text={text} />}
        {calls.map((call) => (
          <Call call={call} said={text} />
        ))}
      </Bubble>
    </>
  );
}

function Episode({ transcript: { turns = [], response, reasoning } }: TranscriptProps): JSX.Element {
  const isLastTurn = response?.trim() === turns.at(-1)?.text.trim();
  const repeatsTurns = turns.some(({ text }) => text.trim() && response?.includes(text.trim()));
  const reply = response !== undefined && (
    <Bubble side="model" title={turns.length > 0 ? 'Final answer' : 'Reply'}>
      {turns.length === 0 && <Reasoning text={reasoning} />}
      <Passage text={response} />
    </Bubble>
  );
  return (
    <>
      {turns.map((turn, index) => (
        <Turn turn={turn} number={index + 1} />
      ))}
      {!isLastTurn && (repeatsTurns ? <Folded summary="The text that was scored">{reply}</Folded> : reply)}
    </>
  );
}

/** `withoutTask` leaves out the prompt and the gold, for replies that are shown side by side. */
export function TranscriptView({ withoutTask, ...props }: TranscriptProps & { withoutTask?: boolean }): JSX.Element {
  return (
    <div class="transcript">
      <Verdicts transcript={props.transcript} withoutGold={withoutTask} />
      {!withoutTask && <Prompt {...props} />}
      <Episode {...props} />
      <p class="muted">
        <Verbatim text={describeUsage(props.transcript)} />
      </p>
    </div>
  );
}
