// Where a home's viewer is. Links to it outlive any process, so the address is known before the viewer has ever run.
import { hash, randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from './errors.ts';
import { homeOf, type ProcessEnv } from './process-env.ts';

/** Below the ports that systems assign by themselves, and those that Kubernetes takes. */
const PORTS = { first: 20_000, count: 10_000 };

const LOOPBACK = '127.0.0.1';
const LOCAL_URL = /^http:\/\/(?:127\.0\.0\.1|localhost):(\d+)$/;

const isPort = (port: number): boolean => Number.isInteger(port) && port > 0 && port < 2 ** 16;

export const viewerPortFile = (home: string): string => join(home, 'viewer.port');

/** The port that the home's viewer last had, or else one that follows from the home's path. */
export function viewerPort(home: string): number {
  const saved = existsSync(viewerPortFile(home)) ? Number(readFileSync(viewerPortFile(home), 'utf8')) : 0;
  if (isPort(saved)) return saved;
  return PORTS.first + (hash('sha256', home, 'buffer').readUInt32BE() % PORTS.count);
}

export const anotherViewerPort = (): number => PORTS.first + randomInt(PORTS.count);

/** The origin in a variable such as `AGENT0_VIEWER_URL`, if it is set. */
export function originIn(env: ProcessEnv, variable: string): string | undefined {
  const given = env[variable];
  if (!given) return undefined;
  const url = URL.parse(given);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new BadInput(`${variable} must be an address with no path, such as http://127.0.0.1:8234.`);
}

export interface Listening {
  host: string;
  port: number;
  /** A port that the user named is never given up for another. */
  isChosen: boolean;
}

/** `AGENT0_VIEWER_LISTEN` decides, then the port of an `AGENT0_VIEWER_URL` on loopback, and then the home. */
export function viewerListening(env: ProcessEnv): Listening {
  const given = env.AGENT0_VIEWER_LISTEN ?? LOCAL_URL.exec(originIn(env, 'AGENT0_VIEWER_URL') ?? '')?.[1];
  if (!given) return { host: LOOPBACK, port: viewerPort(homeOf(env)), isChosen: false };
  const [, host = LOOPBACK, port] = /^(?:(\d+(?:\.\d+){3}):)?(\d+)$/.exec(given) ?? [];
  if (isPort(Number(port))) return { host, port: Number(port), isChosen: true };
  throw new BadInput('AGENT0_VIEWER_LISTEN must be a port, or an IPv4 address and a port, such as 0.0.0.0:8234.');
}

/** What goes before one of `viewerPaths` to make a link. It holds no secret, and has no slash at its end. */
export function viewerUrl(env: ProcessEnv): string {
  return originIn(env, 'AGENT0_VIEWER_URL') ?? `http://${LOOPBACK}:${viewerListening(env).port}`;
}
