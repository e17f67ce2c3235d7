import { expect, it } from 'vitest';
import { classifyError } from './faults.ts';
import { readRateLimits, readRetryAfterMs } from './rate-headers.ts';

it.each([
  [429, { message: 'Limit reached on tokens per min. Add a payment method on your billing page.' }, 'rate-limit'],
  [429, { message: 'Limit reached on requests per day (RPD)' }, 'daily-limit'],
  [429, { message: 'Request too large for this model on tokens per min' }, 'rejected'],
  [400, { message: 'Your credit balance is too low' }, 'billing'],
  [402, 'pay', 'billing'],
  [400, [{ error: { message: 'API key not valid' } }], 'key'],
  [403, { message: 'Your input was flagged by moderation' }, 'filtered'],
  [403, '<html>Denied</html>', 'forbidden'],
  [404, { error: 'model "x" not found' }, 'not-found'],
  [400, { type: 'exceed_context_size_error', message: 'too long' }, 'overflow'],
  [500, { message: 'Context size has been exceeded.' }, 'shared-overflow'],
  [422, { detail: [{ msg: 'field required' }] }, 'rejected'],
  [408, '', 'server'],
  [200, { code: 402, message: 'pay' }, 'billing'],
  [200, { code: 'rate_limit_exceeded' }, 'rate-limit'],
  [200, 'something broke', 'server'],
])('takes HTTP %i with %j for %s', (status, body, kind) => {
  expect(classifyError(status, body).kind).toBe(kind);
});

it('reads every form of Retry-After', () => {
  const read = (headers) => readRetryAfterMs(new Headers(headers), Date.parse('2030-01-01T00:00:00Z'));
  expect(read({ 'retry-after': '120' })).toBe(120_000);
  expect(read({ 'retry-after': '1', 'retry-after-ms': '250' })).toBe(250);
  expect(read({ 'retry-after': 'Tue, 01 Jan 2030 00:00:09 GMT' })).toBe(9000);
  expect(read({ 'retry-after': 'soon' })).toBeUndefined();
  expect(read({})).toBeUndefined();
});

it("reads OpenAI's limits, and skips those that are not stated", () => {
  const headers = new Headers({
    'x-ratelimit-limit-tokens': '30000',
    'x-ratelimit-remaining-tokens': '0',
    'x-ratelimit-reset-tokens': '6m1.5s',
    'x-ratelimit-limit-requests': '-1',
    'x-ratelimit-remaining-requests': '-1',
  });
  expect(readRateLimits(headers)).toEqual({ tokens: { limit: 30_000, remaining: 0, resetMs: 361_500 } });
});
