import { sumOf } from './sums.ts';

const Z_95 = 1.959963984540054;

/** A group of tasks that each had `correct` right answers in `samples` tries. */
export interface Cluster {
  samples: number;
  correct: number;
  tasks: number;
}

export interface Estimate {
  mean: number;
  ci95: [number, number];
}

export function wilson(mean: number, count: number): [number, number] {
  const weight = Z_95 ** 2 / count;
  const centre = (mean + weight / 2) / (1 + weight);
  const half = (Z_95 * Math.sqrt((mean * (1 - mean)) / count + weight / (4 * count))) / (1 + weight);
  return [mean === 0 ? 0 : centre - half, mean === 1 ? 1 : centre + half];
}

/**
 * Accuracy with a 95% Wilson interval. A task's repeats are not independent, so the interval uses the number of
 * independent samples that would give the variance seen between tasks. With one sample a task, that is their count.
 */
export function estimateAccuracy(clusters: readonly Cluster[]): Estimate | null {
  const total = (value: (cluster: Cluster) => number): number =>
    sumOf(clusters, (cluster) => cluster.tasks * value(cluster));
  const tasks = total(() => 1);
  const samples = total((cluster) => cluster.samples);
  if (samples === 0) return null;
  const mean = total((cluster) => cluster.correct) / samples;
  const variance = total((cluster) => (cluster.correct - mean * cluster.samples) ** 2) / samples ** 2;
  const effective =
    mean === 0 || mean === 1 || tasks === 1 ? tasks : (mean * (1 - mean) * (tasks - 1)) / (variance * tasks);
  return { mean, ci95: wilson(mean, Math.min(samples, Math.max(tasks, effective))) };
}

/**
 * The mean of independent estimates. Their distances to their limits add in quadrature (the method of variance
 * estimates recovery), which keeps the skew of an interval near 0 or 1.
 */
export function averageOf(estimates: readonly Estimate[], weights = estimates.map(() => 1)): Estimate {
  const weighted = estimates.map((estimate, index) => ({ ...estimate, weight: weights[index]! }));
  const total = sumOf(weighted, ({ weight }) => weight);
  const mean = sumOf(weighted, (each) => each.weight * each.mean) / total;
  const reach = (side: 0 | 1): number =>
    Math.sqrt(sumOf(weighted, (each) => (each.weight * (each.ci95[side] - each.mean)) ** 2)) / total;
  return { mean, ci95: [mean - reach(0), mean + reach(1)] };
}
