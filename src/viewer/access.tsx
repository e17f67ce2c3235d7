import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { secureHeaders } from 'hono/secure-headers';
import { isLocalRequest } from '../core/local-request.ts';
import { originIn } from '../core/viewer-address.ts';
import type { Installation } from '../runtime/client/installation.ts';
import { isSame, isValidTicket, sign, viewerSecret } from '../runtime/viewer-secret.ts';
import { ForeignRequest, refusal, SignIn } from './refusals.tsx';

const SIGNED_IN_SECONDS = 30 * 86_400;

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'", "'unsafe-inline'"], // KaTeX and Plot write styles into their elements
    imgSrc: ['data:'],
    fontSrc: ['data:'],
    connectSrc: ["'self'"],
    formAction: ["'self'"],
    baseUri: ["'none'"],
    frameAncestors: ["'none'"],
  },
  // With `no-referrer`, a browser would send our own forms with the origin `null`.
  referrerPolicy: 'same-origin',
  // A browser will not open a page that has this from a sandboxed frame, which is where Temporal's UI has its links.
  crossOriginOpenerPolicy: false,
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

const isNavigation = ({ req }: Context): boolean => req.method === 'GET' && req.header('sec-fetch-dest') === 'document';

/** Another site may link to a page, and nothing more. Another port of this machine counts as another site. */
function isOurs(context: Context, publicUrl: string | undefined): boolean {
  const { host, origin, 'sec-fetch-site': site = 'none' } = context.req.header();
  const isPublic = publicUrl !== undefined && host === new URL(publicUrl).host && (origin ?? publicUrl) === publicUrl;
  const isAddressed = isPublic || isLocalRequest({ host, origin });
  return isAddressed && (site === 'none' || site === 'same-origin' || isNavigation(context));
}

/** The URL's query, which never has the secret in it. */
export function queryOf({ req }: Context): URLSearchParams {
  const query = new URL(req.url).searchParams;
  query.delete('token');
  return query;
}

function withoutToken(context: Context): string {
  const [path, query] = [new URL(context.req.url).pathname.replace(/^\/+/, '/'), queryOf(context)];
  return query.size > 0 ? `${path}?${query}` : path;
}

/** Lets in a request that has the secret or a ticket as its `token`, or the cookie that such a request was given. */
export function ownerOnly({ env, home }: Pick<Installation, 'env' | 'home'>): MiddlewareHandler {
  const publicUrl = originIn(env, 'AGENT0_VIEWER_URL');
  const usedTickets = new Set<string>();
  const takeTicket = (secret: string, ticket: string): boolean =>
    isValidTicket(secret, ticket) && !usedTickets.has(ticket) && Boolean(usedTickets.add(ticket));

  return async (context, next) => {
    context.header('cache-control', 'no-store');
    if (!isOurs(context, publicUrl)) return context.html(refusal(<ForeignRequest />), 403);
    const secret = viewerSecret(home);
    const token = context.req.query('token');
    // A host's ports share their cookies, so each home's has a name of its own.
    const [name, value] = [`agent0-${sign(secret, 'cookie', 'name').slice(0, 12)}`, sign(secret, 'cookie')];
    if (token !== undefined && (isSame(token, secret) || takeTicket(secret, token))) {
      const secure = publicUrl === `https://${context.req.header('host')}`;
      // `Strict` would refuse a link from a chat program.
      setCookie(context, name, value, { httpOnly: true, sameSite: 'Lax', secure, maxAge: SIGNED_IN_SECONDS });
    } else if (!isSame(getCookie(context, name), value)) {
      return context.html(refusal(<SignIn hadToken={token !== undefined} />), 401);
    }
    // A browser goes on to the bare address, for its address bar and its history. Other clients may keep no cookie.
    return token !== undefined && isNavigation(context) ? context.redirect(withoutToken(context), 303) : next();
  };
}
