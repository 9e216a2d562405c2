import type { ContextRequest } from '../../../src/context/strategies/index.ts';

/** A request for `ranked` at the default budget. */
export function rankedRequest(repository: string, commit: string, behavior: string, cacheDir: string): ContextRequest {
  return {
    settings: { strategy: 'ranked', tokens: 4000, command: null },
    git: { cwd: repository },
    commit,
    behavior,
    notes: [],
    verification: null,
    verifierFiles: [],
    hiddenPaths: [],
    cacheDir,
    buildSpawnOptions: () => ({ cwd: repository, env: {}, marker: 'CTXD_BENCH', sandbox: [] }),
  };
}
