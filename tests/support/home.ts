import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
}

const NOT_THE_USERS = ['src', '.local/state/ctxd', '.cache/ctxd'];

/** Reads a home's files, apart from the repository in `src` and ctxd's own. */
export function readFiles(home: string, folder = home): Record<string, string> {
  const entries = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isFile()) return [[relative(home, path), readFileSync(path, 'utf8')]];
    const isListed = entry.isDirectory() && !NOT_THE_USERS.includes(relative(home, path));
    return isListed ? Object.entries(readFiles(home, path)) : [];
  });
  return Object.fromEntries(entries);
}
