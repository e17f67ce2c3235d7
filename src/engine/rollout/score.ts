import { setImmediate as yieldToCalls } from 'node:timers/promises';
import { findScorer, versionOf } from '../../benchmarks/common/find-scorer.ts';
import type { Verification } from '../../core/types/environment.ts';
import type { Score } from '../../core/types/score.ts';
import type { BenchmarkSettings, ScorerOptions } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import type { ScorerSandbox } from '../../sandbox/scorer-sandbox.ts';
import { withAssertions } from '../../scorers/assertions.ts';
import { environmentScorer } from '../../scorers/registry.ts';
import { nameOfScorer } from '../../scorers/request.ts';
import { applyScorer, defineScorer, type Episode, type Scorer } from '../../scorers/scorer.ts';
import type { StoredReply, StoredScore } from '../../store/episodes.ts';
import type { TaskRange } from '../../store/repository.ts';
import type { Run } from '../../store/runs.ts';
import { scoreColumns } from '../../store/scores.ts';
import type { Store } from '../../store/store.ts';
import { settingsOf } from '../settings/settings.ts';
import { openScorerSandbox, tasksToScore } from './sandbox-scorers.ts';

const PAGE = 200;

const withoutSandbox = defineScorer('none', () => ({ kind: 'unscored' }));

type Reply = Pick<StoredReply, 'outcome' | 'content' | 'reasoning' | 'verification' | 'functionCalls'>;

/**
 * The engine's one call of a scorer. The benchmark's own score comes first, and then any other.
 * With no sandbox, a scorer that needs one leaves a finished reply unscored.
 */
export async function scoreReply(
  { scorer: id, scorerOptions, otherScorers = [], tolerance, judgesAssertions }: BenchmarkSettings,
  task: Task,
  { outcome, content: output, reasoning, verification: saved, functionCalls }: Reply,
  sandbox?: ScorerSandbox,
): Promise<Map<StoredScore['scorer'], Score>> {
  const verification = saved === null ? undefined : (JSON.parse(saved) as Verification);
  // Under any scorer, a harness that crashed or ran out of budget has a verification that says so.
  const own = verification ? environmentScorer : findScorer(id);
  const calls = functionCalls ? (JSON.parse(functionCalls) as Episode['calls']) : undefined;
  const episode = { task, outcome, output, reasoning, verification, calls };
  const apply = async (scorer: Scorer, options?: ScorerOptions): Promise<Score> => {
    if (scorer.needs !== 'sandbox' || sandbox) return applyScorer(scorer, episode, { ...options, tolerance, sandbox });
    return applyScorer(withoutSandbox, episode);
  };
  const scores = new Map<StoredScore['scorer'], Score>();
  for (const [source, scorer] of [
    ['rule', own],
    ['official', own.official],
    ['standard', own.standard],
  ] as const)
    if (scorer) scores.set(source, await apply(scorer, scorerOptions));
  if (task.assertions) scores.set('rule', withAssertions(scores.get('rule')!, judgesAssertions === true));
  for (const other of otherScorers) {
    const score = await apply(findScorer(other.scorer), other.scorerOptions);
    scores.set(`other:${nameOfScorer(other)}`, score);
  }
  return scores;
}

/** Scores the replies that have no score yet, or an errored one. Returns an error message if any is errored now. */
export async function scoreShard(
  store: Store,
  run: Run,
  range: TaskRange,
  signal?: AbortSignal,
): Promise<string | null> {
  const benchmark = settingsOf(run.settings, range.benchmark);
  const tasks = await tasksToScore(store, benchmark, range.firstTask, range.taskCount);
  const { id: runId, revision } = run;
  const grader = versionOf(benchmark);
  await using sandbox = openScorerSandbox(store, signal);
  await store.episodes.removeErroredScores(runId, revision, range);
  let errored = 0;
  for (let rest = range; ;) {
    const replies = await store.episodes.awaitingScore(runId, revision, rest, PAGE);
    const rows: StoredScore[] = [];
    const scores = await Promise.all(
      replies.map((reply) => scoreReply(benchmark, tasks[reply.task - range.firstTask]!, reply, sandbox)),
    );
    for (const [index, { task, repeat, outcome, completionTokens }] of replies.entries()) {
      if (signal?.aborted && [...scores[index]!.values()].some(({ kind }) => kind === 'errored')) continue;
      for (const [scorer, score] of scores[index]!) {
        rows.push({
          runId,
          benchmark: benchmark.name,
          revision,
          grader,
          task,
          repeat,
          outcome,
          completionTokens,
          scorer,
          ...scoreColumns(score),
        });
        if (scorer === 'rule' && score.kind === 'errored') errored++;
      }
    }
    await store.episodes.saveScores(rows);
    signal?.throwIfAborted();
    if (replies.length < PAGE) break;
    const firstTask = replies.at(-1)!.task; // it may have more repeats
    rest = { ...range, firstTask, taskCount: range.firstTask + range.taskCount - firstTask };
    await yieldToCalls();
  }
  // A scorer's own message may quote a reply, and this one goes into workflow history.
  return errored === 0
    ? null
    : `the scorer failed on ${errored} samples. \`export --only errored\` says why, and \`rescore\` tries again with no model call.`;
}
