import { fields, tryGit } from '../../../git/git.ts';

/** Documents repeat each other's mistakes, and lock files name what only a dependency needs. */
const NOT_CODE = [
  '*.md',
  '*.mdx',
  '*.mdc',
  '*.rst',
  '*.lock',
  '*-lock.json',
  '*-lock.yaml',
  '*go.sum',
  '*.svg',
  '*ignore',
  '*.map',
];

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

/** Those of the words that tracked code or configuration holds. */
export async function namedInCode(root: string, words: readonly string[]): Promise<Set<string>> {
  if (words.length === 0) return new Set();
  // On source files, which are small, git's threads cost more than they save.
  const search = [
    'grep',
    '--threads=1',
    '-I',
    '-F',
    '-w',
    '-o',
    '-h',
    '--no-color',
    '--no-line-number',
    '--no-column',
    '-f',
    '-',
  ];
  const paths = NOT_CODE.map((glob) => `:(exclude)${glob}`);
  const { stdout } = await tryGit({ cwd: root }, [...search, '--', ...paths], [...new Set(words)].join('\n'));
  return new Set(stdout.split('\n'));
}
