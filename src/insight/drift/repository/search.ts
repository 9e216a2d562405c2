import { fields, tryGit } from '../../../git/git.ts';
import { words } from '../read/phrases.ts';

/** Documents repeat each other's mistakes, and lock files name what only a dependency needs. */
const NOT_CODE = words(
  '*.md *.mdx *.mdc *.rst *.lock *-lock.json *-lock.yaml *go.sum *.svg *ignore *.map *.jsonl *.log',
);
/** A program can import a package, but cannot bring it in. */
const PROGRAMS = words('*.ts *.tsx *.mts *.js *.jsx *.mjs *.cjs *.vue *.svelte *.css *.rs *.go');
const PLAIN_OUTPUT = ['--no-color', '--no-line-number', '--no-column'];

/** Those of the paths that git ignores, as a file or as a folder. */
export async function ignoredAmong(root: string, paths: readonly string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // Git cannot know that a missing path is a folder, unless it is asked about something inside.
  const inside = '/ctxd-probe';
  const questions = paths.flatMap((path) => (/[^/]\.\w+$/.test(path) ? [path] : [path, path + inside]));
  const input = questions.map((path) => `./${path}\0`).join('');
  const { stdout } = await tryGit({ cwd: root }, ['check-ignore', '--no-index', '--stdin', '-z'], input);
  return new Set(fields(stdout).map((path) => path.slice('./'.length).replace(inside, '')));
}

/** Those of the names that tracked code or configuration holds. */
export function namedInCode(root: string, names: readonly string[]): Promise<Set<string>> {
  return search(root, names, [...NOT_CODE]);
}

/** Those of the names that a script, a page or a settings file holds. */
export function namedInSetup(root: string, names: readonly string[]): Promise<Set<string>> {
  return search(root, names, [...NOT_CODE, ...PROGRAMS]);
}

async function search(root: string, names: readonly string[], excluded: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  // On source files, which are small, git's threads cost more than they save.
  const grep = ['grep', '--threads=1', '-I', '-F', '-w', '-o', '-h', ...PLAIN_OUTPUT, '-f', '-'];
  const paths = excluded.map((glob) => `:(exclude)${glob}`);
  const { stdout } = await tryGit({ cwd: root }, [...grep, '--', ...paths], [...new Set(names)].join('\n'));
  return new Set(stdout.split('\n'));
}
