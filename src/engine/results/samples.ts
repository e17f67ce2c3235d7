import { imagesOf } from '../../core/images.ts';
import type { Image, Message, Outcome } from '../../core/types/model.ts';
import type { Cause, SampleKind } from '../../core/types/samples.ts';
import type { ScoreState } from '../../core/types/score.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { ToolResult } from '../../core/types/turn.ts';
import { mockField } from '../../models/mock/label.ts';
import { nameOfScorer } from '../../scorers/request.ts';
import type { StoredTask } from '../../store/datasets.ts';
import type { StoredReply } from '../../store/episodes.ts';
import type { TaskRange } from '../../store/repository.ts';
import type { Run } from '../../store/runs.ts';
import type { SampleScore } from '../../store/scores.ts';
import type { Store } from '../../store/store.ts';
import type { StoredTurn } from '../../store/turns.ts';
import { pagesOf } from './pages.ts';

export interface SampleTurn {
  /** Set for a turn of the simulated user, with what its call used. */
  speaker?: 'user';
  usage?: Pick<StoredTurn, 'promptTokens' | 'completionTokens' | 'costUsd'>;
  /** The messages that a harness added since the previous turn. */
  given?: Message[];
  /** What the user said before it, in a scripted conversation. */
  asked?: string;
  text: string;
  reasoning: string | null;
  /** A program that has yet to run has only its code. */
  calls: ({ code: string; tool?: string } & Partial<ToolResult>)[];
}

/** `value` is null if the scorer failed, or has not seen the sample. */
export interface OtherScore {
  value: number | null;
  extracted: string | null;
  reason: string | null;
}

/** One episode with its task and every score of it: a row of an export. */
export interface Sample {
  benchmark: string;
  taskId: string;
  repeat: number;
  subject: string | null;
  level: string | null;
  question: string;
  /** Without their bytes, which the store holds. */
  images?: Image[];
  gold: string;
  /** What is graded. With a tool, that is the model's words outside its programs. */
  response: string | null;
  reasoning: string | null;
  outcome: Outcome | 'errored';
  /** Why the call or the scorer failed, or the endpoint's explanation of an overflow or a refusal. */
  error: string | null;
  extracted: string | null;
  /** Null until the sample has a reply and the scorer has read it. */
  scoreState: ScoreState | null;
  /** What the run's score counts, from 0 to 1. Null if it leaves the sample out. */
  value: number | null;
  /** Whether `value` is 1. */
  correct: boolean | null;
  /** The value from the benchmark's scorer, ignoring the judge. */
  ruleValue: number | null;
  ruleCorrect: boolean | null;
  reason: string | null;
  standardExtracted: string | null;
  standardCorrect: boolean | null;
  officialExtracted: string | null;
  officialCorrect: boolean | null;
  /** By the run's scorers after the first, under their names. */
  otherScores?: Record<string, OtherScore>;
  judgeAsked: boolean;
  judgeCorrect: boolean | null;
  judgeExplanation: string | null;
  promptTokens: number | null;
  completionTokens: number | null;
  latencyMs: number | null;
  costUsd: number | null;
  /** Null without a tool. */
  toolCalls: number | null;
  toolErrors: number | null;
  turns: SampleTurn[] | null;
  mock?: true;
}

/** A sample with the stored rows that it was made from. */
export interface StoredSample {
  sample: Sample;
  task: StoredTask;
  reply: StoredReply | undefined;
  turns: StoredTurn[];
}

export const FILTERS = {
  right: ({ correct }) => correct === true,
  wrong: ({ correct }) => correct === false,
  partial: ({ value }) => value !== null && !Number.isInteger(value),
  truncated: ({ outcome }) => outcome === 'truncated',
  'no-answer': ({ outcome, ruleCorrect, extracted }) =>
    outcome === 'answered' && ruleCorrect !== null && extracted === null,
  refused: ({ outcome }) => outcome === 'refused',
  crashed: ({ outcome }) => outcome === 'crashed',
  overflow: ({ outcome }) => outcome === 'overflow',
  errored: ({ outcome, scoreState }) => outcome === 'errored' || scoreState === 'errored',
  unscored: ({ scoreState }) => scoreState === 'unscored',
  pending: ({ outcome, scoreState }) =>
    outcome !== 'errored' && (scoreState === null || scoreState === 'judge-waiting'),
  'used-tool': ({ toolCalls }) => Boolean(toolCalls),
  'tool-error': ({ toolErrors }) => Boolean(toolErrors),
  'graders-differ': ({ ruleCorrect, standardCorrect, officialCorrect }) =>
    ruleCorrect !== null && (standardCorrect ?? officialCorrect) === !ruleCorrect,
  'judge-differs': ({ judgeAsked, ruleValue, value }) => judgeAsked && ruleValue !== null && (value ?? 0) > ruleValue,
  'judge-errored': ({ scoreState }) => scoreState === 'judge-errored',
} satisfies Record<SampleKind, (sample: Sample) => boolean>;

export type Filter = keyof typeof FILTERS;

export const FILTER_NAMES = Object.keys(FILTERS) as Filter[];

export function kindsOf(sample: Sample): SampleKind[] {
  return FILTER_NAMES.filter((name) => FILTERS[name](sample));
}

/** Null for a sample that is right, or that has no score and no fault. */
export function causeOf(sample: Sample): Cause | null {
  const { outcome, scoreState, correct } = sample;
  if (outcome === 'errored') return 'errored';
  if (scoreState === 'errored' || scoreState === 'judge-errored') return 'scorer-failed';
  if (correct !== false) return null;
  if (outcome !== 'answered') return outcome;
  return FILTERS['no-answer'](sample) ? 'no-answer' : 'wrong';
}

function toSampleTurn(turn: StoredTurn, task: StoredTask): SampleTurn {
  const { speaker, given, text, reasoning, calls, results, promptTokens, completionTokens, costUsd } = turn;
  if (speaker) return { speaker, text, reasoning, calls: [], usage: { promptTokens, completionTokens, costUsd } };
  const shown = calls.map(({ code, native }, index) => ({ code, tool: native?.function.name, ...results?.[index] }));
  return { given, asked: task.userTurns?.[turn.turn], text, reasoning, calls: shown };
}

const keyOf = ({ task, repeat }: { task: number; repeat: number }): string => `${task}/${repeat}`;

function byEpisode<Row extends { task: number; repeat: number }>(rows: Row[]): Map<string, Row> {
  return new Map(rows.map((row) => [keyOf(row), row]));
}

function isCorrect(score: SampleScore | undefined): boolean | null {
  return !score || score.value === null ? null : score.value === 1;
}

/** A task with assertions is undecided only once its verifier has passed it, so that is no 0 for a judge to overrule. */
function asVerified({ assertions }: StoredTask, score: SampleScore | undefined): SampleScore | undefined {
  return assertions && score?.state === 'undecided' ? { ...score, value: 1 } : score;
}

export async function* readPage(
  store: Store,
  run: Run,
  benchmark: BenchmarkSettings,
  page: TaskRange,
): AsyncGenerator<StoredSample> {
  const { transcripts } = store;
  const replies = byEpisode(await transcripts.replies(run, page));
  const failures = byEpisode(await transcripts.failures(run, page));
  const ownScores = byEpisode((await transcripts.scores(run, page, 'rule')).filter(({ value }) => value !== null));
  const standards = byEpisode(await transcripts.scores(run, page, 'standard'));
  const officials = byEpisode(await transcripts.scores(run, page, 'official'));
  const scores = byEpisode(await transcripts.scores(run, page));
  const judgements = byEpisode(await transcripts.judgements(run, page));
  // Every sample of a suite gets the same names, so that a table's columns fit them all.
  const otherNames = new Set(
    run.settings.benchmarks.flatMap(({ otherScorers = [] }) => otherScorers.map(nameOfScorer)),
  );
  const others = await Array.fromAsync(otherNames, async (name) => ({
    name,
    scores: byEpisode(await transcripts.scores(run, page, `other:${name}`)),
  }));
  const otherScoresOf = (key: string): Sample['otherScores'] =>
    Object.fromEntries(
      others.map(({ name, scores: all }) => {
        const { value = null, extracted = null, reason = null } = all.get(key) ?? {};
        return [name, { value, extracted, reason }];
      }),
    );
  const hasTurns = run.settings.agent !== 'direct';
  const turns = Map.groupBy(hasTurns || benchmark.mostTurns ? await store.turns.all(run.id, page) : [], keyOf);

  for (const task of await store.datasets.tasks(benchmark.dataset, page.firstTask, page.taskCount)) {
    for (let repeat = 0; repeat < benchmark.repeats; repeat++) {
      const key = keyOf({ task: task.rank, repeat });
      const [reply, failure] = [replies.get(key), failures.get(key)];
      if (!reply && !failure) continue;
      const [own, standard, official] = [asVerified(task, ownScores.get(key)), standards.get(key), officials.get(key)];
      const score = scores.get(key);
      const correct = isCorrect(score);
      const judgeAsked = score?.state === 'judged' || score?.state === 'judge-errored';
      const sample: Sample = {
        benchmark: benchmark.name,
        taskId: task.id,
        repeat,
        subject: task.subject ?? null,
        level: task.level ?? null,
        question: task.question,
        ...(benchmark.hasImages && { images: imagesOf(task) }),
        gold: task.answer,
        response: reply?.content ?? null,
        reasoning: reply?.reasoning ?? null,
        outcome: reply?.outcome ?? 'errored',
        error: score?.state === 'errored' ? score.reason : reply ? reply.detail : failure!.message,
        extracted: own?.extracted ?? null,
        scoreState: score?.state ?? null,
        value: score?.value ?? null,
        correct,
        ruleValue: own?.value ?? null,
        ruleCorrect: isCorrect(own),
        reason: own?.reason ?? null,
        standardExtracted: standard?.extracted ?? null,
        standardCorrect: isCorrect(standard),
        officialExtracted: official?.extracted ?? null,
        officialCorrect: isCorrect(official),
        ...(others.length > 0 && { otherScores: otherScoresOf(key) }),
        judgeAsked,
        judgeCorrect: run.settings.judge ? correct : null,
        judgeExplanation: (judgeAsked && judgements.get(key)?.explanation) || null,
        promptTokens: reply?.promptTokens ?? null,
        completionTokens: reply?.completionTokens ?? null,
        latencyMs: reply?.latencyMs ?? null,
        costUsd: reply?.costUsd ?? null,
        toolCalls: hasTurns ? (reply?.toolCalls ?? null) : null,
        toolErrors: hasTurns ? (reply?.toolErrors ?? null) : null,
        turns: hasTurns || task.userTurns?.[1] ? (turns.get(key) ?? []).map((turn) => toSampleTurn(turn, task)) : null,
        ...mockField(run.settings),
      };
      yield { sample, task, reply, turns: turns.get(key) ?? [] };
    }
  }
}

/** Every sample that has a reply or a failure, in the run's order, read a page at a time. */
export async function* readSamples(
  store: Store,
  run: Run,
  only?: Filter,
  benchmarks = run.settings.benchmarks,
): AsyncGenerator<Sample> {
  for (const benchmark of benchmarks) {
    for (const page of pagesOf(benchmark)) {
      for await (const { sample } of readPage(store, run, benchmark, page)) {
        if (!only || FILTERS[only](sample)) yield sample;
      }
    }
  }
}
