import { isAgentUrl } from '../../core/deployed-agent.ts';
import { MATRIX } from '../../core/jobs.ts';
import type { MatrixSummary } from '../../core/types/ranking.ts';
import { settingsForHistory } from '../../engine/settings/for-history.ts';
import { evaluate } from '../evaluate/job.ts';
import type { Job } from '../job.ts';
import { AXES, type ParsedMatrix, parseMatrixInput } from './input.ts';
import { amendMatrix, cellsOf, createCells, type Matrix, planMatrix } from './plan.ts';
import { matrixForHistory, summarizeMatrix } from './summary.ts';
import { views } from './views.ts';

/** It has no command of its own: `eval` starts it when a model, a prompt or an agent is given several times. */
export const matrix: Job<ParsedMatrix, Matrix, MatrixSummary> = {
  name: MATRIX,
  noun: 'a matrix',
  command: evaluate.command,
  settings: { ...evaluate.settings, ...AXES },
  parseInput: parseMatrixInput,
  subject: (input) => evaluate.subject(input),
  modelChoice: (input) => (input.axes?.model || input.axes?.agent?.every(isAgentUrl) ? undefined : input),
  plan: planMatrix,
  afterCreate: createCells,
  amend: amendMatrix,
  otherEndpoints: ({ jobData }) => jobData.cells.flatMap(({ settings }) => settings.endpoint ?? []),
  cells: cellsOf,
  summarize: summarizeMatrix,
  forHistory: matrixForHistory,
  settingsForHistory({ jobData: { cells, shape } }) {
    const all = cells.map(({ settings, limits }) => settingsForHistory(settings, limits));
    const valuesOf = (key: string): unknown[] => [...new Set(all.flatMap((cell) => cell[key] ?? []))];
    const axes = ['model', 'endpoint', 'agent'].map((key) => [key, valuesOf(key)]);
    return { ...Object.fromEntries(axes), prompts: shape.prompt, cells: cells.length, minScore: all[0]?.minScore };
  },
  views,
};
