// The sample browser's names in a URL's query. The viewer's JSON takes the same ones.
import type { Cause, SampleKey, SampleKind, SampleQuery } from '../../../core/types/samples.ts';
import { KINDS } from '../badges.tsx';
import type { Query } from '../use-query.ts';
import { CAUSES } from './causes.tsx';

export const PAGE_SIZE = 50;

export const FILTER_PARAMS = ['kind', 'cause', 'benchmark', 'subject', 'level', 'task', 'search'] as const;

/** `sample`, `of` and `try` name the open sample: its task's id, its benchmark, and its repeat counted from 1. */
export type Params = Query<(typeof FILTER_PARAMS)[number] | 'page' | 'sample' | 'of' | 'try' | 'raw'>;

/** Counted from 0. */
const indexOf = (ordinal = ''): number => (/^[1-9]\d{0,7}$/.test(ordinal) ? Number(ordinal) - 1 : 0);

/** An unknown kind or cause filters nothing, and the browser then shows "All" as chosen. */
export function queryOf({ kind = '', cause = '', benchmark, subject, level, task, search, page }: Params): SampleQuery {
  return {
    kind: Object.hasOwn(KINDS, kind) ? (kind as SampleKind) : undefined,
    cause: Object.hasOwn(CAUSES, cause) ? (cause as Cause) : undefined,
    benchmark: benchmark || undefined,
    subject: subject || undefined,
    level: level || undefined,
    taskId: task?.trim() || undefined,
    search: search?.trim() || undefined,
    offset: indexOf(page) * PAGE_SIZE,
    limit: PAGE_SIZE,
  };
}

export function keyOf(params: Params, firstBenchmark: string): SampleKey | undefined {
  if (!params.sample) return undefined;
  return { benchmark: params.of || firstBenchmark, taskId: params.sample, repeat: indexOf(params.try) };
}

export function paramsOf({ benchmark, taskId, repeat }: SampleKey): Params {
  return { sample: taskId, of: benchmark, try: repeat > 0 ? String(repeat + 1) : '' };
}

export function isSameSample(one: SampleKey, other: SampleKey | undefined): boolean {
  return one.taskId === other?.taskId && one.benchmark === other.benchmark && one.repeat === other.repeat;
}
