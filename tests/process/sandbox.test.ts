import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { whyNoSandbox } from '../../src/process/sandbox.ts';
import { writeFiles } from '../support/home.ts';

test.skipIf(process.platform !== 'linux').for([
  [
    'confines nothing',
    'while [ "$1" != -- ]; do shift; done; shift; exec "$@"',
    /let a write outside the clone through/,
  ],
  ['runs nothing', 'exit 0', /it ran nothing/],
  ['is refused', 'echo "setting up uid map: Permission denied" >&2; exit 1', /Permission denied\); .*namespaces/],
] as const)('a bwrap that %s is no sandbox', async ([, script, reason]) => {
  const folder = mkdtempSync(join(tmpdir(), 'ctxd-test-'));
  writeFiles(folder, { bwrap: `#!/bin/sh\n${script}` });
  vi.stubEnv('PATH', folder);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });

  expect(await whyNoSandbox()).toMatch(reason);
});
