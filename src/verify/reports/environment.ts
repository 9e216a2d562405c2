import { join } from 'node:path';
import { readIfReadable } from '../../files/read.ts';
import type { Env } from '../../process/run.ts';
import type { RunnerContext } from './run.ts';

/** Runners set these inside a test run. With the first, `node --test` runs nothing and exits 0. */
const OF_AN_OUTER_RUN =
  /^(NODE_TEST_CONTEXT|NODE_TEST_WORKER_ID|JEST_WORKER_ID|VITEST|VITEST_(MODE|POOL_ID|WORKER_ID)|PYTEST_(CURRENT_TEST|VERSION|XDIST_(WORKER|WORKER_COUNT|TESTRUNUID)))$/;

/** pytest lists passes, expected failures, failures and errors in that order, so its output ends with what failed. */
export const PYTEST_NAMES = '-rpxXfE';
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

/** Returns the environment in which runners print their tests' names. The user's own options come later, so they win. */
export function runnerEnv(env: Env, checkout?: RunnerContext): Env {
  return {
    // nextest takes any exit 0 for a pass. Only a test's own output shows whether it reached its end.
    NEXTEST_SUCCESS_OUTPUT: 'immediate',
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !OF_AN_OUTER_RUN.test(name))),
    PYTEST_ADDOPTS: `${PYTEST_NAMES} ${env.PYTEST_ADDOPTS ?? ''}`.trim(),
    GOFLAGS: `${goVerbosity(checkout)} ${env.GOFLAGS || readSavedGoFlags(env)}`.trim(),
  };
}

/**
 * In GOFLAGS, `-test.v` reaches only `go test`, while `-v` also makes `go build` and `go run` talk. But a Makefile may
 * put the variable on the command line of `go build`, which refuses the first.
 */
function goVerbosity(checkout?: RunnerContext): string {
  return MAKEFILES.some((name) => checkout?.readFile(name)?.includes('GOFLAGS')) ? '-v' : '-test.v';
}

/** Returns what `go env -w` saved, which Go no longer reads once the variable is set. */
function readSavedGoFlags({ GOENV, HOME = '/', XDG_CONFIG_HOME }: Env): string {
  const isMac = process.platform === 'darwin';
  const configHome = isMac ? join(HOME, 'Library', 'Application Support') : XDG_CONFIG_HOME || join(HOME, '.config');
  const saved = GOENV === 'off' ? null : readIfReadable(GOENV || join(configHome, 'go', 'env'));
  return /^GOFLAGS=(.*)$/m.exec(saved ?? '')?.[1] ?? '';
}
