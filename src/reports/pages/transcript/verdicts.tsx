import type { ComponentChildren, JSX } from 'preact';
import type { Transcript } from '../../../engine/results/transcript.ts';
import { Facts, Folded } from '../layout.tsx';
import { Verbatim } from '../verbatim.tsx';

const LONGEST_OPEN_ANSWER = 400;

/** Answers are shown as they were compared, and never typeset. */
export function Answer({ text }: { text: string }): JSX.Element {
  const code = (
    <code>
      <Verbatim text={text} />
    </code>
  );
  if (!text) return <span class="muted">empty</span>;
  return text.length > LONGEST_OPEN_ANSWER ? <Folded summary={`${text.length} characters`}>{code}</Folded> : code;
}

function Credit({ value }: { value: number }): JSX.Element {
  if (value % 1) return <b class="credit accent">partly right ({Math.min(0.999, Number(value.toPrecision(3)))})</b>;
  return value ? <b class="credit right">right</b> : <b class="credit wrong">wrong</b>;
}

/** `value` is null where the scorer failed. */
function verdict(value: number | null, reason?: string | null): JSX.Element {
  return (
    <>
      {value === null ? <b class="credit caution">errored</b> : <Credit value={value} />}
      {reason && <Verbatim text={`: ${reason}`} />}
    </>
  );
}

function reading(answer: string | null | undefined, value: number | null, reason?: string | null): JSX.Element {
  return (
    <>
      {typeof answer === 'string' ? <Answer text={answer} /> : <span class="muted">no answer,</span>}{' '}
      {verdict(value, reason)}
    </>
  );
}

type Row = [string, ComponentChildren];

function scorerRows(transcript: Transcript): Row[] {
  const { scoreState, ruleValue, extracted, reason, error } = transcript;
  if (scoreState === 'errored') return [['Scorer', verdict(null, error)]];
  if (scoreState === 'unscored') return [['Scorer', 'There is nothing to score, so this sample is in no statistic.']];
  if (scoreState === 'undecided' && ruleValue === 0)
    return [['Scorer', reading(extracted, 0, `${reason} (undecided, which counts as wrong without a judge)`)]];
  return ruleValue === undefined ? [] : [['Scorer', reading(extracted, ruleValue, reason)]];
}

function opinionRows(transcript: Transcript): Row[] {
  const { standardCorrect, standardExtracted, officialCorrect, officialExtracted, otherScores = {} } = transcript;
  const rows: Row[] = [];
  if (standardCorrect !== undefined)
    rows.push(['Standard grader', reading(standardExtracted, Number(standardCorrect))]);
  if (officialCorrect !== undefined) rows.push(['Official rule', reading(officialExtracted, Number(officialCorrect))]);
  for (const [name, { value, extracted, reason }] of Object.entries(otherScores))
    if (reason !== null) rows.push([`By ${name}`, reading(extracted, value, reason)]);
  return rows;
}

function judgeRows({ assertions = [], scoreState, judgeAsked, value, judgeExplanation }: Transcript): Row[] {
  const rows = assertions.map((assertion): Row => ['Assertion', assertion]);
  if (scoreState === 'judge-waiting') rows.push(['Judge', 'It has not been asked yet.']);
  if (judgeAsked) rows.push(['Judge', verdict(value ?? null, judgeExplanation)]);
  return rows;
}

/** The gold, what each scorer read and decided, and any fault. */
export function Verdicts({ transcript, withoutGold }: { transcript: Transcript; withoutGold?: boolean }): JSX.Element {
  const { gold, error, scoreState, outcome } = transcript;
  const rows = [...scorerRows(transcript), ...opinionRows(transcript), ...judgeRows(transcript)];
  if (gold && !withoutGold) rows.unshift(['Gold', <Answer text={gold} />]);
  if (error && scoreState !== 'errored') rows.push([outcome === 'errored' ? 'Error' : 'Endpoint', error]);
  return (
    <div class="verdicts" hidden={rows.length === 0}>
      <Facts rows={rows} />
    </div>
  );
}
