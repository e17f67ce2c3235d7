// Finds the home's viewer. Another program may have its port, so each side proves that it knows the secret.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput } from '../core/errors.ts';
import { logPath } from '../core/logs.ts';
import { viewerListening, viewerPort } from '../core/viewer-address.ts';
import type { Installation } from './client/installation.ts';
import { storeOf } from './expectations.ts';
import { LOOPBACK } from './loopback-users.ts';
import { isSame, sign, viewerSecret } from './viewer-secret.ts';

export const QUESTION_HEADER = 'agent0-question';
export const ANSWER_HEADER = 'agent0-answer';

/** A viewer answers a question for this path only once it has loaded its pages. */
export const WARM_PATH = '/warm';

const ANSWER_WITHIN_MS = 60_000;

export interface FoundViewer {
  url: string;
  store: string;
  /** A supervisor or a service runs it, and not somebody's terminal. */
  isLasting: boolean;
}

export const signed = (secret: string, purpose: 'question' | 'answer', text: string, about = ''): string =>
  `${sign(secret, purpose, `${about} ${text}`)} ${text}`;

export const textOf = (header: string): string => header.slice(header.indexOf(' ') + 1);

export async function findViewer({ env, home }: Installation, path = '/'): Promise<FoundViewer | undefined> {
  const secret = viewerSecret(home);
  const question = signed(secret, 'question', randomUUID());
  const host = viewerListening(env).host.replace('0.0.0.0', LOOPBACK);
  const headers = { [QUESTION_HEADER]: question };
  const signal = AbortSignal.timeout(path === WARM_PATH ? ANSWER_WITHIN_MS : 2000);
  const request = get({ host, port: viewerPort(home), path, headers, signal, agent: false }).on('error', () => {});
  const [response] = (await once(request, 'response').catch(() => [])) as IncomingMessage[];
  request.destroy();
  const answer = String(response?.headers[ANSWER_HEADER]);
  if (!isSame(answer, signed(secret, 'answer', textOf(answer), question))) return undefined;
  return JSON.parse(decodeURIComponent(textOf(answer))) as FoundViewer;
}

export async function untilViewerAnswers(
  installation: Installation,
  withinMs = ANSWER_WITHIN_MS,
): Promise<FoundViewer> {
  for (const deadline = Date.now() + withinMs; Date.now() < deadline; await sleep(25)) {
    const viewer = await findViewer(installation);
    if (!viewer) continue;
    if (viewer.store === storeOf(installation.env)) return viewer;
    throw new BadInput(
      `This home's viewer, at ${viewer.url}, shows another store than this command's (see AGENT0_DATABASE_URL). ` +
        'Stop it, or give this command another AGENT0_HOME.',
    );
  }
  throw new Error(`The viewer does not answer. See ${logPath(installation.home, 'viewer')}.`);
}
