import { posix } from 'node:path';
import { isVerifierFile, wordsOf } from './classify.ts';

/** Lists every path that a command may mean by one of its words, from the top of the checkout. */
export function pathsNamedIn(command: string): string[] {
  const words = wordsOf(command);
  const folders = ['.', ...words.filter((_word, index) => words[index - 1] === 'cd')];
  const names = words.flatMap((word, index) => {
    // A path may be only part of a word, as in `--file=x` or pytest's `x.py::test_y`.
    const name = word.replace(/^-[\w-]*=/, '').replace(/::.*/s, '');
    if (words[index - 1] === '--test' && words.includes('cargo')) return `tests/${name}.rs`;
    if (words.includes('unittest') && !name.endsWith('.py')) return modulePaths(name);
    return name;
  });
  const paths = folders.flatMap((folder) =>
    names.filter((name) => !name.startsWith('/')).map((name) => posix.join(folder, name)),
  );
  return [...new Set(paths)].filter((path) => !/^\.\.(\/|$)|^\.git\/|[\n\0]/.test(path) && path.length < 1024);
}

/** Lists the test and verify files that a command names. In `node src/cli.js`, `src/cli.js` is not one. */
export function verifierFilesNamedIn(command: string): string[] {
  return pathsNamedIn(command).filter((path) => isVerifierFile(path) && (path.includes('/') || path.includes('.')));
}

/** Lists the test files that a command names but that exist nowhere. */
export function missingVerifierFiles(command: string, exists: (path: string) => boolean): string[] {
  const named = verifierFilesNamedIn(command).filter((path) => /\.\w+$/.test(path) && !/[\s$*]/.test(path));
  // After a `cd`, each word stands for more than one path.
  const found = new Set(
    pathsNamedIn(command)
      .filter(exists)
      .map((path) => posix.basename(path)),
  );
  return named.filter((path) => !found.has(posix.basename(path)));
}

/** `tests.test_x.Case` is a class in `tests/test_x.py`. */
function modulePaths(name: string): string[] {
  const parts = name.split('.');
  return parts.map((_part, index) => `${parts.slice(0, index + 1).join('/')}.py`);
}
