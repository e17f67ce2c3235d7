import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { viewerListening, viewerPortFile, viewerUrl } from './viewer-address.ts';
import { idIn, viewerPaths } from './viewer-paths.ts';

it('gives each home an address of its own, until its viewer has had another port', () => {
  const home = mkdtempSync(join(tmpdir(), 'agent0-home-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const [first, again, other] = ['/one', '/one/', '/two'].map((AGENT0_HOME) => viewerUrl({ AGENT0_HOME }));
  expect(first).toMatch(/^http:\/\/127\.0\.0\.1:2\d{4}$/);
  expect([again === first, other === first]).toEqual([true, false]);
  writeFileSync(viewerPortFile(home), '4321\n');
  expect(viewerUrl({ AGENT0_HOME: home })).toBe('http://127.0.0.1:4321');
});

it.each([
  [{ AGENT0_VIEWER_LISTEN: '8234' }, 'http://127.0.0.1:8234', '127.0.0.1:8234'],
  [{ AGENT0_VIEWER_URL: 'http://localhost:9000/' }, 'http://localhost:9000', '127.0.0.1:9000'],
  [
    { AGENT0_VIEWER_URL: 'https://Evals.example', AGENT0_VIEWER_LISTEN: '0.0.0.0:80' },
    'https://evals.example',
    '0.0.0.0:80',
  ],
])('follows %j', (env, url, address) => {
  const { host, port } = viewerListening(env);
  expect([viewerUrl(env), `${host}:${port}`]).toEqual([url, address]);
});

it('stays on loopback whatever its public address is', () => {
  expect(viewerListening({ AGENT0_VIEWER_URL: 'http://evals.example:8234' }).host).toBe('127.0.0.1');
});

it.each([
  ['AGENT0_VIEWER_URL', 'localhost:8234'],
  ['AGENT0_VIEWER_URL', 'https://evals.example/viewer'],
  ['AGENT0_VIEWER_URL', 'http://127.0.0.1:8234/?token=abc'],
  ['AGENT0_VIEWER_URL', 'http://user:password@evals.example'],
  ['AGENT0_VIEWER_LISTEN', '0'],
  ['AGENT0_VIEWER_LISTEN', '0.0.0.0'],
  ['AGENT0_VIEWER_LISTEN', '65536'],
])('refuses %s=%s', (name, value) => expect(() => viewerUrl({ [name]: value })).toThrow(`${name} must be`));

it.each(['.', '..', '...', '~', '~.', '~~..', '~a', '%2E', 'a/../b', 'a b%é'])('has a path for the run %s', (id) => {
  const [, folder, segment, ...more] = new URL(viewerPaths.run(id), 'http://localhost').pathname.split('/');
  expect([folder, idIn(decodeURIComponent(segment!)), more]).toEqual(['runs', id, []]);
});

it('writes any id as one segment that Markdown leaves whole', () => {
  expect(viewerPaths.run('a/b (c)?#%', { task: 'x&y', page: undefined })).toBe(
    '/runs/a%2Fb%20%28c%29%3F%23%25?task=x%26y',
  );
  expect(viewerPaths.compare(['old', 'new'])).toBe('/compare?run=old&run=new');
});
