import { setMaxListeners } from 'node:events';
import { agentOf } from '../agents/registry.ts';
import { BadInput } from '../core/errors.ts';
import { Interruption, LeaseLost, type RoundEnd } from '../core/round-end.ts';
import type { ModelRole, Shard } from '../core/types/run.ts';
import { answerCalls } from '../engine/rollout/answer-calls.ts';
import { Caller } from '../engine/rollout/caller.ts';
import { checkEpisodes } from '../engine/rollout/check-episodes.ts';
import { discardIfStopped } from '../engine/rollout/early-stop.ts';
import { harnessCalls } from '../engine/rollout/harness-calls.ts';
import { judgeCalls } from '../engine/rollout/judge-calls.ts';
import type { ModelAccess } from '../engine/rollout/model-access.ts';
import { preflight } from '../engine/rollout/preflight.ts';
import { requireBatchRoutes } from '../engine/rollout/provider-batch/check.ts';
import { BatchRound, slowestOf } from '../engine/rollout/provider-batch/round.ts';
import { Round } from '../engine/rollout/round.ts';
import { scriptedCalls } from '../engine/rollout/scripted-calls.ts';
import type { ShardCalls } from '../engine/rollout/shard-calls.ts';
import { rolesOf, type Target, targetOf } from '../engine/rollout/target.ts';
import { tokenCalls } from '../engine/rollout/token-calls.ts';
import { INTERRUPTED } from '../engine/runs/liveness.ts';
import { shutdownAlert } from '../engine/schedules/shutdown-alert.ts';
import { holdsPaidWork, settingsOf } from '../engine/settings/settings.ts';
import type { Presence } from '../engine/workers/presence.ts';
import type { Store } from '../store/store.ts';
import { activity, type Attempt } from './attempt.ts';
import { pauseIfDying } from './deaths.ts';
import { ProgressReporter } from './progress-reporter.ts';
import type { ShardReference } from './runs.ts';
import { raise } from './stops.ts';

const PREFLIGHT = 'preflight';

/** A death costs a provider batch nothing, so this many are let pass before they are counted. */
const FREE_DEATHS_OF_A_BATCH = 5;

function callsFor(caller: Caller, shard: Shard): ShardCalls {
  const { run, target } = caller.options;
  if (target.role === 'judge') return judgeCalls(caller, shard);
  const agent = agentOf(run.settings);
  if (agent.kind === 'hosted') return harnessCalls(caller, shard, agent);
  const { mostTurns, environment } = settingsOf(run.settings, shard.benchmark);
  return (mostTurns ? scriptedCalls : environment ? tokenCalls : answerCalls)(caller, shard, agent);
}

export type ModelActivities = ReturnType<typeof createModelActivities>;

type PreflightInput = { runId: string; role: ModelRole; acceptModelChange: boolean };

interface Holder {
  runId: string;
  role: ModelRole;
  holder: string;
  attempt: Attempt;
  holdsLease: () => Promise<boolean>;
  /** It only ends the run's provider batches. That spends nothing, so it needs no permission and is never dropped. */
  cancels?: boolean;
}

export function createModelActivities(store: Store, models: ModelAccess, presence: Presence) {
  /** Attempts in this process that may still have calls in flight, by shard. */
  const unfinished = new Map<string, Promise<unknown>>();

  /**
   * Gives `work` a Caller that stops with the attempt, and turns an Interruption into the round's end.
   * The evaluated model's comes with the simulated user's, since they speak in turn.
   */
  async function withCaller(
    { runId, role, holder, attempt, holdsLease, cancels }: Holder,
    work: (caller: Caller, reporter: ProgressReporter, user?: Caller) => Promise<RoundEnd>,
  ): Promise<RoundEnd> {
    const run = await store.runs.get(runId);
    if (!cancels && !(await presence.serves(run.askedAt)))
      return { kind: 'pause', cause: 'interrupted', reason: INTERRUPTED };

    const [stop, drop] = [new AbortController(), new AbortController()];
    setMaxListeners(0, stop.signal, drop.signal);
    const { cancellationSignal } = attempt.context;
    cancellationSignal.throwIfAborted();
    cancellationSignal.addEventListener('abort', () => stop.abort(cancellationSignal.reason));
    const assertMayCall = async (): Promise<void> => {
      if (cancels) throw new Interruption({ kind: 'pause', cause: 'requested', reason: 'The run is stopping.' });
      if (!(await holdsLease()) || attempt.presumedDead) throw new LeaseLost();
    };

    const target = targetOf(run, role);
    const reporter = new ProgressReporter({
      store,
      presence,
      runId,
      holder,
      attempt,
      drop: cancels ? new AbortController() : drop,
    });
    let end: RoundEnd | undefined;
    const calling = (called: Target, use: (caller: Caller) => Promise<RoundEnd>): Promise<RoundEnd> =>
      models.use(run, called, stop.signal, reporter.setWait, (access) =>
        use(new Caller({ store, run, target: called, holder, ...access, stop, drop: drop.signal, assertMayCall })),
      );
    const hasUser = role === 'model' && rolesOf(run.settings).includes('user');
    try {
      end = await calling(target, (caller) =>
        hasUser ? calling(targetOf(run, 'user'), (user) => work(caller, reporter, user)) : work(caller, reporter),
      );
    } catch (error) {
      // Broken settings are bad input at first. Once the run or an earlier child run has results, they pause it.
      if (error instanceof BadInput && ((await holdsPaidWork(store, run)) || (run.parent && target.preflight)))
        end = { kind: 'pause', cause: 'settings', reason: error.message };
      else if (error instanceof Interruption) end = error.end;
      else throw error;
    } finally {
      await reporter.close(end);
    }
    return end;
  }

  async function runRound(
    role: ModelRole,
    { runId, shard }: ShardReference,
    attempt: Attempt,
    cancels = false,
  ): Promise<RoundEnd> {
    if (!(await store.shards.takeLease(runId, shard, attempt.number))) throw new LeaseLost();
    const name = `${runId}/${shard}`;
    const predecessor = unfinished.get(name);
    let asking: Promise<boolean> | undefined; // calls that start together share one look at the store
    const holdsLease = (): Promise<boolean> =>
      (asking ??= store.shards.holdsLease(runId, shard, attempt.number).finally(() => (asking = undefined)));
    const ending = (async (): Promise<RoundEnd> => {
      await predecessor?.catch(() => {}); // an earlier attempt's calls are in flight, and would be paid twice
      await store.ledger.writeOff(runId, { holder: shard });
      return withCaller(
        { runId, role, holder: shard, attempt, holdsLease, cancels },
        async (caller, reporter, user) => {
          const stored = await store.shards.get(runId, shard);
          const calls = callsFor(caller, stored);
          const { batch } = caller.options.run.limits;
          if (role === 'model' && batch !== undefined && 'exchange' in calls) {
            const pause =
              attempt.context.info.attempt > FREE_DEATHS_OF_A_BATCH &&
              (await pauseIfDying(store, { runId, holder: shard }, attempt));
            if (pause) return pause;
            reporter.setWait("the provider's Batch API");
            const mode = cancels ? 'cancel' : batch ? 'send' : 'collect';
            const end = await new BatchRound(caller, calls, stored, { mode, lease: attempt.number }).run();
            if (mode !== 'collect' || end.kind !== 'done') return end;
          }
          const round = await Round.begin(caller, calls, stored, user);
          const pause = await pauseIfDying(
            store,
            { runId, holder: shard },
            attempt,
            role === 'judge' ? -round.total : 0,
          );
          if (pause) return pause;
          reporter.watch(() => ({
            saved: round.saved,
            total: round.total,
            inFlight: caller.inFlight + (user?.inFlight ?? 0),
            waitingFor: caller.waitingFor ?? user?.waitingFor ?? null,
          }));
          return round.run(() => role === 'model' && reporter.allStarted());
        },
      );
    })();
    unfinished.set(name, ending);
    return ending.finally(() => unfinished.get(name) === ending && unfinished.delete(name));
  }

  return {
    preflight: activity(async ({ runId, role, acceptModelChange }: PreflightInput, attempt) => {
      await store.ledger.writeOff(runId, { holder: PREFLIGHT });
      const holder = { runId, role, holder: PREFLIGHT, attempt, holdsLease: async () => true };
      return withCaller(holder, async (caller, reporter, user) => {
        const { run, stop, share, governor } = caller.options;
        const pause = await pauseIfDying(store, holder, attempt);
        if (pause) return pause;
        const hasEnvironment = run.settings.benchmarks.some(({ environment }) => environment);
        if (role === 'model' && (hasEnvironment || agentOf(run.settings).kind === 'hosted')) {
          reporter.watch(() => ({ waitingFor: 'the sandbox to try the harness and the tests' }));
          await checkEpisodes(store, run, stop.signal);
        }
        reporter.watch(() => ({ waitingFor: governor.waitingFor ?? `the ${role}'s reply to a test request` }));
        if (role === 'model' && run.limits.batch) await requireBatchRoutes(caller);
        if (!caller.options.target.training) await preflight(caller, acceptModelChange);
        if (user) {
          reporter.watch(() => ({
            waitingFor: user.options.governor.waitingFor ?? "the user's reply to a test request",
          }));
          await preflight(user, acceptModelChange);
          user.options.share.health.trust();
        }
        if (role === 'model') await discardIfStopped(store, run);
        const alert = run.schedule && (await shutdownAlert(store, runId, role));
        if (alert) await raise(attempt.context.client, alert, 'REJECT_DUPLICATE'); // each pass has a preflight
        share.health.trust();
        return { kind: 'done' };
      });
    }),
    callModel: activity((shard: ShardReference, attempt) => runRound('model', shard, attempt)),
    callJudge: activity((shard: ShardReference, attempt) => runRound('judge', shard, attempt)),
    cancelBatches: activity(async (runId: string, attempt) => {
      const shards = await store.providerBatches.shards(runId);
      return slowestOf(await Promise.all(shards.map((shard) => runRound('model', { runId, shard }, attempt, true))));
    }),
  };
}
