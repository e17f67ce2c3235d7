import { type Trend, trendOf } from '../../engine/schedules/trend.ts';
import type { Schedule } from '../../store/schedules.ts';
import { asSeenNow, type Installation } from './installation.ts';

/** As in `status`, a night that has lost its worker is paused. */
export async function currentTrend(installation: Installation, schedule: Schedule, most?: number): Promise<Trend> {
  const { store } = installation;
  const trend = await trendOf(store, schedule, most);
  const nights = await Array.fromAsync(trend.nights, async (night) =>
    night.status === 'running'
      ? { ...night, ...(await asSeenNow(installation, await store.runs.get(night.runId), night)) }
      : night,
  );
  return { ...trend, nights };
}
