// Writes a schedule and its scripted nights straight into a real store. The gates are the real ones.
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { settleGate } from '../../src/engine/gate/gate.ts';
import { openStore } from '../../src/store/store.ts';
import { doublings, rightWhen, storeRun } from './stored-run.ts';

const DAY_MS = 86_400_000;
const FIRST_NIGHT = Date.UTC(2026, 2, 1, 2);

/** Of 100 tasks. With `saved`, the run stopped after that many. */
export function storeScore(home: string, runId: string, right: number, saved?: number) {
  const reply = rightWhen((index) => index < right);
  const tasks = doublings(100);
  return storeRun(
    home,
    runId,
    [{ tasks, reply: (task, repeat) => (Number(task.id) < (saved ?? 100) ? reply(task, repeat) : undefined) }],
    { status: saved === undefined ? 'completed' : 'incomplete' },
  );
}

/** Each night is a score, and is called `NAME-1`, `NAME-2` and so on. `baseline` is a stored run. */
export async function storeSchedule(
  home: string,
  name: string,
  baseline: string,
  nights: (number | { right: number; saved: number })[],
) {
  const store = await openStore({ AGENT0_HOME: home });
  const database = new DatabaseSync(join(home, 'store.db'), { timeout: 5000 });
  for (const [index, night] of nights.entries()) {
    const id = `${name}-${index + 1}`;
    await (typeof night === 'number' ? storeScore(home, id, night) : storeScore(home, id, night.right, night.saved));
    database
      .prepare('update runs set schedule = ?, created_at = ? where id = ?')
      .run(name, FIRST_NIGHT + index * DAY_MS, id);
    await store.runs.setLimits(id, { ...(await store.runs.get(id)).limits, baseline });
    if (typeof night === 'number' && id !== baseline) await settleGate(store, await store.runs.get(id));
  }
  const { settings, limits } = await store.runs.get(baseline);
  await store.schedules.add(
    name,
    { cron: '0 2 * * *', timeZone: 'UTC', settings, limits, deadlineMs: DAY_MS },
    baseline,
  );
  database.prepare('update schedules set created_at = 0 where name = ?').run(name);
  database.close();
  await store.close();
}
