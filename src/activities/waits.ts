import type { Client } from '@temporalio/client';
import { nextShownWait } from '../engine/runs/wait-news.ts';
import type { Store } from '../store/store.ts';

/** Tells each running run's workflow what the store says that it, or a child run of it, is waiting for. */
export async function announceWaits(store: Store, client: Client): Promise<void> {
  const running = await store.notes.waitsOfRunningRuns();
  for (const { id, wait, shown } of running) {
    const child = running.find((other) => other.parent === id && other.wait !== null);
    const waitingFor = child ? `${child.wait} (${child.id.slice(id.length + 1)})` : wait;
    if (waitingFor === null && !shown?.text) continue;
    const next = nextShownWait(shown, waitingFor, Date.now());
    try {
      if (next.text !== (shown?.text ?? null)) await client.workflow.getHandle(id).signal('waitingFor', next.text);
    } catch {
      continue; // its workflow has yet to start, or has just closed
    }
    await store.notes.setFact(id, 'shown-wait', next);
  }
}
