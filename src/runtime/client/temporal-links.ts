import { BadInput } from '../../core/errors.ts';
import { billsHeartbeats } from '../../core/heartbeats.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import { usesOwnCluster } from '../../engine/temporal/target.ts';
import { readState, supervisorIsAlive } from '../supervisor-state.ts';
import type { Installation } from './installation.ts';

const CLOUD_UI = 'https://cloud.temporal.io';

/** Links into Temporal's web UI. A run's leads to its newest execution. */
export interface TemporalLinks {
  runs: string;
  run(id: string): string;
  schedule(name: string): string;
}

/** It may have a path, as behind a proxy. */
function givenUrl({ AGENT0_TEMPORAL_UI_URL: given }: ProcessEnv): string | undefined {
  if (!given) return undefined;
  const url = URL.parse(given);
  if (url && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/+$/, '');
  throw new BadInput('AGENT0_TEMPORAL_UI_URL must be an address, such as http://127.0.0.1:8233.');
}

export function linksAt(uiUrl: string, namespace = 'default'): TemporalLinks {
  const base = `${uiUrl}/namespaces/${encodeURIComponent(namespace)}`;
  return {
    runs: `${base}/workflows`,
    run: (id) => `${base}/workflows/${encodeURIComponent(id)}`,
    schedule: (name) => `${base}/schedules/${encodeURIComponent(name)}`,
  };
}

/** Undefined while the embedded server is down, and for a cluster whose web UI has no known address. */
export function temporalLinks({ env, home }: Pick<Installation, 'env' | 'home'>): TemporalLinks | undefined {
  if (usesOwnCluster(env)) {
    const namespace = env.TEMPORAL_NAMESPACE ?? 'default';
    const uiUrl = givenUrl(env) ?? (billsHeartbeats(namespace) ? CLOUD_UI : undefined);
    return uiUrl ? linksAt(uiUrl, namespace) : undefined;
  }
  const uiUrl = supervisorIsAlive(home) && readState(home)?.uiUrl;
  return uiUrl ? linksAt(givenUrl(env) ?? uiUrl) : undefined;
}
