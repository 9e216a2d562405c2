import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fields, tryGit } from '../../git/git.ts';

const INCLUDE_FILE = '.worktreeinclude';
/** The setup installs these, and a copy would go stale. */
const INSTALLED = /(^|\/)(node_modules|\.?venv)(\/|$)/;

/** Lists the ignored files that `.worktreeinclude` names. Its lines are patterns as in `.gitignore`. */
export async function listWorktreeIncludes(root: string): Promise<string[]> {
  if (!existsSync(join(root, INCLUDE_FILE))) return [];
  const list = async (patterns: string): Promise<string[]> =>
    fields((await tryGit({ cwd: root }, ['ls-files', '-z', '--others', '--ignored', patterns])).stdout);
  const ignored = new Set(await list('--exclude-standard'));
  return (await list(`--exclude-from=${INCLUDE_FILE}`)).filter(
    (path) => ignored.has(path) && !INSTALLED.test(path) && !path.endsWith('/'),
  );
}
