import { join } from 'node:path';
import { buildContext, type ContextRequest } from '../../../src/context/strategies/index.ts';
import type { ContextSettings } from '../../../src/core/schema/context.ts';
import type { Scratch } from '../../support/scratch.ts';

type Options = Partial<Omit<ContextRequest, 'settings'> & ContextSettings>;

/** The context for the scratch repository's HEAD, by default `ranked` at 4,000 tokens. */
export async function contextOf(scratch: Scratch, behavior: string, options: Options = {}) {
  const { strategy = 'ranked', tokens = 4000, command = null, ...rest } = options;
  const context = await buildContext({
    settings: { strategy, tokens, command },
    git: { cwd: scratch.root, env: scratch.env },
    commit: 'HEAD',
    behavior,
    notes: [],
    verification: null,
    verifierFiles: [],
    hiddenPaths: [],
    cacheDir: join(scratch.base, 'cache'),
    buildSpawnOptions: () => ({ cwd: scratch.root, env: scratch.env, marker: 'CTXD_TEST_CONTEXT', sandbox: [] }),
    ...rest,
  });
  return { ...context, paths: context.files.map(({ path }) => path) };
}
