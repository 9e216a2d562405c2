import { CtxdError } from '../core/errors.ts';
import type { RemoteJob } from '../core/schema/remote.ts';
import { oneLine } from '../core/text.ts';
import { sha256 } from '../files/hash.ts';
import { run } from '../process/run.ts';
import { type GitPlace, git, gitCommand } from './git.ts';
import { MODE, type Objects } from './objects.ts';
import type { Repository } from './repository.ts';

const TIMEOUT_SECONDS = 600;
/** The user's settings must not make a push carry anything but the refs that are named. */
const PUSH = ['push', '--quiet', '--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];

/** Carries commits between clones through a git remote, under `refs/ctxd/jobs/` and nowhere else. */
export class Transport {
  constructor(
    private readonly repo: Repository,
    private readonly remote: string,
  ) {}

  /** The name is the same in every clone of the remote, whether it is reached by ssh or by https. */
  async repositoryName(): Promise<string> {
    const url = await git(this.repo.place, ['ls-remote', '--get-url', '--', this.remote]);
    const path = url
      .replace(/(\.git)?\/*$/, '')
      .split(/[:/]/)
      .slice(-2)
      .join('/');
    return sha256(path.toLowerCase()).slice(0, 12);
  }

  async send(name: string, objects: readonly string[]): Promise<RemoteJob['refs']> {
    const open: string[] = [];
    const hidden: string[] = [];
    for (const id of new Set(objects)) ((await this.repo.objects.resolve(`${id}^{tree}`)) ? open : hidden).push(id);
    const refs = {
      open: open.length > 0 ? `refs/ctxd/jobs/${name}` : null,
      hidden: hidden.length > 0 ? `refs/ctxd/jobs/${name}-hidden` : null,
    };
    const updates = [
      ...(refs.open ? [`${await this.wrap(this.repo.objects, open)}:${refs.open}`] : []),
      ...(refs.hidden ? [`${await this.wrap(this.repo.vault, hidden)}:${refs.hidden}`] : []),
    ];
    if (updates.length > 0) await this.runAgainstRemote(this.repo.vault.place, PUSH, updates);
    return refs;
  }

  /** Fetches objects only: no ref of this clone changes. Hidden pins go into the vault, out of its agents' reach. */
  async receive({ open, hidden }: RemoteJob['refs']): Promise<void> {
    const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--refmap=', '--recurse-submodules=no'];
    if (open) await this.runAgainstRemote(this.repo.place, fetch, [open]);
    if (hidden) await this.runAgainstRemote(this.repo.vault.place, fetch, [hidden]);
  }

  async withdraw({ open, hidden }: RemoteJob['refs']): Promise<void> {
    const deletions = [open, hidden].flatMap((ref) => (ref ? `:${ref}` : []));
    if (deletions.length > 0) await this.runAgainstRemote(this.repo.place, PUSH, deletions);
  }

  /** Deletes the refs that a daemon left when it died. */
  async withdrawAll(prefix: string): Promise<void> {
    const listing = await this.runAgainstRemote(this.repo.place, ['ls-remote'], [`refs/ctxd/jobs/${prefix}*`]);
    const deletions = [...listing.matchAll(/\t(refs\/ctxd\/jobs\/\S+)$/gm)].map(([, ref]) => `:${ref}`);
    if (deletions.length > 0) await this.runAgainstRemote(this.repo.place, PUSH, deletions);
  }

  /** Writes one commit that reaches them all: commits as its parents, trees as its folders. */
  private async wrap(store: Objects, ids: string[]): Promise<string> {
    const commits: string[] = [];
    for (const id of ids) if ((await store.treeOf(id)) !== id) commits.push(id);
    const trees = ids.filter((id) => !commits.includes(id));
    const tree = await store.writeTree(new Map(trees.map((id) => [id, { mode: MODE.tree, id }])));
    return this.repo.commit(store, tree, commits, 'What a ctxd job reads\n');
  }

  private async runAgainstRemote(place: GitPlace, args: string[], refs: string[]): Promise<string> {
    const isName = /^[\w.-]+$/.test(this.remote);
    const noMirror = isName ? ['-c', `remote.${this.remote}.mirror=false`] : [];
    const { argv, cwd, env } = gitCommand(place, [...noMirror, ...args, '--', this.remote, ...refs]);
    const { exitCode, stdout, stderr } = await run(argv, { cwd, env, timeoutSeconds: TIMEOUT_SECONDS });
    if (exitCode === 0) return stdout;
    const cause = oneLine(stderr.replace(/\/\/[^/@\s]*@/g, '//'), 400);
    throw new CtxdError(`\`git ${args[0]}\` failed for queue.gitRemote: ${cause}`);
  }
}
