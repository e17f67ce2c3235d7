import { excerpt } from '../../errors.ts';
import { LETTERS, withOptions } from '../choices.ts';
import type { Row } from '../files/row.ts';
import type { RowTask } from '../types.ts';
import { TRACE_NAMES } from './chat-trace.ts';
import { type Column, findColumn, folded, ID_NAMES, labelIn, namesToExpect, requireColumn } from './columns.ts';
import { conversationTask } from './conversation-task.ts';
import type { EnvironmentFiles, Part } from './environment-files.ts';
import { GOLD_NAMES, readGold } from './gold.ts';
import { type AnswerForm, placeOfAnswer, readOptions } from './options.ts';

type Role = 'question' | 'answer' | 'id' | 'options' | 'subject' | 'level' | 'context' | Part;

/** What the user said of their file. The rest is found by the usual names. */
export interface Layout {
  columns: Partial<Record<Role, string>>;
  answerForm?: AnswerForm;
  /** A rubric or a test needs no gold. One that is given is a reference for them, and is kept as it is. */
  goldIsOptional?: boolean;
  hasPrompt?: boolean;
  hasServer?: boolean;
  /** Set where tasks may have files of their own. */
  files?: EnvironmentFiles;
  /** Where these settings are given, for messages. */
  givenBy: 'flags' | 'yaml';
}

export interface TaskReader {
  /** Null for a row that is left out. */
  readTask: (row: Row) => RowTask | null;
  expectedColumns?: string[];
  /** What the user should know of the rows read so far. */
  caveats?: () => string[];
}

export function ownTaskReader(layout: Layout): TaskReader {
  const { columns, answerForm, goldIsOptional, files, givenBy } = layout;
  const column = (role: Role, usual: string[], lastResort?: string[]): Column => ({
    role,
    usual,
    lastResort,
    named: columns[role],
    setting: givenBy === 'flags' ? `--${role}-column` : `columns.${role}`,
  });
  const question = column('question', ['question', 'problem', 'prompt', 'input', 'query'], ['instruction']);
  const answer = column('answer', GOLD_NAMES, ['solution', 'output']);
  const options = column('options', ['options', 'choices']);
  const context = column('context', ['context', 'passage']);
  const id = column('id', ID_NAMES);
  const folders = [column('workspace', ['workspace', 'files']), column('checks', ['checks'])];
  const labels = [column('subject', ['subject', 'category', 'topic']), column('level', ['level', 'difficulty'])];

  // "Algebra" and "algebra" are one group, under the spelling that came first.
  const spellings = new Map<string, string>();
  const firstSpelling = (label: string): string => {
    if (!spellings.has(folded(label))) spellings.set(folded(label), label);
    return spellings.get(folded(label))!;
  };

  const readAnswer = (row: Row, choices: string[] = []): string => {
    if (goldIsOptional) {
      const name = findColumn(row, answer);
      return (name && row.optional(name)) ?? '';
    }
    const name = requireColumn(row, answer);
    if (choices.length === 0) return readGold(row, name);
    const given = row.text(name);
    const formSetting = givenBy === 'flags' ? '--answer-form' : 'answerForm:';
    return (
      LETTERS[placeOfAnswer(given, choices, answerForm)] ??
      row.fail(
        `the answer "${excerpt(given, 80)}" names none of the ${choices.length} options. ` +
          `For an index, give ${formSetting} index0 or index1. If the row has no options, set ${options.setting} to none`,
      )
    );
  };

  const plainTask = (row: Row): RowTask => {
    const asked = row.text(requireColumn(row, question));
    const contextName = context.named === 'none' ? undefined : findColumn(row, context);
    const background = contextName && row.optional(contextName);
    const text = background && background !== asked ? `${background}\n\n${asked}` : asked;
    const choices = readOptions(row, options);
    if (choices.length === 0) return { question: text, answer: readAnswer(row) };
    const metadata = { options: JSON.stringify(choices) };
    return { question: withOptions(text, choices), answer: readAnswer(row, choices), metadata };
  };

  const caveats = new Set<string>();
  const leftOut = new Set<number>(); // by place, since a large file is read twice
  const readTask = (row: Row): RowTask | null => {
    const hasQuestion = row.namesOf(question.usual).some((name) => typeof row.value(name) === 'string');
    const conversation = conversationTask(row, hasQuestion, { layout, answer, readAnswer, caveats });
    if (conversation === null) {
      leftOut.add(row.place.row ?? row.place.line);
      return null;
    }
    const task = conversation ?? plainTask(row);
    const metadata: Record<string, string> = {};
    for (const label of labels) {
      const value = labelIn(row, label);
      if (value) metadata[label.role] = firstSpelling(value);
    }
    for (const folder of folders) {
      const own = folder.named === 'none' ? undefined : files?.readOwn(folder.role as Part, row, folder);
      if (own) task.folders = { ...task.folders, [folder.role]: own };
    }
    // Gym knows a row by its position, and a log's id is often that of a whole session.
    const hasId = !conversation || id.named !== undefined;
    return {
      ...task,
      id: hasId && id.named !== 'none' ? labelIn(row, id) : undefined,
      metadata: { ...metadata, ...task.metadata },
    };
  };
  const expected = namesToExpect([question, answer, options, id, ...labels, ...(files ? folders : [])]);
  const omissions = (): string[] =>
    leftOut.size > 0
      ? [`Chat traces left out, as their last reply is missing, empty or a tool call: ${leftOut.size}.`]
      : [];
  return { readTask, caveats: () => [...caveats, ...omissions()], expectedColumns: [...expected, ...TRACE_NAMES] };
}
