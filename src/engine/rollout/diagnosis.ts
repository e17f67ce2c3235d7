// Finds a mechanical cause for which a run's first samples all failed. Wrong answers are not such a cause.
import { excerpt } from '../../core/errors.ts';
import type { Fault } from '../../core/types/model.ts';
import type { StoredReply } from '../../store/episodes.ts';

/** How many tasks are looked at. A shard with fewer than `least` is too small to tell. */
export const FIRST_TASKS = { most: 12, least: 10 };

/** "Nearly all" allows for this many exceptions. */
export const EXCEPTIONS = 1;

export type FirstSample = Pick<StoredReply, 'outcome' | 'content' | 'toolCalls' | 'promptTokens'> & {
  /** Whether it scored above 0. */
  hasCredit: boolean;
  /** The scorer's reason. */
  reason: string;
  /** It would be right even on a server that loses function calls. */
  needsNoTool?: boolean;
};

export interface Diagnosis {
  /** Completes "11 of the first 12 samples …". */
  cause: string;
  count: number;
  remedy: string;
  /** Whether the server must be fixed, in which case these samples are run again on resume. */
  redo: boolean;
}

/** How models write a call that the server should have turned into `tool_calls`. */
const WRITTEN_CALL =
  /<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>|<[|｜]tool[_▁]calls?|"name"\s*:\s*"[\w.-]+"\s*,\s*"(arguments|parameters)"/;

function nearlyAll<Item>(items: Item[], of: number, causeOf: (item: Item) => unknown): Item[] | undefined {
  const groups = Map.groupBy(items, causeOf);
  return [...groups].find(([cause, group]) => cause && group.length >= of - EXCEPTIONS)?.[1];
}

/** Only faults that cost money count. The others are free to try again. */
export function isCostly({ billed, source }: Fault): boolean {
  return billed === true || source === 'verifier';
}

export function diagnoseFaults(faults: Fault[], of: number): (Diagnosis & { fault: Fault }) | undefined {
  const alike = nearlyAll(faults, of, (fault) => isCostly(fault) && `${fault.source} ${fault.kind}`);
  if (!alike) return undefined;
  const fault = alike[0]!;
  const remedy =
    fault.source === 'verifier'
      ? 'Mend the test, and run the same command again with this --run-id. No episode is paid for twice.'
      : 'Mend that, and resume.';
  return { cause: `errored (${excerpt(fault.message)})`, count: alike.length, remedy, redo: false, fault };
}

function errorTypeIn(reason: string): string {
  return reason.match(/\b[A-Z]\w*(Error|Exception|Exit|Request)\b/g)?.at(-1) ?? reason;
}

export function diagnoseOutcomes(samples: FirstSample[], of: number): Diagnosis | undefined {
  const crashed = nearlyAll(samples, of, ({ outcome, reason }) => outcome === 'crashed' && errorTypeIn(reason));
  if (crashed) {
    return {
      cause: `ended in the same crash of the harness (${excerpt(errorTypeIn(crashed[0]!.reason), 100)})`,
      count: crashed.length,
      remedy: 'Mend the harness, and start a new run. `agent0 view` shows the traceback.',
      redo: false,
    };
  }
  const alike = nearlyAll(samples, of, ({ outcome, content }) => content === '' && outcome);
  const count = alike?.length ?? 0;
  switch (alike?.[0]!.outcome) {
    case 'overflow':
      return {
        cause: 'did not fit the context',
        count,
        remedy: "Raise the server's context length, and resume.",
        redo: true,
      };
    case 'refused':
      return {
        cause: 'were refused or filtered',
        count,
        remedy: "Check the provider's content filter, and resume.",
        redo: true,
      };
    case 'truncated':
      return {
        cause: `ran out of room before any answer (${excerpt(alike[0]!.reason, 100)})`,
        count,
        remedy: "Raise the server's context length and resume, or start a new run with a larger limit.",
        redo: true,
      };
    default:
      return undefined;
  }
}

/** Finds wrong samples that called no tool. `written` means that most wrote a call as text, which blames the server. */
export function diagnoseTools(samples: FirstSample[], of: number): (Diagnosis & { written: boolean }) | undefined {
  const idle = nearlyAll(samples, of, (sample) => {
    return sample.outcome === 'answered' && sample.promptTokens > 0 && sample.toolCalls === 0 && !sample.hasCredit;
  });
  if (!idle || idle.length <= EXCEPTIONS) return undefined;
  const written = 2 * idle.filter(({ content }) => WRITTEN_CALL.test(content)).length > idle.length;
  return {
    cause: written ? 'wrote a tool call as plain text' : 'called no tool, and failed',
    count: idle.length,
    remedy:
      "Check that the server has function calling turned on, with this model's template and tool parser, and resume.",
    redo: true,
    written,
  };
}
