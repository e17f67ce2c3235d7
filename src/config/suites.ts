import { z } from 'zod';
import { unknownName } from '../errors.ts';
import type { Environment } from './environment.ts';
import { readConfig } from './files.ts';
import { fields, name } from './schema.ts';

export interface Suite {
  benchmarks: string[];
}

export function readSuites(environment: Environment, benchmarkNames: string[]): Map<string, Suite> {
  const benchmark = name.superRefine((given, context) => {
    if (benchmarkNames.includes(given)) return;
    context.addIssue(`names no benchmark. ${unknownName('benchmark', given, benchmarkNames)}`);
  });
  const error = 'must be a list of benchmark names';
  return readConfig(
    'suites.yaml',
    fields({ benchmarks: z.array(benchmark, { error }).min(1, { error }) }),
    environment,
  );
}
