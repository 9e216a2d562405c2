import { copyFileSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Candidate } from '../core/schema/outcome.ts';
import type { Project } from '../files/project.ts';
import { readIfPresent } from '../files/read.ts';
import { run } from '../process/run.ts';
import type { Checkout } from './checkouts.ts';
import { type GitPlace, gitCommand } from './git.ts';

/** This is all that ctxd's own `index.lock` holds, which tells it from the lock of the user's git. */
const LOCK_MARK = 'ctxd is landing';

/**
 * `git merge --ff-only` moves whichever branch HEAD names by then, and changes the files before it knows that it can lock
 * the branch. This script takes every lock first: the index's, then through `prepare` those of the branch and of HEAD.
 * Until it has them, it changes only its copy of the index.
 * It is one process, so that it finishes even if the daemon is killed. Its arguments are the command that runs git.
 */
const SCRIPT = `
exec 2>"$SCRATCH/errors" >/dev/null
fail() { echo "$1" >&2; exit 1; }
mkfifo "$SCRATCH/answers" || exit
(set -C; echo '${LOCK_MARK}' >"$INDEX.lock") || exit
trap 'rm -f "$INDEX.lock"' EXIT
trap 'exit 1' HUP INT TERM
[ ! -e "$INDEX" ] || cmp -s "$INDEX" "$GIT_INDEX_FILE" || fail 'The index changed meanwhile.'
{
  exec 3<"$SCRATCH/answers"
  printf 'start\\nupdate %s %s %s\\nprepare\\n' "$REF" "$COMMIT" "$BASE"
  [ ! -s "$SCRATCH/entries" ] || "$@" update-index -z --index-info <"$SCRATCH/entries" || exit
  "$@" update-index -q --unmerged --ignore-submodules --refresh >&2
  read -r _ <&3 && read -r _ <&3 || exit
  [ "$("$@" symbolic-ref -q HEAD)" = "$REF" ] || fail 'HEAD changed meanwhile.'
  "$@" read-tree -m -u --no-recurse-submodules "$BASE" "$COMMIT" >&2 || exit
  mv -f "$GIT_INDEX_FILE" "$INDEX" || exit
  echo commit
  read -r _ <&3
} | "$@" update-ref -m ctxd --stdin >"$SCRATCH/answers"
`;

interface Move {
  ref: string;
  candidate: Candidate;
  /** These lines for `git update-index --index-info` enter the index first. */
  entries: string[];
}

/** Copies the checkout's index. The landing judges and changes the copy, and goes ahead only if the original still equals it. */
export function copyIndex({ root, gitDir }: Checkout): GitPlace {
  const [index, copy] = [join(gitDir, 'index'), indexCopy(gitDir)];
  discardIndexCopy({ root, gitDir });
  const stats = statSync(index, { throwIfNoEntry: false });
  if (stats) {
    copyFileSync(index, copy);
    // git distrusts the entries that are no older than the index file, so a later time would hide an edit.
    utimesSync(copy, stats.atime, Math.floor(stats.mtimeMs / 1000));
  }
  return { cwd: root, env: { GIT_INDEX_FILE: copy } };
}

export function discardIndexCopy({ gitDir }: Checkout): void {
  for (const suffix of ['', '.lock']) rmSync(indexCopy(gitDir) + suffix, { force: true });
}

/** Moves the branch, the index and the files together, after `copyIndex`. Returns what git said against it, if anything. */
export async function moveCheckout(project: Project, { root, gitDir }: Checkout, move: Move): Promise<string> {
  const scratch = join(project.stateDir, 'scratch', 'landing');
  mkdirSync(scratch, { recursive: true });
  for (const name of ['answers', 'entries', 'errors']) rmSync(join(scratch, name), { force: true });
  writeFileSync(join(scratch, 'entries'), move.entries.join(''));
  const variables = {
    GIT_INDEX_FILE: indexCopy(gitDir),
    INDEX: join(gitDir, 'index'),
    SCRATCH: scratch,
    REF: move.ref,
    BASE: move.candidate.base,
    COMMIT: move.candidate.commit,
  };
  const { argv, cwd, env } = gitCommand({ cwd: root, env: variables }, []);
  const { stderr } = await run(['sh', '-c', SCRIPT, 'ctxd', ...argv], { cwd, env });
  return readIfPresent(join(scratch, 'errors')) || stderr;
}

/**
 * Frees the locks of a landing that was itself killed, as by a power cut. Only the holder of the journal's lock may call it,
 * after the last daemon's git has ended.
 */
export function freeOwnLocks({ commonDir }: Project, { gitDir }: Checkout, ref: string, commit: string): void {
  const [indexLock, refLock] = [join(gitDir, 'index.lock'), join(commonDir, `${ref}.lock`)];
  const isOwn = statSync(indexLock, { throwIfNoEntry: false })?.size === LOCK_MARK.length + 1;
  if (!isOwn || readIfPresent(indexLock)?.trim() !== LOCK_MARK) return;
  if (readIfPresent(refLock)?.trim() === commit) {
    for (const lock of [join(gitDir, 'HEAD.lock'), refLock]) rmSync(lock, { force: true });
  }
  rmSync(indexLock);
}

/** The copy lies beside the index, so that a rename can put it in place. */
function indexCopy(gitDir: string): string {
  return join(gitDir, 'ctxd-index');
}
