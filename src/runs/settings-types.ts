import type { EndpointReference } from '../config/endpoints.ts';
import type { Sampling } from '../models/types.ts';

export interface BenchmarkSettings {
  name: string;
  /** The hash of the tasks, under which the store holds them. */
  dataset: string;
  fileSha256: string;
  /** The pinned URL, if the file is the pinned one. */
  source: string | null;
  tasks: number;
  totalTasks: number;
  repeats: number;
  /** `{question}` stands for the task. */
  template: string;
  stop: string[];
  sampling: Sampling;
  /** `harmonic-mean` is over the groups named by each task's `subject`. */
  metric: 'accuracy' | 'harmonic-mean';
  /** Set where no rule can score the tasks, so that only a judge gives a score. */
  rubric: string | null;
}

export interface JudgeSettings {
  model: string;
  endpoint: EndpointReference | null;
  /** Which answers it sees: those the rule could not decide, or all that the rule did not accept. */
  scope: 'undecided' | 'wrong';
}

/** Everything that can change a result. It is fixed when the run is created. */
export interface RunSettings {
  suite: string | null;
  /** The suite's averages: each is the plain mean of the named benchmarks' scores. */
  averages: Record<string, string[]>;
  agent: 'direct';
  protocol: 'standard' | 'opencompass';
  judge: JudgeSettings | null;
  model: string;
  /** Null for a local model. */
  endpoint: EndpointReference | null;
  api: 'chat' | 'completions';
  systemPrompt: string | null;
  /** Sampling settings that the user gave. The preflight may adapt only the others. */
  chosen: (keyof Sampling)[];
  benchmarks: BenchmarkSettings[];
}
