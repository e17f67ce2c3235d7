import { Hono } from 'hono';
import { BadInput } from '../core/errors.ts';
import { viewerPaths } from '../core/viewer-paths.ts';
import { FLIPS_PATH } from '../reports/pages/compare/flip-source.ts';
import { comparisonPage } from '../reports/pages/compare/page.tsx';
import { answerFlips } from '../reports/pages/compare/read-flips.ts';
import { comparedOf } from '../runtime/client/compare.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { temporalLinks } from '../runtime/client/temporal-links.ts';
import { queryOf } from './access.tsx';
import { PageBody, renderFrame } from './frame.tsx';
import { findRun } from './run-routes.tsx';

export function compareRoutes(installation: Installation): Hono {
  const { store } = installation;
  const routes = new Hono();

  routes.get('/compare', async (context) => {
    const query = queryOf(context);
    const isFromList = query.has('pick');
    const ids = query.getAll(isFromList ? 'pick' : 'run');
    if (ids.length === 0) throw new BadInput('Choose at least two runs in the list, and then Compare.');
    const runs = await Array.fromAsync(ids, (id) => findRun(installation, id));
    if (isFromList) {
      const oldestFirst = runs.toSorted((left, right) => left.createdAt - right.createdAt);
      return context.redirect(viewerPaths.compare(oldestFirst.map(({ id }) => id)), 303);
    }
    const page = await comparisonPage(store, await comparedOf(installation, ids), ids, { medium: 'viewer', query });
    const frame = { title: page.title, temporalUrl: temporalLinks(installation)?.runs };
    return context.html(renderFrame(frame, <PageBody page={page} />));
  });

  routes.get(FLIPS_PATH, async (context) => {
    const query = queryOf(context);
    const compared = await comparedOf(installation, query.getAll('run'));
    return context.json(await answerFlips(store, compared, query, context.req.raw.signal));
  });
  return routes;
}
