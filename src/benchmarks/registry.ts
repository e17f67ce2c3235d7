import { BadInput, unknownName } from '../errors.ts';
import { gsm8k } from './gsm8k.ts';
import { math } from './math.ts';
import { math500 } from './math500.ts';
import type { Benchmark } from './types.ts';

export const BENCHMARKS: readonly Benchmark[] = [gsm8k, math, math500];
export const BENCHMARK_NAMES = BENCHMARKS.map(({ name }) => name);

/** Papers write "GSM8K" and "MATH-500", so case and punctuation do not count. */
export function findBenchmark(name: string): Benchmark {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const found = BENCHMARKS.find((benchmark) => plain(benchmark.name) === plain(name));
  if (!found) throw new BadInput(unknownName('benchmark', name, BENCHMARK_NAMES));
  return found;
}
