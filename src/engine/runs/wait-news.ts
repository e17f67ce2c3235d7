// Decides when a run's workflow hears what the run is waiting for. Each signal adds to its history.
import type { ShownWait } from '../../core/types/run.ts';

/** A rate limit comes and goes many times a minute, so a wait stays on show for this long after it was last seen. */
const LINGERS_MS = 8000;

/** For this long, a wait that returns or whose figures change is no news. */
const FAMILIAR_MS = 30_000;

const NOTHING_SHOWN: ShownWait = { text: null, since: 0, lastSeen: {} };

const kindOf = (wait: string): string => wait.replace(/\d+/g, '#');

/** What to show, given the wait that the store has now. */
export function nextShownWait(shown: ShownWait = NOTHING_SHOWN, wait: string | null, now: number): ShownWait {
  const familiar = Object.fromEntries(Object.entries(shown.lastSeen).filter(([, at]) => now - at < FAMILIAR_MS));
  const lastSeen = wait === null ? familiar : { ...familiar, [kindOf(wait)]: now };
  const isOver = shown.text === null || now - (lastSeen[kindOf(shown.text)] ?? 0) >= LINGERS_MS;
  const isNews = wait !== null && (!(kindOf(wait) in familiar) || now - shown.since >= FAMILIAR_MS);
  return wait !== shown.text && (isOver || isNews) ? { text: wait, since: now, lastSeen } : { ...shown, lastSeen };
}
