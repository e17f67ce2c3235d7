import { excerpt } from '../../errors.ts';
import { LETTERS, withOptions } from '../choices.ts';
import type { Row } from '../files/row.ts';
import type { ReadTask } from '../types.ts';
import { type Column, findColumn, folded, ID_NAMES, labelIn, namesToExpect, requireColumn } from './columns.ts';
import { GOLD_NAMES, readGold } from './gold.ts';
import { type AnswerForm, placeOfAnswer, readOptions } from './options.ts';

type Role = 'question' | 'answer' | 'id' | 'options' | 'subject' | 'level' | 'context';

/** What the user said of their file. The rest is found by the usual names. */
export interface Layout {
  columns: Partial<Record<Role, string>>;
  answerForm?: AnswerForm;
  /** A rubric needs no gold. One that is given is a reference for the judge, and is kept as it is. */
  hasRubric?: boolean;
  /** Where these settings are given, for messages. */
  givenBy: 'flags' | 'yaml';
}

export interface TaskReader {
  readTask: ReadTask;
  expectedColumns?: string[];
}

export function ownTaskReader({ columns, answerForm, hasRubric, givenBy }: Layout): TaskReader {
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
  const labels = [column('subject', ['subject', 'category', 'topic']), column('level', ['level', 'difficulty'])];

  // "Algebra" and "algebra" are one group, under the spelling that came first.
  const spellings = new Map<string, string>();
  const firstSpelling = (label: string): string => {
    if (!spellings.has(folded(label))) spellings.set(folded(label), label);
    return spellings.get(folded(label))!;
  };

  const readAnswer = (row: Row, choices: string[]): string => {
    if (hasRubric) {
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

  const readTask: ReadTask = (row) => {
    const asked = row.text(requireColumn(row, question));
    const contextName = context.named === 'none' ? undefined : findColumn(row, context);
    const background = contextName && row.optional(contextName);
    const text = background && background !== asked ? `${background}\n\n${asked}` : asked;
    const choices = readOptions(row, options);
    const metadata: Record<string, string> = {};
    for (const label of labels) {
      const value = labelIn(row, label);
      if (value) metadata[label.role] = firstSpelling(value);
    }
    if (choices.length > 0) metadata.options = JSON.stringify(choices);
    return {
      id: id.named === 'none' ? undefined : labelIn(row, id),
      question: choices.length > 0 ? withOptions(text, choices) : text,
      answer: readAnswer(row, choices),
      metadata,
    };
  };
  return { readTask, expectedColumns: namesToExpect([question, answer, options, id, ...labels]) };
}
