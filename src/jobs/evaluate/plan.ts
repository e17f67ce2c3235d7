import { BadInput } from '../../core/errors.ts';
import { givesAny } from '../../core/setting.ts';
import { settleGate } from '../../engine/gate/gate.ts';
import { resolveGate } from '../../engine/gate/resolve.ts';
import { GATE } from '../../engine/gate/settings.ts';
import { withTestsOf } from '../../engine/results/mended-tests.ts';
import { retest } from '../../engine/results/retest.ts';
import { settingsInUse } from '../../engine/rollout/target.ts';
import { resolveBatch } from '../../engine/rollout/provider-batch/check.ts';
import { resolveLimits } from '../../engine/runs/limits.ts';
import { chooseAgent } from '../../engine/settings/agent-settings.ts';
import { withApisInUse } from '../../engine/settings/api-settings.ts';
import { resolveAsBegun, resolveLikeBaseline } from '../../engine/settings/as-begun.ts';
import { asDeployed } from '../../engine/settings/deployed-settings.ts';
import { differences, requireSameSettings } from '../../engine/settings/differences.ts';
import type { EvaluateInput } from '../../engine/settings/input.ts';
import { withScorers } from '../../engine/settings/other-scorers.ts';
import { overlay } from '../../engine/settings/overlay.ts';
import { episodeCount } from '../../engine/settings/settings.ts';
import type { Run } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { Plan, PlanContext } from '../job.ts';

/** SQLite's queries block the worker, and summarizing a larger run could outlast its heartbeat timeout. */
const MOST_SAMPLES_IN_SQLITE = 1_000_000;

export function namesTasks({ suite, benchmark, dataset }: EvaluateInput): boolean {
  return (suite ?? benchmark ?? dataset) !== undefined;
}

export async function planEvaluation(given: EvaluateInput, { store, env, stored }: PlanContext): Promise<Plan> {
  const input = asDeployed(given);
  if (!stored) {
    const settings = await resolveLikeBaseline(store, input, env);
    if (!env.AGENT0_DATABASE_URL && episodeCount(settings) > MOST_SAMPLES_IN_SQLITE) {
      throw new BadInput(
        `${episodeCount(settings)} samples are more than the ${MOST_SAMPLES_IN_SQLITE} that a run may have in SQLite. Lower the limit or the repeats, or set AGENT0_DATABASE_URL.`,
      );
    }
    const gate = await resolveGate(store, input, settings, env);
    return {
      settings,
      limits: { ...resolveLimits(input, settings, env), ...gate, ...(await resolveBatch(store, input, settings)) },
      jobData: null,
    };
  }
  if (input.baseline === stored.id) throw new BadInput('A run cannot be its own baseline. Name an earlier run.');
  const named = namesTasks(input) ? await resolveAsBegun(store, stored, input, env) : undefined;
  const wanted = named ?? {
    ...overlay(await withScorers(store, settingsInUse(stored), input), withApisInUse(input, stored)),
    ...(await chooseAgent(store, input, env, stored.settings)),
  };
  const settings = await withTestsOf(store, stored.settings, wanted.benchmarks);
  // A run that used the worker's default endpoint is compared by the URL that it reached.
  const reached = input.baseUrl && stored.preflight?.baseUrl;
  const inUse = settingsInUse({ ...stored, settings });
  requireSameSettings(stored.id, reached ? { ...inUse, endpoint: { baseUrl: reached } } : inUse, wanted);
  const gate = await resolveGate(store, input, settings, env, stored.limits);
  return {
    settings,
    limits: {
      ...resolveLimits(input, settings, env, stored.limits),
      ...gate,
      ...(await resolveBatch(store, input, settings, stored)),
    },
    jobData: null,
  };
}

/** Runs a repaired test on the stored workspaces, and applies a new gate to a run that is already complete. */
export async function amendEvaluation(
  store: Store,
  stored: Run,
  { settings, limits }: Plan,
  input: EvaluateInput,
): Promise<void> {
  const run = differences(stored.settings, settings).length > 0 ? await retest(store, stored, settings) : stored;
  if (run.status === 'completed' && givesAny(GATE, input)) await settleGate(store, { ...run, limits });
}
