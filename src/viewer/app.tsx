import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { BadInput, messageOf } from '../core/errors.ts';
import { log } from '../core/logs.ts';
import { viewerPaths } from '../core/viewer-paths.ts';
import { type Installation, openInstallation } from '../runtime/client/installation.ts';
import { ownerOnly, strictHeaders } from './access.tsx';
import { ASSETS } from './assets.ts';
import { compareRoutes } from './compare-routes.tsx';
import { renderFrame } from './frame.tsx';
import { Message } from './live/message.tsx';
import { Advice } from './live/status.tsx';
import { runRoutes } from './run-routes.tsx';
import { scheduleRoutes } from './schedule-routes.tsx';

const TITLES = { 400: 'This cannot be done', 404: 'Not found', 413: 'Too large', 500: 'Something went wrong' };

function showProblem(context: Context, status: ContentfulStatusCode, text: string): Response {
  if (context.req.header('accept') === 'application/json') return context.json({ error: text }, status);
  const title = TITLES[status as keyof typeof TITLES];
  const message = (
    <Message title={title}>
      <p class="passage">
        <Advice text={text} />
      </p>
      <p>
        <a href={viewerPaths.runs()}>See all runs</a>
      </p>
    </Message>
  );
  return context.html(renderFrame({ title }, message), status);
}

export function createApp(installation: Installation, startsWorkers: boolean): Hono {
  const app = new Hono().use(strictHeaders, ownerOnly(installation));
  for (const { path, type, text } of Object.values(ASSETS)) {
    const headers = { 'content-type': type, 'cache-control': 'private, max-age=31536000, immutable' };
    app.get(path, (context) => context.body(text, 200, headers));
  }
  app.route('/', runRoutes(installation, startsWorkers));
  app.route('/', compareRoutes(installation));
  app.route('/', scheduleRoutes(installation));
  app.notFound((context) => showProblem(context, 404, 'The viewer has no page at this address.'));
  return app.onError((error, context) => {
    if (error instanceof HTTPException) return showProblem(context, error.status, error.message);
    if (error instanceof BadInput) return showProblem(context, 400, error.message);
    // A search ends with an error when its reader has typed on.
    if (!context.req.raw.signal.aborted) log('error', 'A page failed', { path: context.req.path, error }); // the query may hold the secret
    const advice = 'Nothing that was saved is lost. Reload the page, and run `agent0 doctor` if it fails again.';
    return showProblem(context, 500, `${messageOf(error)}\n${advice}`);
  });
}

/** A service may lack the keys, so only a viewer in somebody's terminal starts a worker as a command would. */
export async function openApp(isLasting: boolean): Promise<RequestListener> {
  const installation = await openInstallation();
  installation.store.cache.enable();
  await import('../reports/pages/evaluation/evaluation-page.tsx'); // most visits are for one
  const listener = getRequestListener(createApp(installation, !isLasting).fetch, { overrideGlobalObjects: false });
  return (request, response) => void listener(request, response);
}
