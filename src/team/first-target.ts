import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../core/errors.ts';
import { TEAM_FILE } from '../core/team.ts';
import { parseJson } from '../files/data.ts';
import { gitDirOf } from '../files/project.ts';
import { readUserFile } from '../files/read.ts';
import { headRef } from '../git/checkouts.ts';

/** Names the branch that ctxd would first take as its target, or null if it would refuse. It loads no schema, for `status`. */
export async function firstTarget(root: string): Promise<string | null> {
  const chosen = readTargetBranch(join(root, TEAM_FILE));
  if (chosen !== undefined) return chosen;
  const head = await headRef({ root, gitDir: gitDirOf(root) });
  return /^refs\/heads\/(.+)/.exec(head ?? '')?.[1] ?? null;
}

/** Returns undefined where the team file leaves it open, and null where it cannot be read. */
function readTargetBranch(path: string): string | null | undefined {
  if (!existsSync(path)) return undefined;
  try {
    const { targetBranch }: { targetBranch?: unknown } = Object(parseJson(readUserFile(path), TEAM_FILE));
    if (targetBranch === undefined || targetBranch === null) return undefined;
    return typeof targetBranch === 'string' ? targetBranch : null;
  } catch (error) {
    if (error instanceof UsageError) return null;
    throw error;
  }
}
