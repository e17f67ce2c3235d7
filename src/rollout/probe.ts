import { setTimeout as sleep } from 'node:timers/promises';
import { directRequest } from '../agents/direct.ts';
import type { Fault, FaultKind, ModelRequest } from '../models/types.ts';
import type { BenchmarkSettings, RunSettings } from '../runs/settings-types.ts';
import type { Adaptations } from '../runs/types.ts';
import type { Caller, Sent } from './caller.ts';
import { Interruption } from './round-end.ts';

const TRIES = 3;
const WORTH_ANOTHER_TRY = new Set<FaultKind>(['server', 'garbled', 'shared-overflow']);

/** The smallest cap that every provider accepts. */
export const PROBE_TOKENS = 16;

/** A request with the run's own parameters, and none of its tasks. */
export function probeRequest(
  settings: RunSettings,
  benchmark: BenchmarkSettings,
  adaptations: Adaptations,
  question = 'Reply with the single word OK.',
): ModelRequest {
  return directRequest(
    settings,
    { ...benchmark, template: '{question}', stop: ['.', '\n\n'] },
    adaptations,
    { question },
    0,
  );
}

/** Sends a probe, through passing faults, and charges the run for it. */
export async function sendProbe(caller: Caller, request: ModelRequest): Promise<Sent> {
  for (let tries = 1; ; tries++) {
    const sent = await caller.send(request);
    if (sent.reply) await caller.keep(() => caller.options.store.ledger.charge(sent.charge));
    if (sent.fault?.kind === 'forbidden') throw caller.keyRefused(sent.fault);
    if (!sent.fault || tries === TRIES || !WORTH_ANOTHER_TRY.has(sent.fault.kind)) return sent;
    await sleep(200 * tries);
  }
}

export function outage(caller: Caller, { message }: Fault): Interruption {
  const { run, client } = caller.options;
  const name = run.settings.endpoint ? client.endpoint.baseUrl : run.settings.model;
  return new Interruption({ kind: 'outage', reason: `${name} to come back (${message})`, progressed: false });
}
