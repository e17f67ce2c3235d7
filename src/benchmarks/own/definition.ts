import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../config/environment.ts';
import { configFolders, readYaml } from '../../config/files.ts';
import { answerForm, fields, longText, name, numberBetween, wholeNumber } from '../../config/schema.ts';
import { BOXED_INSTRUCTION, type Method } from '../types.ts';
import type { Layout } from './layout.ts';

export const YAML_FILE = /\.ya?ml$/i;

/** A user's tasks: `--dataset`, or a benchmark defined in YAML. */
export interface OwnBenchmark extends Method {
  /** Unset for `--dataset`, which is named after its file. */
  name?: string;
  /** A path, or the hash of a data set in the store. */
  data: string;
  layout: Layout;
}

export const DEFAULT_PROMPTS = {
  math: {
    instruction: BOXED_INSTRUCTION,
    choiceInstruction: 'Work through this step by step, and end with the letter of the right option in \\boxed{}.',
  },
  exact: { instruction: 'End your reply with a line that holds "Answer:" and then only your answer.' },
  rubric: { template: '{question}' },
} satisfies Record<string, Method['prompt']>;

function schemaIn(folder: string): z.ZodType<Omit<OwnBenchmark, 'name'>> {
  return fields({
    data: z
      .string({ error: 'must be the path of a JSONL, JSON, CSV or TSV file' })
      .transform((path) => resolve(folder, path))
      .refine(existsSync, { error: ({ input }) => `is relative to this file, and ${String(input)} does not exist` }),
    columns: fields({
      question: name,
      answer: name,
      id: name,
      options: name,
      subject: name,
      level: name,
      context: name,
    })
      .partial()
      .nullish(),
    answerForm: answerForm.optional(),
    prompt: longText.includes('{question}', { error: 'must hold {question}, where the task goes' }).optional(),
    rule: z
      .enum(['math', 'exact', 'rubric'], { error: 'must be math, exact or rubric (rows with options need none)' })
      .optional(),
    rubric: longText.trim().min(1, { error: 'must not be empty' }).optional(),
    tolerance: fields({ relative: numberBetween(0, 1), absolute: numberBetween(0, 1e9) })
      .partial()
      .optional(),
    repeats: wholeNumber(1, 1000).optional(),
    temperature: numberBetween(0, 2).optional(),
    maxTokens: wholeNumber(1, 1e7).optional(),
  })
    .superRefine(({ rule = 'math', rubric, tolerance }, issues) => {
      const refuse = (key: string, message: string): void => issues.addIssue({ code: 'custom', path: [key], message });
      if (rule === 'rubric' && !rubric) refuse('rule', 'is "rubric", so the file needs a "rubric" text');
      if (rule !== 'rubric' && rubric) refuse('rubric', 'needs "rule: rubric"');
      if (rule !== 'math' && tolerance) refuse('tolerance', 'needs "rule: math"');
    })
    .transform(({ columns, answerForm: form, prompt, rule = 'math', ...rest }) => ({
      ...rest,
      rule,
      prompt: prompt === undefined ? DEFAULT_PROMPTS[rule] : { template: prompt.trim() },
      layout: { columns: columns ?? {}, answerForm: form, hasRubric: rule === 'rubric', givenBy: 'yaml' },
    }));
}

export function readOwnBenchmark(file: string): OwnBenchmark {
  return { name: nameAfterFile(file), ...readYaml(file, schemaIn(dirname(file))) };
}

/** A benchmark's name goes into workflow ids and file names. */
export function nameAfterFile(file: string): string {
  return parse(file)
    .name.replace(/[^\p{L}\p{N}._-]+/gu, '-')
    .slice(0, 80);
}

/** The files in configs/benchmarks, by name. Of two with one name, the later folder's wins. */
export function ownBenchmarkFiles(environment: Environment): Map<string, string> {
  const files = configFolders(environment)
    .map((folder) => join(folder, 'benchmarks'))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)))
    .filter((file) => YAML_FILE.test(file) && !parse(file).name.startsWith('.'));
  return new Map(files.map((file) => [nameAfterFile(file), file]));
}
