// Keeps harnesses, agents and workspaces off the workers that hold keys.
import { hostname } from 'node:os';
import { BadInput, messageOf } from '../../core/errors.ts';
import { log } from '../../core/logs.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import type { Role } from '../../core/temporal-names.ts';
import { PART_FILE } from '../../core/types/workspace-setup.ts';
import { serveSandboxes } from '../../sandbox/delegation/host.ts';
import { SandboxHosts } from '../../sandbox/delegation/hosts.ts';
import { delegateSandboxes } from '../../sandbox/placement.ts';
import type { Store } from '../../store/store.ts';
import { CHECK_IN_MS } from '../../store/workers.ts';

const LOOPBACK = /^(?:127\.|::1$|localhost$)/;
const EVERY_ADDRESS = ['0.0.0.0', '::'];

function addressIn(env: ProcessEnv, name: string): { host: string; port: number } | undefined {
  if (env[name] === undefined) return undefined;
  const [, host, port] = /^\[?([\w.:-]+?)\]?:(\d{1,5})$/.exec(env[name]) ?? [];
  if (!host || Number(port) > 65_535) throw new BadInput(`${name} must be HOST:PORT, such as 0.0.0.0:7240.`);
  return { host, port: Number(port) };
}

/** Returns a function that stops the offer, and settles once its episodes are over. */
async function offerSandboxes(store: Store, worker: string, env: ProcessEnv): Promise<() => Promise<void>> {
  const listen = addressIn(env, 'AGENT0_SANDBOX_LISTEN') ?? { host: '127.0.0.1', port: 0 };
  const given = addressIn(env, 'AGENT0_SANDBOX_ADDRESS');
  const readPart = async (hash: string): Promise<string> => (await store.folders.get(hash))[PART_FILE]!;
  const server = await serveSandboxes(listen.host, listen.port, readPart).catch((error: unknown) => {
    throw new BadInput(`Cannot listen at AGENT0_SANDBOX_LISTEN: ${messageOf(error)}. Choose another address.`);
  });
  const address = given ?? { host: EVERY_ADDRESS.includes(listen.host) ? hostname() : listen.host, port: server.port };
  const entry = { worker, ...address, secret: server.secret, onlyOn: LOOPBACK.test(address.host) ? hostname() : null };
  const warn = (error: unknown): void => log('warn', 'Cannot offer sandboxes', { error: messageOf(error) });
  await store.workers.offerSandboxes(entry);
  const renewals = setInterval(() => void store.workers.offerSandboxes(entry).catch(warn), CHECK_IN_MS);
  log('info', 'Holding sandboxes for other workers', address);
  return async () => {
    clearInterval(renewals);
    await store.workers.withdrawSandboxes(worker).catch(warn);
    await server.drain();
  };
}

/**
 * A sandbox worker that calls no model holds the sandboxes of those that have no sandbox role.
 * Returns a function that drains this worker's part in that.
 */
export async function shareSandboxes(
  store: Store,
  worker: string,
  roles: Role[],
  env: ProcessEnv,
): Promise<() => Promise<void>> {
  const required = Boolean(env.AGENT0_REQUIRE_SANDBOX_WORKERS);
  const playsEpisodes = roles.includes('models') || roles.includes('trainer');
  if (playsEpisodes && (required || !roles.includes('sandbox')))
    delegateSandboxes(new SandboxHosts(() => store.workers.sandboxHosts(hostname())), { required });
  // One that sends its programs to a remote sandbox may have no bubblewrap.
  const byDefault = !roles.includes('models') && !env.AGENT0_SANDBOX_URLS;
  const offers = roles.includes('sandbox') && (byDefault || env.AGENT0_SANDBOX_LISTEN !== undefined);
  return offers ? offerSandboxes(store, worker, env) : async () => {};
}
