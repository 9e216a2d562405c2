import { tryGit } from '../../git/git.ts';
import { words } from '../read/phrases.ts';

/** Documents repeat each other's mistakes, and lock files and vendored code name what only a dependency needs. */
const NOT_CODE = words(
  '*.md *.mdx *.mdc *.rst *.lock *-lock.json *-lock.yaml *go.sum *.svg *ignore *.map *.jsonl *.log vendor/ node_modules/',
);
/** A program can import a package, but cannot bring it in. */
const PROGRAMS = words('*.ts *.tsx *.mts *.js *.jsx *.mjs *.cjs *.vue *.svelte *.css *.rs *.go');
/** A batch of this size keeps a command line far below the system's limit. */
const MOST_ARGUMENTS = 500;
const PLAIN_OUTPUT = ['--no-color', '--no-line-number', '--no-column'];

/** A path counts as ignored if git would ignore it as a file or as a folder. */
export async function findIgnored(root: string, paths: readonly string[]): Promise<Set<string>> {
  // Git cannot know that a missing path is a folder, unless it is asked about something inside.
  const inside = '/ctxd-probe';
  const questions = paths.flatMap((path) => (/[^/]\.\w+$/.test(path) ? [path] : [path, path + inside]));
  const command = ['-c', 'core.quotePath=false', 'check-ignore', '--no-index'];
  const ignored = await askInBatches(root, questions, (some) => [...command, ...some.map((path) => `./${path}`)]);
  return new Set(ignored.map((path) => path.slice('./'.length).replace(inside, '')));
}

/** Returns those of the names that tracked code or configuration holds. */
export function searchCode(root: string, names: readonly string[]): Promise<Set<string>> {
  return search(root, names, [...NOT_CODE]);
}

/** Returns those of the names that a script, a page or a settings file holds. */
export function searchSetup(root: string, names: readonly string[]): Promise<Set<string>> {
  return search(root, names, [...NOT_CODE, ...PROGRAMS]);
}

async function search(root: string, names: readonly string[], excluded: string[]): Promise<Set<string>> {
  // On source files, which are small, git's threads cost more than they save.
  const grep = ['grep', '--threads=1', '-I', '-F', '-w', '-o', '-h', ...PLAIN_OUTPUT];
  const paths = excluded.map((glob) => `:(exclude)${glob}`);
  const command = (some: string[]): string[] => [...grep, ...some.flatMap((name) => ['-e', name]), '--', ...paths];
  return new Set(await askInBatches(root, [...new Set(names)], command));
}

/** Asks in arguments and not on stdin, because a git without input is much cheaper to start. */
async function askInBatches(
  root: string,
  questions: string[],
  command: (some: string[]) => string[],
): Promise<string[]> {
  const answers = [];
  for (let start = 0; start < questions.length; start += MOST_ARGUMENTS) {
    answers.push(await tryGit({ cwd: root }, command(questions.slice(start, start + MOST_ARGUMENTS))));
  }
  return answers.flatMap(({ stdout }) => stdout.split('\n').filter(Boolean));
}
