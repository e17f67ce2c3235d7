import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { BadInput } from '../errors.ts';
import { type Environment, homeOf, PACKAGE_ROOT, readText } from './environment.ts';
import { firstProblem } from './schema.ts';

/** Reads a config file of named entries: the bundled one, then the working folder's, then the home's. Later entries win. */
export function readConfig<Entry>(
  fileName: string,
  entry: z.ZodType<Entry>,
  environment: Environment,
): Map<string, Entry> {
  const schema = z.record(z.string(), entry, { error: 'must be a mapping from names to entries' });
  const folders = new Set([PACKAGE_ROOT, resolve('.'), homeOf(environment)]);
  const files = [...folders].map((folder) => join(folder, 'configs', fileName)).filter((file) => existsSync(file));
  return new Map(files.flatMap((file) => Object.entries(readYaml(file, schema))));
}

function readYaml<Value>(file: string, schema: z.ZodType<Value>): Value {
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(file), { lineCounter, prettyErrors: false });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [syntaxError] = document.errors;
  if (syntaxError) throw new BadInput(`${at(syntaxError.pos[0])}: ${syntaxError.message}.`);

  const parsed = schema.safeParse(document.toJS() ?? {});
  if (parsed.success) return parsed.data;
  const { path, describe } = firstProblem(parsed.error);
  const deepestNode = path.map((_, index) => document.getIn(path.slice(0, index + 1), true)).findLast(isNode);
  throw new BadInput(`${at(deepestNode?.range?.[0] ?? 0)}: ${describe(path.join('.') || 'The file')}`);
}
