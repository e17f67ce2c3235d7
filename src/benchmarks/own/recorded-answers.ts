import type { Verdict } from '../../grading/grade.ts';
import { readRows } from '../files/read-rows.ts';
import { standardVerdict } from '../rules.ts';
import { type Column, findColumn, ID_NAMES, labelIn, namesToExpect, requireColumn } from './columns.ts';
import { GOLD_NAMES, readGold } from './gold.ts';

export interface GradeColumns {
  idColumn?: string;
  goldColumn?: string;
  responseColumn?: string;
}

export type GradedRow = { id: string } & Verdict;

const RESPONSE_NAMES = 'response reply prediction completion generation output model_output model_response'.split(' ');

/** Grades each row of a file of golds and responses with the maths grader. A row with no id is known by its position. */
export async function* gradeFile(file: string, named: GradeColumns): AsyncGenerator<GradedRow> {
  const id: Column = { role: 'id', usual: ID_NAMES, named: named.idColumn, setting: '--id-column' };
  // Beside a "gold", an "answer" is as likely to be the model's.
  const gold: Column = {
    role: 'gold',
    usual: GOLD_NAMES.filter((name) => name !== 'answer'),
    lastResort: ['answer'],
    named: named.goldColumn,
    setting: '--gold-column',
  };
  const response: Column = {
    role: 'response',
    usual: RESPONSE_NAMES,
    named: named.responseColumn,
    setting: '--response-column',
  };
  let position = 0;
  for await (const row of readRows(file, namesToExpect([id, gold, response]))) {
    const answer = readGold(row, requireColumn(row, gold));
    // Some writers leave out an empty field. Only a first row without it means that the column has another name.
    const responseName = position === 0 ? requireColumn(row, response) : findColumn(row, response);
    const content = (responseName && row.optional(responseName)) ?? '';
    const verdict = standardVerdict({ rule: 'math' }, { answer, metadata: {} }, { outcome: 'answered', content });
    yield { id: labelIn(row, id) ?? String(position), ...verdict };
    position++;
  }
}
