import { imagesOf } from '../../core/images.ts';
import type { Image, Message } from '../../core/types/model.ts';
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import type { ToolResult } from '../../core/types/turn.ts';
import { mockField } from '../../models/mock/label.ts';
import { nameOfScorer } from '../../scorers/request.ts';
import type { StoredTask } from '../../store/datasets.ts';
import type { StoredReply } from '../../store/episodes.ts';
import type { TaskRange } from '../../store/repository.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { StoredTurn } from '../../store/turns.ts';
import { type Filter, FILTERS, type Verdict, verdictOf } from './kinds.ts';
import { pagesOf } from './pages.ts';

export { causeOf, type Filter, FILTER_NAMES, FILTERS, kindsOf } from './kinds.ts';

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
export interface Sample extends Verdict {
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
  /** Why the call or the scorer failed, or the endpoint's explanation of an overflow or a refusal. */
  error: string | null;
  reason: string | null;
  standardExtracted: string | null;
  officialExtracted: string | null;
  /** By the run's scorers after the first, under their names. */
  otherScores?: Record<string, OtherScore>;
  judgeCorrect: boolean | null;
  judgeExplanation: string | null;
  promptTokens: number | null;
  completionTokens: number | null;
  latencyMs: number | null;
  costUsd: number | null;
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
      const [score, own, standard, official] = [scores, ownScores, standards, officials].map((all) => all.get(key));
      const [tools, hasAssertions] = [hasTurns ? reply : undefined, Boolean(task.assertions)];
      const verdict = verdictOf({ outcome: reply?.outcome, score, own, standard, official, tools, hasAssertions });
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
        ...verdict,
        error: score?.state === 'errored' ? score.reason : reply ? reply.detail : failure!.message,
        reason: own?.reason ?? null,
        standardExtracted: standard?.extracted ?? null,
        officialExtracted: official?.extracted ?? null,
        ...(others.length > 0 && { otherScores: otherScoresOf(key) }),
        judgeCorrect: run.settings.judge ? verdict.correct : null,
        judgeExplanation: (verdict.judgeAsked && judgements.get(key)?.explanation) || null,
        promptTokens: reply?.promptTokens ?? null,
        completionTokens: reply?.completionTokens ?? null,
        latencyMs: reply?.latencyMs ?? null,
        costUsd: reply?.costUsd ?? null,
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
