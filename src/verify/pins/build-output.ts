import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { readIfPresent } from '../../files/read.ts';
import { fields, git } from '../../git/git.ts';

/**
 * Finds the paths that a `.gitignore` keeps out of the repository, such as `dist/x.test.js`. If pinned, they would
 * land.
 */
export async function findBuildOutput(root: string, paths: readonly string[]): Promise<string[]> {
  const ignored = paths.filter(loadIgnoreRules(root));
  if (ignored.length === 0) return [];
  const tracked = new Set(fields(await git({ cwd: root }, ['ls-files', '-z'])));
  return ignored.filter((path) => !tracked.has(path));
}

/**
 * The rules are read here, since `git check-ignore` would cost every `ctxd add` a process. The nearest file with a rule
 * decides.
 */
function loadIgnoreRules(root: string): (path: string) => boolean {
  const byFolder = new Map<string, Ignore>();
  const rulesIn = (folder: string): Ignore => {
    const rules =
      byFolder.get(folder) ?? ignore({ ignorecase: false }).add(readIfPresent(join(root, folder, '.gitignore')) ?? '');
    byFolder.set(folder, rules);
    return rules;
  };
  return (path) => {
    const parts = path.split('/');
    for (let depth = parts.length - 1; depth >= 0; depth--) {
      const inside = parts.slice(depth).join('/');
      if (!ignore.isPathValid(inside)) continue;
      const { ignored, unignored } = rulesIn(parts.slice(0, depth).join('/')).test(inside);
      if (ignored || unignored) return ignored;
    }
    return false;
  };
}
