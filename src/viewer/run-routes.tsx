import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { BadInput } from '../core/errors.ts';
import { idIn, viewerPaths } from '../core/viewer-paths.ts';
import { jobOf } from '../jobs/list.ts';
import { answerList, answerSample } from '../reports/pages/samples/answers.ts';
import { asSeenNow, type Installation, requireRun } from '../runtime/client/installation.ts';
import { temporalLinks } from '../runtime/client/temporal-links.ts';
import type { Run } from '../store/runs.ts';
import { queryOf } from './access.tsx';
import { ACTION_NAMES, Actions } from './actions.ts';
import { Live, PageBody, renderFrame } from './frame.tsx';
import { listQueryOf, listRuns } from './run-listing.ts';
import { Progress } from './run-progress.ts';
import { Summaries } from './summaries.ts';

const LARGEST_FORM_BYTES = 4096;

const MAY_BE_ELSEWHERE =
  'It may have been deleted, or be in another store. `agent0 view` shows the store of the folder that it is started in.';

export async function findRun(installation: Installation, runId: string): Promise<Run> {
  try {
    return await requireRun(installation, runId);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    throw new HTTPException(404, { message: `${error.message}\n${MAY_BE_ELSEWHERE}` });
  }
}

/** The list of runs, and each run's page and actions. */
export function runRoutes(installation: Installation, startsWorkers: boolean): Hono {
  const { store } = installation;
  const summaries = new Summaries(store);
  const actions = new Actions(installation, startsWorkers);
  const progress = new Progress(installation, summaries, actions);
  const runOf = ({ req }: Context): Promise<Run> => findRun(installation, idIn(req.param('id')!));
  const routes = new Hono();

  routes.get('/', async (context) => {
    const query = listQueryOf(queryOf(context));
    if (query.parent) await findRun(installation, query.parent);
    const state = { ...query, pick: queryOf(context).getAll('pick') };
    const list = <Live name="runs" props={{ state, listing: await listRuns(installation, summaries, query) }} />;
    return context.html(
      renderFrame({ title: 'Runs', tab: 'Runs', temporalUrl: temporalLinks(installation)?.runs }, list),
    );
  });
  routes.get('/api/runs', async (context) =>
    context.json(await listRuns(installation, summaries, listQueryOf(queryOf(context)))),
  );

  routes.get('/runs/:id', async (context) => {
    const run = await runOf(context);
    const summary = await asSeenNow(installation, run, (await summaries.fresh(run)).summary);
    const panel = <Live name="run" props={{ run: await progress.of(run) }} />;
    const viewed = { ...installation, run, summary: { ...summary, reason: null } }; // the panel has the reason
    const page = await jobOf(run).views.page(viewed, { medium: 'viewer', query: queryOf(context) });
    const frame = { title: run.id, tab: 'Runs', temporalUrl: temporalLinks(installation)?.runs } as const;
    return context.html(renderFrame(frame, <PageBody page={page}>{panel}</PageBody>));
  });
  routes.get('/runs/:id/progress', async (context) => context.json(await progress.of(await runOf(context))));
  routes.get('/runs/:id/samples', async (context) =>
    context.json(await answerList(store, await runOf(context), queryOf(context), context.req.raw.signal)),
  );
  routes.get('/runs/:id/sample', async (context) => {
    const sample = await answerSample(store, await runOf(context), queryOf(context));
    return sample ? context.json(sample) : context.json({ error: 'The run has no such sample.' }, 404);
  });

  for (const name of ACTION_NAMES) {
    routes.post(`/runs/:id/${name}`, bodyLimit({ maxSize: LARGEST_FORM_BYTES }), async (context) => {
      const run = await runOf(context);
      await actions.begin(run, name, Object.fromEntries(new URLSearchParams(await context.req.text())));
      const wantsJson = context.req.header('accept') === 'application/json';
      return wantsJson ? context.json({ begun: name }, 202) : context.redirect(viewerPaths.run(run.id), 303);
    });
  }
  return routes;
}
