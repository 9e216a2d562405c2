import { lstatSync, readdirSync } from 'node:fs';

/** Past this, git looks through a folder faster than Node does. */
const MOST_ENTRIES = 400;

/**
 * A text that changes when anything at or below the path is added, removed or written, since no program can set a change
 * time back. Null for a folder that is too large for this to pay.
 */
export function stampOf(path: string, except?: string): string | null {
  try {
    return walk(path, except);
  } catch {
    // A job left something unreadable, which is a change too.
    return null;
  }
}

function walk(path: string, except: string | undefined): string | null {
  const parts: string[] = [];
  const waiting = [path];
  for (const each of waiting) {
    if (waiting.length > MOST_ENTRIES) return null;
    const stats = each === except ? undefined : lstatSync(each, { throwIfNoEntry: false });
    // A name that is not UTF-8 cannot be looked up again, so a change to its file would go unseen.
    if (each.includes('\uFFFD')) return null;
    if (stats?.isDirectory()) {
      for (const name of readdirSync(each).slice(0, MOST_ENTRIES)) waiting.push(`${each}/${name}`);
      parts.push(`${each}:${stats.mode}`);
    } else parts.push(`${each}:${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`);
  }
  return parts.join('\0');
}
