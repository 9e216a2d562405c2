import { existsSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { repo } from '../support/repo.ts';

test("a status follows the user's variables, and neither runs their monitor nor writes their index", async () => {
  const scratch = repo({ 'changed.txt': '1', 'gone.txt': '', 'touched.txt': '' });
  const at = (path: string) => join(scratch.root, path);
  scratch.git('config', 'core.fsmonitor', `touch '${at('.git/monitored')}'; false`);
  scratch.write({ 'changed.txt': '22', 'new/새 file.txt': '', 'left.out': '', '.git/excludes': '*.out\n' });
  rmSync(at('gone.txt'));
  utimesSync(at('touched.txt'), 1, 1);
  const index = readFileSync(at('.git/index'));
  const variables = {
    EDITOR: 'vi',
    GIT_PAGER: 'less',
    GIT_SSH_COMMAND: 'ssh -4',
    GIT_DIR: '/elsewhere',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_PARAMETERS: "'a.b'='c'",
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'core.excludesFile',
    GIT_CONFIG_VALUE_0: at('.git/excludes'),
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  // The module reads the environment as it loads.
  vi.resetModules();
  const { changedFiles, uncommittedFiles } = await import('../../src/git/reads.ts');

  expect(await uncommittedFiles(scratch.root)).toEqual([
    { path: 'changed.txt', isDeleted: false },
    { path: 'gone.txt', isDeleted: true },
    { path: 'new/새 file.txt', isDeleted: false },
  ]);
  expect(existsSync(at('.git/monitored'))).toBe(false);
  expect(readFileSync(at('.git/index'))).toEqual(index);
  await expect(changedFiles(scratch.root, 'HEAD', 'missing')).rejects.toThrow(/git failed in .*missing/);
});
