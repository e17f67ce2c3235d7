import { lastBoxed } from '../../grading/boxes.ts';
import { plainName, type Row } from '../files/row.ts';
import { afterHashes } from '../gsm8k.ts';

export const GOLD_NAMES = (
  'answer gold target label expected reference ground_truth gt ' +
  'final_answer gold_answer correct_answer expected_answer reference_answer answer_key'
).split(' ');

const SPREADSHEET_ERROR = /^#(?:N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!)$/;

/** The gold in a column. A worked solution in GSM8K's or MATH's form gives its final answer. */
export function readGold(row: Row, column: string): string {
  const text = row.text(column);
  if (SPREADSHEET_ERROR.test(text)) row.fail(`"${column}" holds the spreadsheet error ${text}, not an answer`);
  if (row.place.commaMayBeDecimal && /^[-−]?[\d.]+,\d+(?:e[-+]?\d+|\s?%)?$/i.test(text)) {
    row.fail(
      `the comma in "${text}" may be a decimal mark, as this file is separated by semicolons. ` +
        'Write a decimal as 3.5, a thousand as 1200 and a list as 3, 5',
    );
  }
  return afterHashes(text) ?? (plainName(column) === 'solution' ? lastBoxed(text) : null) ?? text;
}
