import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Event } from '../core/schema/events.ts';
import { TEAM_FILE } from '../core/team.ts';
import { checked, parseJson } from '../files/data.ts';
import { assertCheckoutExists, gitDirOf, type Project } from '../files/project.ts';
import { normalizeText, readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';
import { headRef, operationInProgress, runningGits } from '../git/checkouts.ts';
import { git, tryGit } from '../git/git.ts';
import { type LoadedTeam, parseTeam, readTeamFile } from './load.ts';
import { judgeTrust } from './trust/judge.ts';
import { withoutKeys } from './trust/keys.ts';
import { type Grant, isGranted, NO_SANDBOX, recordGrants } from './trust/store.ts';

/**
 * The accepted file is the one that the user last meant. It may hold secrets, so it stays out of the folder of the
 * journal and the logs.
 */
const Accepted = z.object({
  /** The text is null for a repository without a team file. */
  text: z.string().nullable(),
  /** The text was accepted in this checkout, with this HEAD. */
  place: z.string(),
  target: z.string().nullable(),
  /** The branches stood at these commits, so any other commit is newer than the text. */
  tips: z.array(z.string()),
  /** A version that was passed over stays so, even after the stash that showed it to be git's doing is dropped. */
  passedOver: z.object({ text: z.string().nullable(), place: z.string() }).optional(),
});
type Accepted = z.infer<typeof Accepted>;

interface ChosenTeam extends LoadedTeam {
  text: string | null;
  /** `edit` is the checkout's file. The other two keep the accepted text; `unsure` must be asked again. */
  cause: 'edit' | 'git' | 'unsure';
  /** Only an edit that the journal does not know yet has an event. */
  events: Event[];
  /** Only the holder of the journal's lock calls this, once the events are written. */
  accept(target: string | null): Promise<void>;
}

export interface TeamInForce extends Omit<ChosenTeam, 'text'> {
  /** The team holds none of these values. They wait for `ctxd trust`. */
  untrusted: Grant[];
  /** Records which values are the user's own. `accept` does so too. */
  keepTrust(): void;
}

const STASHES_SEARCHED = 10;
const KEPT =
  `${TEAM_FILE} is not as you last set it, which looks like the doing of a git switch, stash or worktree. ctxd keeps your settings. ` +
  'To use the file as it is now, edit it.';

/** Loads the settings that apply, less those of somebody else's that reach outside the sandbox. */
export async function loadTeamInForce(project: Project, { isStart = false } = {}): Promise<TeamInForce> {
  const { text, ...chosen } = await chooseTeam(project, isStart);
  const { untrusted, own } = await judgeTrust(project, text, chosen.cause !== 'edit');
  const keys = untrusted.map(([key]) => key);
  const team = {
    ...withoutKeys(chosen.team, keys),
    trust: { untrusted: keys, noSandbox: isGranted(project, NO_SANDBOX) },
  };
  const keepTrust = (): void => recordGrants(project, own);
  const accept = (target: string | null): Promise<void> => {
    keepTrust();
    return chosen.accept(target);
  };
  return { ...chosen, team, untrusted, keepTrust, accept };
}

/**
 * Chooses the checkout's team file, unless it only changed because git moved the checkout. A missing
 * file counts only where a daemon starts, since an editor may remove it for a moment to save it.
 */
async function chooseTeam(project: Project, isStart: boolean): Promise<ChosenTeam> {
  assertCheckoutExists(project);
  const { root } = project;
  const accepted = readAccepted(project);
  const text = readTeamFile(root);
  const place = await placeOf(root);
  if (accepted && accepted.text !== text) {
    const cause = text === null && !isStart ? 'unsure' : await findCause(root, accepted, text, place);
    if (cause !== 'edit') {
      const { team, warnings } = parseTeam(accepted.text);
      const accept = async (): Promise<void> => {
        if (cause === 'git') writeAccepted(project, { ...accepted, passedOver: { text, place } });
      };
      return { team, text: accepted.text, warnings: [...warnings, KEPT], cause, events: [], accept };
    }
  }

  const loaded = parseTeam(text);
  const keys = accepted
    ? changedKeys(parseJson(accepted.text ?? '{}', TEAM_FILE), parseJson(text ?? '{}', TEAM_FILE))
    : [];
  const accept = async (target: string | null): Promise<void> => {
    if (!isStart && accepted?.text === text && accepted.place === place && accepted.target === target) return;
    const tips = await git({ cwd: root }, ['for-each-ref', '--format=%(objectname)', 'refs/heads']);
    writeAccepted(project, { text, place, target, tips: tips.split('\n').filter(Boolean) });
  };
  return { ...loaded, text, cause: 'edit', events: keys.length > 0 ? [{ type: 'team_changed', keys }] : [], accept };
}

/** Passes over this checkout's team file until it is edited. The daemon comes here without anyone having asked for it. */
export async function keepTeamIn(project: Project): Promise<void> {
  const accepted = readAccepted(project);
  const passedOver = { text: readTeamFile(project.root), place: await placeOf(project.root) };
  if (accepted) writeAccepted(project, { ...accepted, passedOver });
}

async function placeOf(root: string): Promise<string> {
  return `${root} ${await headRef({ root, gitDir: gitDirOf(root) })}`;
}

async function findCause(
  root: string,
  accepted: Accepted,
  text: string | null,
  place: string,
): Promise<TeamInForce['cause']> {
  if (isDeepStrictEqual(accepted.passedOver, { text, place })) return 'git';
  // git writes the files before it moves HEAD, so halfway through a switch they look edited.
  const checkout = { root, gitDir: gitDirOf(root) };
  if (runningGits([checkout]).some(({ command }) => command !== 'commit')) return 'unsure';
  const isUncommitted = text !== (await readCommitted(root, 'HEAD'));
  if (!isUncommitted && operationInProgress(checkout)) return 'unsure';
  const isHome = place === accepted.place || place === `${root} refs/heads/${accepted.target}`;
  const isEdit = isUncommitted || (await isNewCommit(root, accepted)) || (isHome && !(await isStashed(root, accepted)));
  if (text !== readTeamFile(root)) return 'unsure';
  return isEdit ? 'edit' : 'git';
}

/** Tells whether the user has committed this version since the text was accepted. An amend or a rebase only copies one. */
async function isNewCommit(root: string, { tips }: Accepted): Promise<boolean> {
  const names = ['HEAD', ...tips].map((commit) => `${commit}:${TEAM_FILE}\n`).join('');
  const [now = '', ...known] = (await git({ cwd: root }, ['cat-file', '--batch-check'], names)).split('\n');
  if (known.includes(now) || now.endsWith(' missing')) return false;
  const unpublished = ['HEAD', '--stdin', '--not', '--remotes', '--tags'];
  const walk = ['rev-list', '-1', '--ignore-missing', ...unpublished, '--', TEAM_FILE];
  return (await tryGit({ cwd: root }, walk, tips.map((tip) => `^${tip}\n`).join(''))).stdout !== '';
}

/** Tells whether the accepted text is an uncommitted edit that a stash now holds. */
async function isStashed(root: string, { text }: Accepted): Promise<boolean> {
  const walk = ['rev-list', '--walk-reflogs', `-${STASHES_SEARCHED}`, 'refs/stash', '--'];
  for (const stash of (await tryGit({ cwd: root }, walk)).stdout.split('\n').filter(Boolean)) {
    // A stash's first parent was HEAD, and its third holds the untracked files.
    const stashed = (await readCommitted(root, stash)) ?? (await readCommitted(root, `${stash}^3`));
    if (stashed === text && (await readCommitted(root, `${stash}^1`)) !== text) return true;
  }
  return false;
}

/** Reads the team file of a commit as `readTeamFile` would read it from a checkout. */
async function readCommitted(root: string, commit: string): Promise<string | null> {
  const { exitCode, stdout } = await tryGit({ cwd: root }, ['cat-file', '--filters', `${commit}:${TEAM_FILE}`]);
  return exitCode === 0 ? normalizeText(stdout) : null;
}

/** Names the keys that differ, two levels deep. It never gives a value, nor a name from deeper down, which may be secret. */
function changedKeys(before: unknown, after: unknown, path: string[] = []): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  const [old, now] = [before, after].map((value) => z.record(z.string(), z.unknown()).safeParse(value ?? {}).data);
  if (!old || !now || path.length === 2) return [path.join('.')];
  return Object.keys({ ...old, ...now }).flatMap((key) => changedKeys(old[key], now[key], [...path, key]));
}

function acceptedPath({ commonDir }: Project): string {
  return join(commonDir, 'ctxd-team', 'accepted.json');
}

function readAccepted(project: Project): Accepted | null {
  const text = readIfPresent(acceptedPath(project));
  return text === null ? null : checked(Accepted, parseJson(text, acceptedPath(project)), acceptedPath(project));
}

function writeAccepted(project: Project, accepted: Accepted): void {
  mkdirSync(dirname(acceptedPath(project)), { recursive: true, mode: 0o700 });
  replaceFile(acceptedPath(project), JSON.stringify(accepted), { durable: true });
}
