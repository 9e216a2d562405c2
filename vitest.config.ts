import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test: {
    // Those in tests/package install ctxd from the registry's packages, so they run apart: `npm run test:package`.
    include: [mode === 'package' ? 'tests/package/*.test.ts' : 'tests/**/*.test.ts'],
    exclude: ['**/node_modules/**', 'tests/fixtures/**', ...(mode === 'package' ? [] : ['tests/package/**'])],
    // Most tests wait on other processes, so one for each core would leave the cores idle.
    maxWorkers: Math.min(availableParallelism() * 2, 8),
    // A new process for each file would import the source again, which costs more than most files' tests.
    isolate: false,
    unstubEnvs: true,
    // These only end a hang; no test asserts on time.
    testTimeout: mode === 'package' ? 900_000 : 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 90_000, interval: 50 } },
  },
}));
