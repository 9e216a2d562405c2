import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CtxdError } from '../../../core/errors.ts';
import { replaceFile } from '../../../files/write.ts';
import { fields, type GitPlace, git, tryGit } from '../../../git/git.ts';
import { readBlobs, type TreeFile } from './blobs.ts';

const RULE_FILE = /(^|\/)\.git(ignore|attributes)$/;
/** The `./` keeps a name that starts with a colon from being read as pathspec magic. */
const HERE = './';

/**
 * The paths that git would ignore, or that `.gitattributes` marks as generated or vendored. Git reads such rules only
 * from a work tree, so it is given one that holds the commit's rule files and nothing else.
 */
export async function ignoredPaths(place: GitPlace, files: readonly TreeFile[]): Promise<Set<string>> {
  const gitDir = await git(place, ['rev-parse', '--absolute-git-dir']);
  const cwd = mkdtempSync(join(tmpdir(), 'ctxd-rules-'));
  try {
    const ruleFiles = files.filter(({ path }) => RULE_FILE.test(path));
    let hasMarks = false;
    for await (const { path, text } of readBlobs(place, ruleFiles)) {
      replaceFile(join(cwd, path), text);
      hasMarks ||= text.includes('linguist-');
    }
    const location = { GIT_DIR: gitDir, GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(cwd, '.git', 'index') };
    const rules = { cwd, env: { ...place.env, ...location, GIT_FLUSH: '0' } };
    const input = files.map(({ path }) => `${HERE}${path}\0`).join('');
    const found = [...(await ignoredByRule(rules, input)), ...(hasMarks ? await markedByAttribute(rules, input) : [])];
    return new Set(found.map((path) => path.slice(HERE.length)));
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

async function ignoredByRule(rules: GitPlace, input: string): Promise<string[]> {
  const { exitCode, stdout, stderr } = await tryGit(rules, ['check-ignore', '--no-index', '--stdin', '-z'], input);
  // 1 means that nothing is ignored.
  if (exitCode === 0 || exitCode === 1) return fields(stdout);
  throw new CtxdError(`\`git check-ignore\` failed: ${stderr.trim()}`);
}

async function markedByAttribute(rules: GitPlace, input: string): Promise<string[]> {
  const output = await git(rules, ['check-attr', '--all', '--stdin', '-z'], input);
  const marks = output.matchAll(/([^\0]+)\0linguist-(?:generated|vendored)\0(?:set|true)\0/g);
  return [...marks].map(([, path = '']) => path);
}
