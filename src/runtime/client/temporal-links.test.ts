import { expect, it } from 'vitest';
import { temporalLinks } from './temporal-links.ts';

const linkTo = (env: Record<string, string>) => temporalLinks({ env, home: '/nonexistent' })?.run('a b/cell-1');
const CLUSTER = { TEMPORAL_ADDRESS: 'temporal:7233' };

it.each([
  [{}, undefined],
  [CLUSTER, undefined],
  [
    { ...CLUSTER, TEMPORAL_NAMESPACE: 'team', AGENT0_TEMPORAL_UI_URL: 'https://ops.example/temporal/' },
    'https://ops.example/temporal/namespaces/team/workflows/a%20b%2Fcell-1',
  ],
  [
    { ...CLUSTER, TEMPORAL_NAMESPACE: 'evals.a1b2c' },
    'https://cloud.temporal.io/namespaces/evals.a1b2c/workflows/a%20b%2Fcell-1',
  ],
])('links a run under %j', (env, link) => {
  expect(linkTo(env)).toBe(link);
});

it('refuses an address that is none', () => {
  expect(() => linkTo({ ...CLUSTER, AGENT0_TEMPORAL_UI_URL: 'localhost:8233' })).toThrow('must be an address');
});
