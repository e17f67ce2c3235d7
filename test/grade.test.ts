import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { freshInstallation } from './support/installation.ts';

const VERDICTS = [
  { id: 'a', extracted: '$8,400', correct: true },
  { id: 'b', extracted: null, correct: false, reason: expect.stringContaining('empty') },
  { id: 'c', extracted: '0.3', correct: false },
];
const CSV = 'Results\n\nID;Truth;GPT\na;8400;She pays $8,400.\nb;1;\nc;\\frac13;\\boxed{0.3}\n';

it('grades a file with no server and no home', async () => {
  const agent0 = freshInstallation();
  const file = agent0.writeJsonl('answers.jsonl', [
    { id: 'a', gold: 8400, response: 'She pays $8,400.' },
    { id: 'b', gold: '1', response: null },
    { id: 'c', gold: '\\frac13', response: '\\boxed{0.3}' },
  ]);
  expect(await agent0.run('grade', file, '--json')).toMatchObject({ code: 0, json: VERDICTS });
  expect((await agent0.run('grade', file)).stdout).toMatch(/^right +a +\$8,400[^]*1 of 3 right \(33\.33%\)/);
  expect(existsSync(agent0.home)).toBe(false);
});

it('reads standard input, with columns named by flag', async () => {
  const { child, done } = freshInstallation().start(
    'grade - --gold-column truth --response-column gpt --json'.split(' '),
  );
  child.stdin.end(CSV);
  expect((await done).json).toMatchObject(VERDICTS);
});

it.each([
  ['id,gold,response\n1,2,2\n2,,3\n', /a\.csv:3: "gold" is missing/],
  ['id,gold,said\n1,2,2\n', /a\.csv:2: the response is missing.*--response-column/],
  ['id,gold,response\n1,2,2\nTotal,2,\n', /a\.csv:3: .*units or a total/],
])('prints one error and no verdicts for %j', async (content, message) => {
  const agent0 = freshInstallation();
  const result = await agent0.run('grade', agent0.write('a.csv', content), '--json');
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});
