import { CtxdError, UsageError } from '../../core/errors.ts';
import { listed, oneLine } from '../../core/text.ts';
import { withoutGitLocation } from '../../git/git.ts';
import { remoteNames } from '../../git/reads.ts';
import type { Repository } from '../../git/repository.ts';
import { type RunResult, run } from '../../process/run.ts';

/** This names a repository on a host such as GitHub. */
export interface Hosted {
  host: string;
  owner: string;
  name: string;
}

export interface Remote {
  name: string;
  /** This is null for a remote that is a folder. */
  hosted: Hosted | null;
}

/** A branch is pushed to one remote, and its pull request is opened on the other. They differ for a fork. */
export interface Remotes {
  push: Remote;
  base: Remote;
}

export interface Branches {
  defaultBranch: string | null;
  tips: Map<string, string>;
}

/** gh looks for the repository in this order, unless `gh repo set-default` has chosen one. */
const GH_ORDER = ['upstream', 'github', 'origin'];
/** A URL is `https://host/owner/name`, `ssh://user@host:22/owner/name` or `user@host:owner/name`. */
const HOSTED_URL = /^(?:\w+:\/\/)?(?:[^/]*@)?([^/:]+)(?::\d+\/|[:/])([^/]+)\/([^/]+?)(?:\.git)?\/?$/;
const NETWORK_SECONDS = 900;

export async function findRemotes(repo: Repository, branch: string, given: string | undefined): Promise<Remotes> {
  const names = await remoteNames(repo.project.root);
  if (names.length === 0) {
    throw new UsageError('This repository has no remote. Add one with `git remote add origin URL`.');
  }
  const configured = (await repo.config(`branch.${branch}.pushremote`)) ?? (await repo.config('remote.pushdefault'));
  const push = given ?? configured ?? (names.length === 1 ? names[0] : undefined) ?? 'origin';
  if (!names.includes(push)) {
    throw new UsageError(`There is no remote "${oneLine(push)}". Choose one of ${listed(names)} with --remote.`);
  }
  let base = GH_ORDER.find((name) => names.includes(name)) ?? push;
  for (const name of names) if ((await repo.config(`remote.${name}.gh-resolved`)) === 'base') base = name;
  const remote = async (name: string): Promise<Remote> => ({
    name,
    hosted: hostedAt((await repo.config(`remote.${name}.url`)) ?? ''),
  });
  return { push: await remote(push), base: await remote(base) };
}

export function hostedAt(url: string): Hosted | null {
  const [, host, owner, name] = (url.includes(':') && HOSTED_URL.exec(url)) || [];
  return host && owner && name ? { host, owner, name } : null;
}

/** Asks the remote itself, since the last fetch may be old. */
export async function listBranches(repo: Repository, { name }: Remote): Promise<Branches> {
  const listing = await reach(repo, ['ls-remote', '--symref', name, 'HEAD', 'refs/heads/*']);
  if (listing.exitCode !== 0) throw unreachable(`read ${name}`, listing);
  const tips = new Map<string, string>();
  for (const [, commit = '', branch = ''] of listing.stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)) {
    tips.set(branch, commit);
  }
  const declared = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing.stdout)?.[1];
  return { tips, defaultBranch: declared ?? ['main', 'master'].find((branch) => tips.has(branch)) ?? null };
}

/** Brings a branch's commits here if they are missing, and moves no ref. */
export async function fetchTip(repo: Repository, { name }: Remote, branch: string, tip: string): Promise<void> {
  if (await repo.objects.resolve(`${tip}^{commit}`)) return;
  const onlyObjects = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap='];
  const fetched = await reach(repo, ['fetch', ...onlyObjects, name, `refs/heads/${branch}`]);
  if (fetched.exitCode !== 0) throw unreachable(`fetch ${branch} from ${name}`, fetched);
}

/** Pushes this one commit to this one branch, whatever the push settings say, and only as a fast-forward. */
export async function push(repo: Repository, { name }: Remote, branch: string, commit: string): Promise<void> {
  const nothingElse = ['--no-follow-tags', '--recurse-submodules=no'];
  const pushed = await reach(repo, ['push', '--porcelain', ...nothingElse, name, `${commit}:refs/heads/${branch}`]);
  if (pushed.exitCode === 0) return;
  if (!/^!.*\[rejected\]/m.test(pushed.stdout)) throw unreachable(`push ${branch} to ${name}`, pushed);
  throw new CtxdError(
    `${branch} on ${name} has commits that yours lacks, and ctxd never forces a push. ` +
      `Merge them with \`git pull ${name} ${branch}\` on ${branch}, then run the command again.`,
  );
}

/** Unlike ctxd's other git calls, this leaves hooks on: `pre-push` is how Git LFS uploads its files. */
function reach(repo: Repository, args: string[]): Promise<RunResult> {
  const env = { ...withoutGitLocation(process.env), GIT_TERMINAL_PROMPT: '0' };
  return run(['git', ...args], { cwd: repo.project.root, env, timeoutSeconds: NETWORK_SECONDS });
}

function unreachable(action: string, { exitCode, stdout, stderr }: RunResult): CtxdError {
  const cause = exitCode === null ? `git gave no answer in ${NETWORK_SECONDS} s.` : `${stdout}${stderr}`.trim();
  return new CtxdError(`Cannot ${action}:\n${cause}\nMake that work with git alone, then run the command again.`);
}
