// How a run's samples are searched and listed, in a report's file and in the viewer alike.

/** A sample may be of several kinds. `FILTERS` defines each. */
export type SampleKind =
  | 'right'
  | 'wrong'
  | 'partial'
  | 'truncated'
  | 'no-answer'
  | 'refused'
  | 'crashed'
  | 'overflow'
  | 'errored'
  | 'unscored'
  | 'pending'
  | 'used-tool'
  | 'tool-error'
  | 'graders-differ'
  | 'judge-differs'
  | 'judge-errored';

/** Why a sample failed. Each failure has exactly one, which `causeOf` gives. */
export type Cause =
  'errored' | 'scorer-failed' | 'truncated' | 'overflow' | 'refused' | 'crashed' | 'no-answer' | 'wrong';

export interface SampleKey {
  benchmark: string;
  taskId: string;
  repeat: number;
}

/** A sample must meet every condition. */
export interface SampleFilter {
  kind?: SampleKind;
  cause?: Cause;
  benchmark?: string;
  subject?: string;
  level?: string;
  /** A task's whole id. */
  taskId?: string;
  /** Text, in any letter case, in the id, question, gold, reply, reasoning, extracted answer, error or a turn. */
  search?: string;
}

export interface SampleQuery extends SampleFilter {
  offset: number;
  limit: number;
}

/** A line of the list. */
export interface SampleRow extends SampleKey {
  /** The question's first 160 characters. */
  question: string;
  kinds: SampleKind[];
}

export interface SamplePage {
  /** In the run's order: by benchmark, task and repeat. */
  rows: SampleRow[];
  /** The samples that meet the whole filter. */
  total: number;
  /** These ignore the filter's `kind` and `cause`, so that each says what choosing it would show. */
  counts: { all: number; kinds: Partial<Record<SampleKind, number>>; causes: Partial<Record<Cause, number>> };
}
