// Adds up a benchmark's scores, task by task.
import type { Task } from '../core/types/task.ts';
import { groupOf, type SampleGroups } from './sample-groups.ts';
import type { SampleScore } from './scores.ts';
import type { TaskLabels } from './task-outlines.ts';

export type ScoreGroup = Pick<SampleScore, 'state' | 'outcome' | 'value'> & { hasAnswer: 0 | 1 };

/** Each sample's amount is the length of its reply in tokens. */
export type ScoreGroups = SampleGroups<ScoreGroup>;

/** How many tasks had the same figures. This is all that the statistics need. */
export interface TaskTally {
  /** Of one task, those that count towards the score. */
  samples: number;
  /** The sum of their values. */
  total: number;
  /** Those whose value is 1. */
  correct: number;
  tasks: number;
}

const COUNTS = {
  partial: ({ value }) => value !== null && value > 0 && value < 1,
  truncated: ({ outcome }) => outcome === 'truncated',
  overflowed: ({ outcome }) => outcome === 'overflow',
  refused: ({ outcome }) => outcome === 'refused',
  crashed: ({ outcome }) => outcome === 'crashed',
  noAnswer: ({ outcome, hasAnswer, state }) =>
    outcome === 'answered' && !hasAnswer && state !== 'errored' && state !== 'unscored',
  undecided: ({ outcome, state }) => outcome === 'answered' && state === 'undecided',
  errored: ({ state }) => state === 'errored',
  unscored: ({ state }) => state === 'unscored',
  judged: ({ state }) => state === 'judged',
  judgeErrored: ({ state }) => state === 'judge-errored',
  judgeWaiting: ({ state }) => state === 'judge-waiting',
} satisfies Record<string, (group: ScoreGroup) => boolean>;

export type Count = keyof typeof COUNTS;

const COUNT_NAMES = Object.keys(COUNTS) as Count[];
const NO_COUNTS = Object.fromEntries(COUNT_NAMES.map((name) => [name, 0])) as Record<Count, number>;

/** Each count is over all of those tasks together. */
export type CountedTally = TaskTally & Record<Count, number>;

export type LabelledTally = TaskTally & Pick<Task, 'subject' | 'level'>;

export interface LengthCount {
  completionTokens: number;
  /** 0.5 stands for any partial credit. */
  value: number | null;
  samples: number;
}

/** Undefined for a task none of whose samples has been scored. */
export function figuresOf(scores: ScoreGroups, task: number): TaskTally | undefined {
  let figures: TaskTally | undefined;
  for (let place = task * scores.repeats; place < (task + 1) * scores.repeats; place++) {
    const value = groupOf(scores, place)?.value;
    if (value === undefined) continue;
    figures ??= { samples: 0, total: 0, correct: 0, tasks: 0 };
    if (value === null) continue;
    figures.samples++;
    figures.total += value;
    if (value === 1) figures.correct++;
  }
  return figures;
}

/** One row for the tasks that have the same figures and the same `classOf`, which is a small whole number. */
function tallyTasks<Row extends TaskTally>(
  scores: ScoreGroups,
  classOf: (task: number) => number,
  begin: (figures: TaskTally, task: number) => Row,
  add?: (row: Row, task: number) => void,
): Row[] {
  const base = scores.repeats + 1;
  const rows = new Map<number, Map<number, Row>>();
  for (let task = 0; task * scores.repeats < scores.groupAt.length; task++) {
    const figures = figuresOf(scores, task);
    if (!figures) continue;
    const key = (classOf(task) * base + figures.samples) * base + figures.correct;
    if (!rows.has(key)) rows.set(key, new Map());
    const byTotal = rows.get(key)!;
    if (!byTotal.has(figures.total)) byTotal.set(figures.total, begin(figures, task));
    const row = byTotal.get(figures.total)!;
    row.tasks++;
    add?.(row, task);
  }
  return [...rows.values()]
    .flatMap((byTotal) => [...byTotal.values()])
    .sort((one, other) => one.samples - other.samples || one.total - other.total || one.correct - other.correct);
}

export function tallyWithCounts(scores: ScoreGroups): CountedTally[] {
  const { groups, groupAt, repeats } = scores;
  const countsOfGroup = groups.map((group) => COUNT_NAMES.filter((name) => group && COUNTS[name](group)));
  return tallyTasks(
    scores,
    () => 0,
    (figures) => ({ ...figures, ...NO_COUNTS }),
    (row, task) => {
      for (let place = task * repeats; place < (task + 1) * repeats; place++)
        for (const name of countsOfGroup[groupAt[place]!]!) row[name]++;
    },
  );
}

export function tallyWithLabels(scores: ScoreGroups, { labels, labelAt }: TaskLabels): LabelledTally[] {
  const rows = tallyTasks(
    scores,
    (task) => labelAt[task] ?? 0,
    (figures, task) => {
      const { subject, level } = labels[labelAt[task] ?? 0]!;
      return { ...figures, subject, level };
    },
  );
  return rows.filter(({ samples }) => samples > 0);
}

export function tallyLengths({ groups, groupAt, amountAt }: ScoreGroups): LengthCount[] {
  const byValue = new Map([null, 0, 0.5, 1].map((value) => [value, new Map<number, number>()]));
  const ofGroup = groups.map((group) => group && byValue.get(COUNTS.partial(group) ? 0.5 : group.value));
  groupAt.forEach((group, place) => {
    const counts = ofGroup[group];
    counts?.set(amountAt[place]!, (counts.get(amountAt[place]!) ?? 0) + 1);
  });
  return [...byValue].flatMap(([value, counts]) =>
    [...counts].map(([completionTokens, samples]) => ({ completionTokens, value, samples })),
  );
}

/** The samples that count in both, with different values. */
export function countDisagreements(first: ScoreGroups, second: ScoreGroups): number {
  let count = 0;
  for (let place = 0; place < first.groupAt.length; place++) {
    const [one, other] = [groupOf(first, place)?.value ?? null, groupOf(second, place)?.value ?? null];
    if (one !== null && other !== null && one !== other) count++;
  }
  return count;
}
