import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { messageOf, unknownName } from '../core/errors.ts';
import { idIn } from '../core/viewer-paths.ts';
import { schedulesPage } from '../reports/pages/schedules/list-page.tsx';
import { trendPage } from '../reports/pages/schedules/trend-page.tsx';
import type { Installation } from '../runtime/client/installation.ts';
import { describeSchedules, listSchedules } from '../runtime/client/schedules.ts';
import { temporalLinks } from '../runtime/client/temporal-links.ts';
import { currentTrend } from '../runtime/client/trend.ts';
import { PageBody, renderFrame } from './frame.tsx';

const RUNS_SHOWN = 90;

export function scheduleRoutes(installation: Installation): Hono {
  const { store } = installation;
  const routes = new Hono();

  routes.get('/schedules', async (context) => {
    const page = await listSchedules(installation).then(schedulesPage, async (error: unknown) =>
      schedulesPage(await describeSchedules(installation), messageOf(error)),
    );
    const temporalUrl = temporalLinks(installation)?.runs;
    return context.html(renderFrame({ title: page.title, tab: 'Schedules', temporalUrl }, <PageBody page={page} />));
  });

  routes.get('/schedules/:name', async (context) => {
    const name = idIn(context.req.param('name'));
    const schedule = await store.schedules.find(name);
    if (!schedule) {
      const known = (await store.schedules.list()).map((each) => each.name);
      const message = `${unknownName('schedule', name, known)} A deleted schedule's runs stay in the list of runs.`;
      throw new HTTPException(404, { message });
    }
    const trend = await currentTrend(installation, schedule, context.req.query('all') ? Infinity : RUNS_SHOWN);
    const page = trendPage(schedule, trend);
    const temporalUrl = temporalLinks(installation)?.schedule(name);
    return context.html(renderFrame({ title: page.title, tab: 'Schedules', temporalUrl }, <PageBody page={page} />));
  });
  return routes;
}
