// The tasks on which compared runs differ, without their replies.
import { changeOf, shareOf } from '../../stats/paired.ts';
import { percent } from '../results/scores.ts';
import type { CommonBenchmark } from './common-tasks.ts';
import type { ScoredTask } from './pairing.ts';

export type FlipBenchmark = Omit<CommonBenchmark, 'tasks'>;

/** One run's result on a task. Its id and rank there may differ from those in another run. */
export interface Attempt {
  id: string;
  rank: number;
  /** In percent, over its repeats. */
  score: number;
}

export interface Flip {
  benchmark: FlipBenchmark;
  /** In the order of the benchmark's sides. */
  attempts: Attempt[];
}

/** It is far smaller than the scores that it is made from, so a server can keep it. */
export function flipsIn(benchmarks: CommonBenchmark[]): Flip[] {
  return benchmarks.flatMap(({ tasks, ...benchmark }) =>
    tasks[0]!.flatMap((first, place) => {
      const all = tasks.map((ofRun) => ofRun[place]!);
      // The paired test takes a difference that is only rounding for none, and so must this.
      const scoreOf = (task: ScoredTask): number =>
        percent(shareOf(all.find((other) => percent(changeOf({ first: other, second: task })) === 0)!));
      if (all.every((second) => percent(changeOf({ first, second })) === 0)) return [];
      return {
        benchmark,
        attempts: all.map((task) => ({ id: task.id, rank: task.rank!, score: scoreOf(task) })),
      };
    }),
  );
}
