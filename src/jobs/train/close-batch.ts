import type { RunState } from '../../core/types/run.ts';
import { episodeCount } from '../../engine/settings/settings.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { forgetTokens, groupsIn } from './groups.ts';
import { measure } from './measure.ts';
import type { ScoredAttempt } from './method/rewards.ts';
import { childRunIdOf, describeStage, type Stage } from './stages.ts';
import { keyOf, stageResults } from './stored.ts';

/** Fewer episodes than this may all fail by chance. */
const LEAST_EPISODES = 16;

export function isErrored({ score }: ScoredAttempt): boolean {
  return score?.state === 'errored' || score?.state === 'judge-errored';
}

type Tally = Record<'episodes' | 'errored' | 'waiting' | 'lost' | 'ended', number>;

async function tallyOf(store: Store, child: Run): Promise<Tally> {
  const [all, failed] = [
    episodeCount(child.settings),
    await store.results.errored(child.id, child.settings.benchmarks[0]!.name),
  ];
  const tally = { episodes: all, errored: failed, waiting: all - failed, lost: 0, ended: 0 };
  for await (const { episodes } of groupsIn(store, child)) {
    for (const episode of episodes) {
      tally.errored += Number(isErrored(episode));
      tally.waiting -= Number(episode.score !== undefined && episode.score.state !== 'judge-waiting');
      tally.lost += Number(episode.lost);
      tally.ended += Number(episode.outcome === 'answered');
    }
  }
  return tally;
}

function whyUseless({ episodes, lost, ended }: Tally): string | undefined {
  if (lost * 2 > episodes)
    return `${lost} of ${episodes} episodes did not fit the model's context. Start a run with shorter prompts.`;
  if (episodes >= LEAST_EPISODES && ended === 0)
    return 'no reply ended within the token cap. Start a run with a higher --max-tokens, or with --stop.';
  return undefined;
}

/**
 * Returns the state in which the run must stop, or null. `stopped` is why the child run did. The run goes on without a
 * minority of samples that keep failing, as one broken task would otherwise cost all the training before it.
 */
export async function closeBatch(store: Store, stage: Stage, stopped: RunState | null): Promise<RunState | null> {
  if (stopped && stopped.cause !== 'errors') return stopped;
  const { runId, batch, step } = stage;
  const child = await store.runs.get(childRunIdOf(stage));
  const tally = await tallyOf(store, child);
  const lastStop = await store.notes.fact(runId, 'stop');
  if (stopped) {
    const { episodes, errored, waiting } = tally;
    const reason = `${errored} of ${episodes} samples errored in ${describeStage(stage)}. \`agent0 export ${child.id} --only errored\` says why.`;
    if (waiting > 0 || errored * 2 > episodes)
      return { ...stopped, reason: `${reason} If it is the tasks or the scorer, mend them and start a new run.` };
    // Nothing is lost yet by starting a new run with the fault mended.
    if (batch === 'validation' && step === 0 && lastStop?.cause !== 'errors')
      return { ...stopped, reason: `${reason} A resume tries them again, and then goes on without them.` };
  }

  if (batch === 'validation')
    await stageResults(store).save('validation', keyOf(runId, step), await measure(store, stage));
  if (batch !== 'rollouts') {
    // A resume goes on with unfinished held-out episodes, from their ids.
    if (batch === 'validation' || !stopped) await forgetTokens(store, child);
    return null;
  }
  if (stopped) await stageResults(store).save('errored', keyOf(runId, step), tally.errored);
  const why = step === 1 && lastStop?.cause !== 'measures-nothing' && whyUseless(tally);
  if (!why) return null;
  const reason = `Nothing can be learnt from ${describeStage(stage)}: ${why} A resume goes on regardless.`;
  return { status: 'paused', cause: 'measures-nothing', reason };
}
