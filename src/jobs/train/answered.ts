// Tells learning to finish from learning to be right. `train` and `coevolve` both show this beside a gain.
import type { BenchmarkSettings } from '../../core/types/settings.ts';
import { type Pair, pairedTest, type Tries } from '../../stats/paired.ts';
import { sumOf } from '../../stats/sums.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { type Episode, groupsIn } from './groups.ts';
import type { Endings, GainWhenAnswered } from './result-types.ts';

/** A judge gives a value and names no answer. Work in an environment may need no words. */
function isAnswered({ outcome, text, score }: Episode): boolean {
  if (outcome !== 'answered') return false;
  if (score!.state === 'judged') return text.trim() !== '';
  return score!.extracted !== null && score!.reason !== 'no label';
}

/** Each task's samples that count towards the score. */
function tasksIn(
  store: Store,
  child: Run,
  benchmark: BenchmarkSettings,
): Promise<(Tries & Record<'scored' | 'cutOff', number>)[]> {
  return Array.fromAsync(groupsIn(store, child, { benchmark }), ({ episodes }) => {
    const scored = episodes.filter(({ score }) => typeof score?.value === 'number');
    const answered = scored.filter(isAnswered);
    return {
      scored: scored.length,
      cutOff: scored.filter(({ outcome }) => outcome === 'truncated').length,
      samples: answered.length,
      total: sumOf(answered, ({ score }) => score!.value!),
    };
  });
}

export async function endingsOf(store: Store, child: Run): Promise<Endings> {
  const tasks = (await Array.fromAsync(child.settings.benchmarks, (each) => tasksIn(store, child, each))).flat();
  const scored = sumOf(tasks, (task) => task.scored);
  const cutOff = sumOf(tasks, (task) => task.cutOff);
  const percent = (count: number): number => (100 * count) / Math.max(1, scored);
  return { cutOff: percent(cutOff), noAnswer: percent(scored - cutOff - sumOf(tasks, ({ samples }) => samples)) };
}

/** Over the answered samples of the tasks that both runs answered. Several benchmarks count equally. */
export async function gainWhenAnswered(store: Store, before: Run, after: Run): Promise<GainWhenAnswered> {
  const byBenchmark = await Array.fromAsync(before.settings.benchmarks, async (benchmark) => {
    const later = await tasksIn(store, after, benchmark);
    const pairs = (await tasksIn(store, before, benchmark)).map((first, task): Pair => ({
      first,
      second: later[task]!,
    }));
    return pairs.filter(({ first, second }) => first.samples > 0 && second.samples > 0);
  });
  const strata = byBenchmark.filter((pairs) => pairs.length >= 2);
  if (strata.length === 0) return null;
  const { difference, ci95, pValue } = pairedTest(strata.map((pairs) => ({ weight: 1 / strata.length, pairs })));
  return { tasks: strata.flat().length, difference: 100 * difference, ci95: [100 * ci95[0], 100 * ci95[1]], pValue };
}
