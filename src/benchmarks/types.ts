import type { Tolerance } from '../grading/value.ts';
import type { Files } from '../sandbox/types.ts';
import type { Row } from './files/row.ts';
import type { WorldDefinition } from './world/settings.ts';

export interface Task {
  id: string;
  /** All that a reader needs, options included. */
  question: string;
  answer: string;
  /** Results are broken down by `subject` and `level`. The other fields serve a prompt or a rule. */
  metadata: Record<string, string>;
}

/** Each folder is stored apart from the task, whose metadata then has its hash under the same name. */
export interface TaskWithFiles extends Task {
  folders?: Record<string, Files>;
}

export interface PinnedFile {
  /** Where it lies under AGENT0_DATA_DIR and in the cache. */
  path: string;
  url: string;
  /** Set if the URL is of a zip archive. The hash is then this member's. */
  zipMember?: string;
  sha256: string;
  /** A sample under AGENT0_DATA_DIR that is read, with a warning, when the file itself is not there. */
  samplePath?: string;
}

/** A task without an id is known by its position in the data, counted from 0. */
export type RowTask = Pick<Task, 'question' | 'answer'> & Partial<TaskWithFiles>;

export type ReadTask = (row: Row) => RowTask;

export type RuleName =
  | 'math'
  | 'exact'
  | 'rubric'
  | 'world'
  | 'olympiadbench'
  | 'mmlu-pro'
  | 'supergpqa'
  | 'bbeh'
  | 'opencompass-gsm8k'
  | 'opencompass-math';

/** How tasks are asked and scored, wherever they come from. */
export interface Method {
  /** An instruction is laid out around the question to suit the API. A template is the whole prompt. */
  prompt: { instruction: string; choiceInstruction?: string } | { template: string };
  rule: RuleName;
  tolerance?: Tolerance;
  rubric?: string;
  world?: WorldDefinition;
  metric?: 'harmonic-mean';
  repeats?: number;
  temperature?: number;
  maxTokens?: number;
}

export interface PublishedBenchmark extends Method {
  name: string;
  aliases?: string[];
  sources: PinnedFile[];
  readTask: ReadTask;
  /** Worked examples. A prompt's `{examples}` are those of its task's subject. */
  examples?: { source: PinnedFile; read: (row: Row) => { subject: string; text: string } };
}

export interface GeneratedBenchmark extends Method {
  name: string;
  aliases?: string[];
  /** Always the same tasks, in an order whose every beginning is a fair sample. */
  generate: () => Promise<TaskWithFiles[]>;
}

export type Benchmark = PublishedBenchmark | GeneratedBenchmark;

export const BOXED_INSTRUCTION = 'Work through this step by step, and end with the final answer in \\boxed{}.';

/** Greedy decoding would give the same reply 32 times. No standard temperature exists. */
export const MEAN_AT_32 = { repeats: 32, temperature: 0.6 };
