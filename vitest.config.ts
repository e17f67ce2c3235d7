import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: process.env.RECORD_FIXTURES ? ['test/fixtures/record.ts'] : ['src/**/*.test.ts', 'test/**/*.test.ts'],
    globalSetup: 'test/support/setup.ts',
    // Most tests wait on real servers and timers, so more files than cores can run at once.
    maxWorkers: 4,
    tags: [{ name: 'long', description: 'Takes half a minute or more on two slow cores, and runs in `test:long`' }],
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 90_000, interval: 100 } },
  },
});
