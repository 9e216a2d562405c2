import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Objects } from '../../git/objects.ts';
import { TreeFilter } from '../../git/trees.ts';
import { decidesHowTestsRun, isVerifierFile } from '../classify.ts';

const CODE = /\.([cm]?[jt]sx?|py|rs|go|rb|sh|bash|bats|java|kt|php|pl|cs)$/;
/** Tests may fairly write to their own data. */
const TEST_DATA = /(^|\/)(fixtures?|__fixtures__|testdata|snapshots?|__snapshots__|tmp|out(put)?)\//;

const filters = new WeakMap<Objects, TreeFilter>();

/** Lists a tree's tests and runner settings, which the code under test has no business rewriting. */
export async function listCheckFiles(objects: Objects, tree: string): Promise<string[]> {
  const isCheck = (path: string): boolean =>
    !TEST_DATA.test(path) && ((CODE.test(path) && isVerifierFile(path)) || decidesHowTestsRun(path));
  const filter = filters.get(objects) ?? new TreeFilter(objects, isCheck);
  filters.set(objects, filter);
  return [...(await filter.filesOf(tree)).keys()];
}

/** Returns a function that names the files written since, even those that were then put back: change times cannot be. */
export function watchFiles(folder: string, paths: readonly string[]): () => string[] {
  const fingerprint = (path: string): string => {
    try {
      const { ino, ctimeMs } = lstatSync(join(folder, path));
      return `${ino}:${ctimeMs}`;
    } catch {
      return 'gone';
    }
  };
  const before = new Map(paths.map((path) => [path, fingerprint(path)]));
  return () => [...before].filter(([path, was]) => fingerprint(path) !== was).map(([path]) => path);
}
