import { isUtf8 } from 'node:buffer';
import { dirname, join } from 'node:path/posix';
import { groupBy } from '../core/lists.ts';
import { kindOf, withoutExtension } from '../files/path-kinds.ts';
import type { Objects } from '../git/objects.ts';
import type { Change } from '../git/trees.ts';
import { isSource } from './names.ts';
import type { FilePatch } from './patches.ts';

const ADDED_LINE = /(?<=\n\+)[^\n]*/g;
/** Matches `import x from './a'`, `import './a'`, `import('./a')`, `require('./a')` and PHP's `include './a'`. */
const LOAD = /\b(?:from|import|require|include)(?:_once|_relative)?[\s(]{0,8}['"`]([^'"`\n]{1,300})['"`]/g;

/**
 * Finds the left-out files that the change starts to load as code, directly or through each other. Putting the work
 * into `dist/` and importing it from there must not keep it from the Critic.
 */
export async function findLoadedFiles(objects: Objects, patches: FilePatch[], leftOut: Change[]): Promise<string[]> {
  if (leftOut.length === 0) return [];
  const spellings = leftOut.flatMap((change) => importPathsOf(change.path).map((name) => ({ name, change })));
  const byImportPath = groupBy(spellings, ({ name }) => name);

  // A set takes up what is added to it while it is being walked.
  const reached = new Set<Change>();
  const follow = (path: string, code: string): void => {
    for (const [, target = ''] of code.matchAll(LOAD)) {
      for (const { change } of byImportPath.get(join(dirname(path), target)) ?? []) reached.add(change);
    }
  };
  for (const { path, patch } of patches) {
    // Tests import the build in order to test it.
    if (kindOf(path) === 'test' || !(isSource(path) || patch.includes('\n+#!'))) continue;
    follow(path, patch.toString().match(ADDED_LINE)?.join('\n') ?? '');
  }
  const loaded: string[] = [];
  for (const { path, after } of reached) {
    const content = after && (await objects.read(after.id));
    // Bundlers let code import a picture.
    if (!content || !(isSource(path) || isUtf8(content))) continue;
    loaded.push(path);
    follow(path, content.toString());
  }
  return loaded;
}

function importPathsOf(path: string): string[] {
  const bare = withoutExtension(path);
  return [path, bare, bare.replace(/\/index$/, '')];
}
