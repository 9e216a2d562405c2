import { chmodSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseObject } from '../core/json.ts';
import { MB } from '../core/limits.ts';
import { sha256 } from '../files/hash.ts';
import { readIfPresent, readIfReadable } from '../files/read.ts';
import { fields, tryGit } from '../git/git.ts';
import { listEntries } from '../process/home-links.ts';
import { isWithin, realPaths } from '../process/mounts.ts';

/** The CLIs read their instructions, permissions and MCP servers from these. */
const AGENT_FILE =
  /(^|\/)(CLAUDE|CLAUDE\.local|AGENTS|AGENTS\.override|GEMINI)\.md$|^(\.mcp\.json|opencode\.jsonc?|\.geminiignore)$|^\.(claude|codex|gemini|opencode|agents)(\/|$)/;
/** These are a CLI's own products, and not the user's settings. */
const LEFT_OUT = /^\.\w+\/(worktrees|agent-memory(-local)?)(\/|$)|(^|\/)(node_modules|\.git)(\/|$)|\.lock$/;
const MAX_DEPTH = 8;
const MAX_FILES = 2000;

/** Copies the checkout's untracked agent files into a clone, where it has none of the same name. */
export async function lendLocalFiles(checkout: string, clone: string, hiddenPaths: readonly string[]): Promise<void> {
  const { stdout } = await tryGit({ cwd: checkout }, ['ls-files', '-z', '--others', '--directory']);
  const paths = fields(stdout)
    .filter((path) => AGENT_FILE.test(path))
    .flatMap((path) => listFiles(checkout, path.replace(/\/$/, '')))
    .filter((path) => !hiddenPaths.includes(path) && isFree(clone, path))
    .slice(0, MAX_FILES);
  if (paths.length === 0) return;
  const files = paths.map((path) => ({ path, content: readFileSync(join(checkout, path)) }));
  // The record comes first, so that a daemon which finds a dead one's clone can tell these files from the agent's.
  const hashes = Object.fromEntries(files.map(({ path, content }) => [path, sha256(content)]));
  writeFileSync(recordPath(clone), JSON.stringify({ ...readRecord(clone), ...hashes }));
  for (const { path, content } of files) {
    mkdirSync(dirname(join(clone, path)), { recursive: true });
    writeFileSync(join(clone, path), content);
    chmodSync(join(clone, path), statSync(join(checkout, path)).mode);
  }
}

/** Removes the lent files. One that the agent has edited stays, as part of its work. */
export function removeLocalFiles(clone: string): void {
  for (const [path, lent] of Object.entries(readRecord(clone))) {
    const [real] = realPaths([join(clone, path)]);
    if (!real || real !== join(realpathSync(clone), path) || !statSync(real).isFile()) continue;
    if (sha256(readFileSync(real)) !== lent) continue;
    rmSync(real);
    for (
      let folder = dirname(path);
      folder !== '.' && listEntries(join(clone, folder)).length === 0;
      folder = dirname(folder)
    )
      rmSync(join(clone, folder), { recursive: true, force: true });
  }
  rmSync(recordPath(clone), { force: true });
}

/** Links are followed, since people often keep these files in a repository of dotfiles. */
function listFiles(root: string, path: string): string[] {
  const [real] = LEFT_OUT.test(path) || path.split('/').length > MAX_DEPTH ? [] : realPaths([join(root, path)]);
  if (!real) return [];
  const stats = statSync(real);
  if (stats.isDirectory()) return listEntries(real).flatMap(({ name }) => listFiles(root, `${path}/${name}`));
  return stats.isFile() && stats.size <= MB && readIfReadable(real) !== null ? [path] : [];
}

/** An earlier agent may have left a link or a file where a folder of this path belongs. */
function isFree(clone: string, path: string): boolean {
  for (let part = path; part !== '.'; part = dirname(part)) {
    const [real] = realPaths([join(clone, part)]);
    if (real) return part !== path && statSync(real).isDirectory() && isWithin(real, realpathSync(clone));
    if (isLink(join(clone, part))) return false;
  }
  return true;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

function recordPath(clone: string): string {
  return `${clone}.lent.json`;
}

function readRecord(clone: string): Record<string, unknown> {
  return parseObject(readIfPresent(recordPath(clone)) ?? '') ?? {};
}
