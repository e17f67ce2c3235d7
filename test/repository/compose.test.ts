import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '../../src/core/process-env.ts';
import { viewerListening } from '../../src/core/viewer-address.ts';
import { clusterTarget } from '../../src/engine/temporal/target.ts';

const read = (file: string) => readFileSync(join(PACKAGE_ROOT, file), 'utf8');
const { worker, sandbox, viewer } = parse(read('docker-compose.yml'), { merge: true }).services;

it("gives Compose's workers the keys in .env, but not the host's store or Temporal", async () => {
  expect(worker.env_file).toMatchObject([{ path: '.env' }]);
  const ofTheHost = read('.env.example').match(/\b(TEMPORAL_\w+|AGENT0_(HOME|DATA_DIR|DATABASE_URL|METRICS))(?==)/g)!;
  expect(ofTheHost.filter((name) => typeof worker.environment[name] !== 'string')).toEqual([]);
  const env = Object.fromEntries(Object.entries<string>(worker.environment).filter(([, value]) => value));
  const { connectionOptions, namespace } = await clusterTarget(env);
  expect([connectionOptions.address, namespace]).toEqual(['temporal:7233', 'default']);
  expect(connectionOptions.tls).toBeFalsy();
});

it("passes the key of every bundled endpoint from the shell to Compose's workers", () => {
  const endpoints = Object.values<{ keyVariable?: string }>(parse(read('configs/endpoints.yaml')));
  expect(Object.keys(worker.environment)).toEqual(
    expect.arrayContaining(endpoints.flatMap(({ keyVariable }) => keyVariable ?? [])),
  );
});

it("gives Compose's sandbox no key", () => {
  expect(Object.keys(sandbox.environment)).toEqual([
    'TEMPORAL_ADDRESS',
    'AGENT0_DATABASE_URL',
    'AGENT0_SANDBOX_LISTEN',
  ]);
  expect([worker.environment.AGENT0_REQUIRE_SANDBOX_WORKERS, sandbox.ports]).toEqual(['1', undefined]);
  expect([sandbox.env_file, sandbox.volumes]).toEqual([undefined, undefined]);
});

it("publishes Compose's viewer on loopback, where the workers' links lead, with no key and no secret in its log", () => {
  const { port } = viewerListening(viewer.environment);
  expect(viewer.ports).toEqual([`127.0.0.1:${port}:${port}`]);
  for (const { environment } of [viewer, worker])
    expect(environment.AGENT0_VIEWER_URL).toContain(`:-http://127.0.0.1:${port}}`);
  expect([viewer.command, viewer.env_file]).toEqual([['view', '--service'], undefined]);
  expect(Object.keys(viewer.environment).filter((name) => name.includes('KEY'))).toEqual([]);
});
