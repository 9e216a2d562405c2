import { UsageError } from '../../core/errors.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { count, oneLine, shortCommit } from '../../core/text.ts';
import { closingPhrases } from '../../core/view/commit-message.ts';
import { findTarget } from '../../daemon/target.ts';
import { fields, git } from '../../git/git.ts';
import type { Repository } from '../../git/repository.ts';
import type { Loaded } from '../../journal/read.ts';
import { loadRedactor } from '../../secrets/known.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { type Commit, type Description, describeFeatures } from './features.ts';
import type { Route } from './gh.ts';
import { inertBlock } from './markdown.ts';
import { type Branches, fetchTip, findRemotes, listBranches, type Remote, type Remotes } from './remote.ts';

export interface Wanted {
  drift?: boolean;
  base?: string;
  remote?: string;
}

/** A proposal says what would be pushed where, and what the pull request would say. */
export interface Proposal extends Route, Description {
  remote: Remote;
  commit: string;
  warnings: string[];
}

const DRIFT_TITLE = 'Bring the instruction files up to date';

/** Proposes the target to the remote's default branch, or the drift fix to the target. It changes no ref. */
export async function propose(repo: Repository, loaded: Loaded, wanted: Wanted): Promise<Proposal> {
  const { state } = loaded;
  const { team } = await loadTeamInForce(repo.project);
  const target = await findTarget(repo, state, team);
  const fixBranch = state.drift?.fix?.branch ?? null;
  const branch = wanted.drift ? fixBranch : target.branch;
  const commit = branch && (await repo.branchTip(branch));
  if (!branch || !commit) {
    throw new UsageError(
      wanted.drift
        ? 'No drift fix is open. The daemon prepares one when drift is high; see `ctxd drift`.'
        : `Nothing has landed on ${target.branch} yet. See \`ctxd status\`.`,
    );
  }

  const remotes = await findRemotes(repo, branch, wanted.remote);
  const branches = await listBranches(repo, remotes.base);
  const base = wanted.base ?? (wanted.drift ? target.branch : branches.defaultBranch);
  const fork = forkOf(remotes);
  if (branch === base || (branch === branches.defaultBranch && fork === null)) throw baseItselfError(branch, fixBranch);
  const { name: baseName, tip } = await fetchBase(repo, remotes.base, base, branches);
  const commits = await commitsBetween(repo, tip, commit);
  const route = `${branch} that ${baseName} on ${remotes.base.name} lacks`;
  if (commits.length === 0) throw new UsageError(`There is nothing on ${route}. See \`ctxd status\`.`);

  const description = wanted.drift
    ? await describeFix(repo, commits, target)
    : describeFeatures(repo.project, loaded, commits, remotes.base.hosted);
  if (!description) throw new UsageError(`There is no feature on ${route}. Use \`gh pr create\` for other commits.`);
  const warnings = commits.flatMap(({ id, message }) =>
    closingPhrases(message).map(
      (phrase) => `The commit ${shortCommit(id)} says "${oneLine(phrase)}", so merging it closes that issue.`,
    ),
  );
  const redactor = await loadRedactor(repo.project, team);
  const body = (room: number): string => redactor.withoutKnown(description.body(room));
  return { ...redactor.shown(description), body, branch, base: baseName, fork, remote: remotes.push, commit, warnings };
}

function forkOf({ push, base }: Remotes): string | null {
  if (!push.hosted || !base.hosted) return null;
  return push.hosted.owner.toLowerCase() === base.hosted.owner.toLowerCase() ? null : push.hosted.owner;
}

function baseItselfError(branch: string, fixBranch: string | null): UsageError {
  return new UsageError(
    `${branch} is the base branch itself, so pushing it would skip the pull request. Nothing was pushed. ` +
      `Give ctxd a branch of its own with "targetBranch": "ctxd" in ${TEAM_FILE}; \`git branch ctxd ${branch}\` ` +
      `starts it with what has landed.${fixBranch ? ' For the open drift fix, run `ctxd pr --drift`.' : ''}`,
  );
}

async function fetchBase(
  repo: Repository,
  remote: Remote,
  name: string | null,
  { tips }: Branches,
): Promise<{ name: string; tip: string }> {
  const tip = name === null ? undefined : tips.get(name);
  if (name === null || tip === undefined) {
    const missing = name === null ? 'default branch' : `branch "${oneLine(name)}"`;
    throw new UsageError(`${remote.name} has no ${missing} to merge into. Push it first, or choose one with --base.`);
  }
  await fetchTip(repo, remote, name, tip);
  return { name, tip };
}

async function commitsBetween(repo: Repository, base: string, head: string): Promise<Commit[]> {
  const format = '--format=%H %(trailers:key=Ctxd-Feature,valueonly,separator=%x20)%n%B';
  const options = ['-z', '--reverse', '--no-show-signature', format];
  const log = await git(repo.place, ['log', ...options, `${base}..${head}`, '--']);
  return fields(log).map((record) => {
    const lineEnd = record.indexOf('\n');
    const [id = '', featureId = ''] = record.slice(0, lineEnd).split(' ');
    return { id, featureId, message: record.slice(lineEnd + 1) };
  });
}

/** A fix stands on the target, whose own commits must not go out with it. */
async function describeFix(
  repo: Repository,
  commits: Commit[],
  target: { branch: string; commit: string },
): Promise<Description> {
  const own = await commitsBetween(repo, target.commit, commits.at(-1)?.id ?? '');
  if (own.length < commits.length) {
    throw new UsageError(
      `The fix stands on ${count(commits.length - own.length, 'commit')} of ${target.branch} that the base lacks. ` +
        `Push ${target.branch} first, with \`ctxd pr\` or \`git push\`, or take the fix with \`git merge\`.`,
    );
  }
  const messages = commits.map(({ message }) => message.trim()).join('\n\n');
  // The text gets a quarter of the room, because joiners and a long fence can make the block that much longer.
  const body = (room: number): string =>
    '`ctxd drift` found instructions that no longer match the repository.\n\n' +
    inertBlock(messages.slice(0, room / 4));
  return { subject: DRIFT_TITLE, title: DRIFT_TITLE, featureIds: [], body };
}
