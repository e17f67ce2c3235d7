export interface Task {
  id: string;
  question: string;
  answer: string;
  /** What results can be broken down by, such as subject and level. */
  metadata: Record<string, string>;
}

export interface PinnedFile {
  /** Where it lies under AGENT0_DATA_DIR and in the cache. */
  path: string;
  url: string;
  sha256: string;
}

/** One record of a data file. Each method reports a missing or unusable field with the file and line. */
export interface Row {
  text(field: string): string;
  optional(field: string): string | undefined;
  fail(problem: string): never;
}

/** A task without an id is known by its position in the file, counted from 0. */
export type ReadTask = (row: Row) => Omit<Task, 'id' | 'metadata'> & Partial<Task>;

export interface Benchmark {
  name: string;
  source: PinnedFile;
  readTask: ReadTask;
  instruction: string;
  temperature: number;
}

export const BOXED_INSTRUCTION = 'Work through this step by step, and end with the final answer in \\boxed{}.';
