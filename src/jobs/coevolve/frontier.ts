import { excerpt } from '../../core/errors.ts';
import type { Store } from '../../store/store.ts';
import { groupsOf, readGroups } from './episodes.ts';
import { meanOrZero } from '../train/method/batch-statistics.ts';
import { selectFrontier } from './method/frontier.ts';
import { readProposal } from './method/proposal.ts';
import { labelReward, type Majority, sumByLevel, voteHistogram, voteOn, type VoteTally } from '../train/method/vote.ts';
import { answerOf } from './miniature/chains.ts';
import { chainIn } from './miniature/grammar.ts';
import type { FrontierTask } from './result-types.ts';
import type { IterationKey } from './stages.ts';
import { type Coevolution, stageResults } from './stored.ts';

const EXAMPLES = 5;

interface VotedTask extends Majority {
  task: number;
  question: string;
  toolCalls: number;
}

export function votedPool(store: Store, { runId, iteration }: IterationKey): Promise<VotedTask[]> {
  return Array.fromAsync(groupsOf(store, { runId, iteration, batch: 'votes' }), ({ task, episodes }) => {
    const tried = episodes.filter(({ lost }) => !lost);
    const toolCalls = meanOrZero(tried, (episode) => episode.toolCalls);
    return { task: task.rank, question: task.question, toolCalls, ...voteOn(episodes) };
  });
}

/** For the report alone: no reward reads a true answer. A level is the number of a task's steps. */
export function checkToyLabels(tasks: Pick<FrontierTask, 'question' | 'label'>[]): VoteTally[] {
  const checked = tasks.flatMap(({ question, label }) => {
    const chain = chainIn(question);
    return chain ? { level: String(chain.length), labels: 1, right: labelReward(label, answerOf(chain)) ?? 0 } : [];
  });
  return sumByLevel(checked);
}

/** Stores the labelled tasks that the executor trains on in this iteration, and returns their number. */
export async function keepFrontier(store: Store, key: IterationKey): Promise<number> {
  const kept = await stageResults(store).find('frontier', key);
  if (kept) return kept.frontierTasks;
  const { method, votes, toyWarmUp } = (await store.runs.get<Coevolution>(key.runId)).jobData.recipe;
  const proposals = (await readGroups(store, { ...key, batch: 'pool' })).flatMap(({ episodes }) => episodes);
  const voted = await votedPool(store, key);
  const frontier = selectFrontier(voted, method.band);
  const tasks = frontier.map(({ task, question, label, p }) => ({ task, question, label, p }));
  const tooEasy = voted.filter(({ p }) => p > method.band.high).length;

  await stageResults(store).save('frontierTasks', key, tasks);
  await stageResults(store).save('frontier', key, {
    proposed: proposals.length,
    wellFormed: proposals.filter(({ text }) => readProposal(text)).length,
    distinct: voted.length,
    tooEasy,
    tooHard: voted.length - tooEasy - frontier.length,
    frontierTasks: frontier.length,
    meanToolCalls: meanOrZero(frontier, ({ toolCalls }) => toolCalls),
    poolToolCalls: meanOrZero(voted, ({ toolCalls }) => toolCalls),
    voteHistogram: voteHistogram(voted, votes),
    ...(toyWarmUp && { votes: checkToyLabels(tasks) }),
    examples: tasks
      .slice(0, EXAMPLES)
      .map((task) => ({ ...task, question: excerpt(task.question, 1000), label: excerpt(task.label, 100) })),
  });
  return frontier.length;
}
