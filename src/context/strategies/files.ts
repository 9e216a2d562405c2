import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { CtxdError } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { replaceFile } from '../../files/write.ts';
import { fields, type GitPlace, git, gitCommand, tryGit } from '../../git/git.ts';
import { within } from '../../git/work.ts';
import { stream } from '../../process/run.ts';
import type { ContextRequest } from './request.ts';
import { isExcludedPath, isExcludedText } from './screen.ts';

/** Symlinks and submodules have other modes. */
const REGULAR_FILE_MODE = '100';

/** Lists the files whose names allow them in a prompt. Every strategy starts here, and reads by `readAllowed`. */
export async function listAllowed(
  request: Pick<ContextRequest, 'git' | 'commit' | 'hiddenPaths'>,
): Promise<TreeFile[]> {
  const entries = fields(await git(request.git, ['ls-tree', '-r', '-z', '--full-tree', request.commit]));
  const files = entries
    .filter((entry) => entry.startsWith(REGULAR_FILE_MODE))
    .map(parseEntry)
    .filter(({ path }) => !isExcludedPath(path));
  const ignored = await findIgnoredPaths(request.git, files);
  const isHidden = within(request.hiddenPaths.map((path) => posix.normalize(path).replace(/\/$/, '')));
  return files.filter(({ path }) => !ignored.has(path) && !isHidden(path));
}

/** Returns the text of those files whose content allows them in a prompt, in order, stopping at `limit` files. */
export async function readAllowed<File extends TreeFile>(
  place: GitPlace,
  files: readonly File[],
  limit = Infinity,
): Promise<(File & TextFile)[]> {
  const allowed: (File & TextFile)[] = [];
  for await (const file of readBlobs(place, files)) {
    if (allowed.length >= limit) break;
    if (!isExcludedText(file.path, file.text)) allowed.push(file);
  }
  return allowed;
}

/** Git prints an entry as `<mode> <type> <id>\t<path>`. */
function parseEntry(entry: string): TreeFile {
  const tab = entry.indexOf('\t');
  return { blob: entry.slice(entry.lastIndexOf(' ', tab) + 1, tab), path: entry.slice(tab + 1) };
}

export interface TreeFile {
  path: string;
  blob: string;
}

export interface TextFile {
  path: string;
  text: string;
}

const LARGEST_FILE_BYTES = MB;

/** Yields each file's text, in order. Files that are too big, or that the repository lacks, are left out. */
export async function* readBlobs<File extends TreeFile>(
  place: GitPlace,
  files: readonly File[],
): AsyncGenerator<File & TextFile> {
  const sizes = await readSizes(place, files);
  const wanted = files
    .map((file, index) => ({ file, size: Number(sizes[index]) }))
    .filter(({ size }) => size <= LARGEST_FILE_BYTES);
  if (wanted.length === 0) return;
  const { argv, cwd, env } = gitCommand(place, ['cat-file', '--batch=', '--buffer']);
  const decoder = new TextDecoder();
  let pending: Buffer = Buffer.alloc(0);
  let next = 0;
  for await (const chunk of stream(argv, { cwd, env, input: blobLines(wanted.map(({ file }) => file)) })) {
    pending = Buffer.concat([pending, chunk]);
    // With an empty format, each blob comes between two newlines.
    for (let blob = wanted[next]; blob && pending.length >= blob.size + 2; blob = wanted[++next]) {
      yield { ...blob.file, text: decoder.decode(pending.subarray(1, blob.size + 1)) };
      pending = pending.subarray(blob.size + 2);
    }
  }
}

/** For a missing blob, git prints words instead of a number. */
async function readSizes(place: GitPlace, files: readonly TreeFile[]): Promise<string[]> {
  if (files.length === 0) return [];
  const output = await git(place, ['cat-file', '--batch-check=%(objectsize)', '--buffer'], blobLines(files));
  return output.split('\n');
}

function blobLines(files: readonly TreeFile[]): string {
  return files.map(({ blob }) => `${blob}\n`).join('');
}

const RULE_FILE = /(^|\/)\.git(ignore|attributes)$/;
/** The `./` keeps a name that starts with a colon from being read as pathspec magic. */
const HERE = './';

/**
 * Returns the paths that git would ignore, or that `.gitattributes` marks as generated or vendored. Git reads such
 * rules only from a work tree, so it is given one that holds the commit's rule files and nothing else.
 */
async function findIgnoredPaths(place: GitPlace, files: readonly TreeFile[]): Promise<Set<string>> {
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
    const found = [...(await checkIgnoreRules(rules, input)), ...(hasMarks ? await checkAttributes(rules, input) : [])];
    return new Set(found.map((path) => path.slice(HERE.length)));
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

async function checkIgnoreRules(rules: GitPlace, input: string): Promise<string[]> {
  const { exitCode, stdout, stderr } = await tryGit(rules, ['check-ignore', '--no-index', '--stdin', '-z'], input);
  // Exit code 1 means that nothing is ignored.
  if (exitCode === 0 || exitCode === 1) return fields(stdout);
  throw new CtxdError(`\`git check-ignore\` failed: ${stderr.trim()}`);
}

async function checkAttributes(rules: GitPlace, input: string): Promise<string[]> {
  const output = await git(rules, ['check-attr', '--all', '--stdin', '-z'], input);
  const marks = output.matchAll(/([^\0]+)\0linguist-(?:generated|vendored)\0(?:set|true)\0/g);
  return [...marks].map(([, path = '']) => path);
}
