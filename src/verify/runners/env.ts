import type { Env } from '../../process/exec.ts';

/** Set inside a test run. With the first, `node --test` runs nothing and exits 0. */
const OF_AN_OUTER_RUN =
  /^(NODE_TEST_CONTEXT|NODE_TEST_WORKER_ID|JEST_WORKER_ID|VITEST|VITEST_(MODE|POOL_ID|WORKER_ID)|PYTEST_(CURRENT_TEST|VERSION|XDIST_(WORKER|WORKER_COUNT|TESTRUNUID)))$/;

/** List passes, expected failures, failures and errors, in that order, so that the output still ends with what failed. */
const PYTEST_NAMES = '-rpxXfE';
/** Only `go test` knows this spelling. Plain `-v` would also make `go build` and `go run` talk. */
const GO_NAMES = '-test.v';

/** The environment in which runners name their tests. The user's own options come later, so they win. */
export function runnerEnv(env: Env): Env {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !OF_AN_OUTER_RUN.test(name))),
    PYTEST_ADDOPTS: `${PYTEST_NAMES} ${env.PYTEST_ADDOPTS ?? ''}`.trim(),
    GOFLAGS: `${GO_NAMES} ${env.GOFLAGS ?? ''}`.trim(),
  };
}
