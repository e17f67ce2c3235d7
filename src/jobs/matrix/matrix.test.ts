import { describe, expect, it } from 'vitest';
import { measureOf } from '../../engine/compare/ranking.ts';
import { cellInputs, placeModel, shapeOf } from './cell-inputs.ts';
import { parseMatrixInput, withoutSingleLists } from './input.ts';
import { stateOfMatrix } from './state.ts';

function cellsOf(given: object) {
  const input = parseMatrixInput(given);
  return cellInputs(input, shapeOf(input), ['together']);
}

describe("a matrix's input", () => {
  it('makes a cell of each combination, and gives an agent only the settings that it takes', () => {
    expect(cellsOf({ model: ['a', 'b'], agent: ['direct', 'python'], maxToolCalls: 2, limit: 5, runId: 'x' })).toEqual([
      { model: 'a', agent: 'direct', limit: 5 },
      { model: 'a', agent: 'python', limit: 5, maxToolCalls: 2 },
      { model: 'b', agent: 'direct', limit: 5 },
      { model: 'b', agent: 'python', limit: 5, maxToolCalls: 2 },
    ]);
  });

  it('gives no model to an agent behind a URL', () => {
    const url = 'http://127.0.0.1:1/ask';
    expect(cellsOf({ model: 'a', agent: ['direct', url], temperature: 0, agentAnswer: 'text' })).toEqual([
      { model: 'a', agent: 'direct', temperature: 0 },
      { agent: url, agentAnswer: 'text' },
    ]);
  });

  it('passes on a setting that no agent takes, for the cell to refuse', () => {
    expect(cellsOf({ agent: ['direct', 'seed'], maxToolCalls: 2 })[0]).toEqual({ agent: 'direct', maxToolCalls: 2 });
  });

  it("asks at the matrix's endpoint only the models that name no place", () => {
    expect(cellsOf({ model: ['a', 'b@together', 'local:c'], baseUrl: 'http://127.0.0.1:1/v1' })).toEqual([
      { model: 'a', baseUrl: 'http://127.0.0.1:1/v1' },
      { model: 'b', endpoint: 'together' },
      { model: 'local:c' },
    ]);
  });

  it.each([
    ['a@http://127.0.0.1:1/v1/', { model: 'a', baseUrl: 'http://127.0.0.1:1/v1' }],
    ['a@default', { model: 'a', endpoint: 'default' }],
    ['a@q4@together', { model: 'a@q4', endpoint: 'together' }],
    ['claude@20250101', { model: 'claude@20250101' }],
    ['@cf/meta/llama', { model: '@cf/meta/llama' }],
  ])('reads the model %s', (given, placed) => expect(placeModel(given, ['together'])).toEqual(placed));

  it("refuses a password in a model's URL, and does not repeat it", () => {
    expect(() => placeModel('a@http://me:secret@127.0.0.1:1/v1', [])).toThrow(
      /^The URL after "a@" must hold no user(?!.*secret)/,
    );
  });

  it.each([
    [{ model: [] }, '"model" is an empty list'],
    [{ model: ['a', 'a'] }, '"model" has one value twice'],
    [{ model: ['a', 3] }, '"model" must be text'],
    [{ model: ['a', ['b']] }, '"model" must be text'],
    [{ model: ['a', 'b'], models: 1 }, 'Unknown key "models"'],
    [{ model: ['a', 'b'], batch: true }, 'cannot use "batch"'],
    [{ model: ['a', 'b'], baseline: 'old' }, 'cannot take "baseline"'],
    [{ model: Array.from({ length: 33 }, (_, index) => `m${index}`), agent: ['direct', 'python'] }, 'this one has 66'],
  ])('refuses %j', (given, message) => expect(() => parseMatrixInput(given)).toThrow(message));

  it('takes a flag that is given once as one value', () => {
    expect(withoutSingleLists({ model: ['a'], agent: ['b', 'c'], stop: ['d'] })).toEqual({
      model: 'a',
      agent: ['b', 'c'],
      stop: ['d'],
    });
  });
});

describe("a matrix's state", () => {
  const CELLS = {
    done: { status: 'completed', pauseCause: null },
    failed: { status: 'failed', pauseCause: null },
    budget: { status: 'paused', pauseCause: 'budget' },
    outage: { status: 'incomplete', pauseCause: 'outage' },
    terminated: { status: 'incomplete', pauseCause: 'outside' },
    useless: { status: 'paused', pauseCause: 'measures-nothing' },
  } as const;

  it.each([
    [['done', 'done'], 'completed', undefined],
    [['done', 'failed'], 'incomplete', undefined],
    [['failed', 'budget'], 'paused', 'budget'],
    [['done', 'failed', 'outage'], 'incomplete', 'outage'],
    // An outage's automatic resume would restart the other cell unasked.
    [['outage', 'useless'], 'incomplete', undefined],
    [['outage', 'terminated'], 'incomplete', 'outside'],
  ] as const)('of %j is %s', (kinds, status, cause) => {
    const state = stateOfMatrix(kinds.map((kind, index) => ({ id: `m/cell-${index}`, reason: kind, ...CELLS[kind] })));
    expect([state.status, state.cause]).toEqual([status, cause]);
  });
});

it("ranks a suite by its last average that covers the runs' common benchmarks", () => {
  const averages = { maths: ['a', 'b'], overall: ['maths', 'c'] };
  expect(measureOf(averages, ['a', 'b', 'c'])).toEqual({ name: 'overall', weights: [0.25, 0.25, 0.5] });
  expect(measureOf(averages, ['a', 'c'])).toEqual({ name: 'average', weights: [0.5, 0.5] });
  expect(measureOf(averages, ['c'])).toEqual({ name: 'c', weights: [1] });
});
