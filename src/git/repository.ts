import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CtxdError, UsageError } from '../core/errors.ts';
import type { Pin } from '../core/schema/feature.ts';
import type { Project } from '../files/project.ts';
import { BatchProcess } from '../process/batch.ts';
import { listConfigFiles, stampFiles } from './config-files.ts';
import { fields, type GitPlace, git, gitCommand, tryGit } from './git.ts';
import { Objects } from './objects.ts';

const NAMELESS = 'ctxd <ctxd@localhost>';

/** Gives access to the user's repository. Only landing ever touches a work tree, an index or a branch that exists. */
export class Repository {
  readonly place: GitPlace;
  readonly objects: Objects;
  /**
   * The vault is a second object store, for pins and for whatever holds a hidden one. It sees the repository's objects, while the
   * repository, and so an agent's clone, sees none of its.
   */
  readonly vault: Objects;
  readonly vaultDir: string;
  private readonly refWriter: BatchProcess;
  private settings: { listing: string; values: Map<string, string> } | null = null;
  private configFiles: string[] = [];
  private configStamp: string | null = null;
  private identities: Promise<string[]> | null = null;

  /** `location` holds git's variables for a git directory that is not the checkout's own. */
  constructor(
    readonly project: Project,
    location: GitPlace['env'] = {},
  ) {
    const scratch = join(project.stateDir, 'scratch');
    this.place = { cwd: project.root, env: location };
    this.vaultDir = join(project.dataDir, 'vault');
    mkdirSync(this.vaultDir, { recursive: true, mode: 0o700 });
    const alternate = JSON.stringify(join(project.commonDir, 'objects'));
    const env = { ...location, GIT_OBJECT_DIRECTORY: this.vaultDir, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternate };
    this.objects = new Objects(this.place, scratch);
    this.vault = new Objects({ cwd: project.root, env }, scratch, {
      cwd: project.root,
      env: { ...location, GIT_OBJECT_DIRECTORY: this.vaultDir },
    });
    this.refWriter = new BatchProcess(gitCommand(this.place, ['update-ref', '-m', 'ctxd', '--stdin']));
  }

  /** Chooses the store for trees and commits that hold these pins. */
  storeFor(pins: readonly Pin[]): Objects {
    return pins.some(({ hidden }) => hidden) ? this.vault : this.objects;
  }

  async head(): Promise<string> {
    const commit = await this.objects.resolve('HEAD^{commit}');
    if (commit) return commit;
    throw new UsageError(`${this.project.root} has no commit yet. Run \`git add -A && git commit -m "Start"\` first.`);
  }

  /** Returns null while HEAD is detached. */
  async currentBranch(): Promise<string | null> {
    return (await git(this.place, ['branch', '--show-current'])) || null;
  }

  branchTip(branch: string): Promise<string | null> {
    return this.objects.resolve(`refs/heads/${branch}^{commit}`);
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return commit === of || (await tryGit(this.place, ['merge-base', '--is-ancestor', commit, of])).exitCode === 0;
  }

  /** Returns a value from git's configuration, as it was at the last reload. Keys are lower case. */
  async config(key: string): Promise<string | undefined> {
    return (this.settings?.values ?? (await this.reloadConfig())).get(key);
  }

  /** Returns a text that changes whenever one of the settings with such a key does. */
  async configMatching(key: RegExp): Promise<string> {
    const values = this.settings?.values ?? (await this.reloadConfig());
    return [...values].flatMap(([name, value]) => (key.test(name) ? `${name}=${value}\n` : [])).join('');
  }

  /**
   * Reads git's configuration again if one of its files has changed, as each job does. simple-git is not used for it, since it merges file by file,
   * and so lets an included file win over the lines that follow the include.
   */
  async reloadConfig(): Promise<ReadonlyMap<string, string>> {
    const stamp = stampFiles(this.configFiles);
    if (this.settings && stamp === this.configStamp) return this.settings.values;
    const listing = await git(this.place, ['config', '--list', '--show-origin', '-z']);
    // If the list of files grows, the stamp cannot match, and the next call reads once more.
    this.configStamp = stamp;
    this.configFiles = listConfigFiles(listing, this.project);
    if (listing === this.settings?.listing) return this.settings.values;
    // The batch processes read the configuration only as they start, which they do again on their next use.
    if (this.settings) this.close();
    this.identities = null;
    // Origin and setting take turns. The command line holds ctxd's own overrides.
    const settings = fields(listing).filter(
      (_field, index, all) => index % 2 === 1 && all[index - 1] !== 'command line:',
    );
    const pairs = settings.map((setting) => setting.split(/\n(.*)/s));
    this.settings = { listing, values: new Map(pairs.map(([name = '', value = 'true']) => [name, value])) };
    return this.settings.values;
  }

  async isOn(key: string): Promise<boolean> {
    return /^(true|yes|on|1)$/i.test((await this.config(key)) ?? '');
  }

  async hasIdentity(): Promise<boolean> {
    return (await this.readIdentity('COMMITTER')) !== NAMELESS;
  }

  /** `forPeople` signs the commit if the repository signs, which `commit-tree` would not do by itself. */
  async commit(store: Objects, tree: string, parents: string[], message: string, forPeople = false): Promise<string> {
    if (forPeople) await this.reloadConfig();
    if (forPeople && (await this.isOn('commit.gpgsign'))) {
      return git(store.place, [
        'commit-tree',
        '-S',
        ...parents.flatMap((parent) => ['-p', parent]),
        '-m',
        message,
        tree,
      ]);
    }
    this.identities ??= Promise.all([this.readIdentity('AUTHOR'), this.readIdentity('COMMITTER')]);
    const [author, committer] = await this.identities;
    const now = gitTime(new Date());
    const headers = [
      `tree ${tree}`,
      ...[...new Set(parents)].map((parent) => `parent ${parent}`),
      `author ${author} ${now}`,
      `committer ${committer} ${now}`,
    ];
    return store.writeCommit(`${headers.join('\n')}\n\n${message.trimEnd()}\n`);
  }

  /** With `expected`, it fails unless the ref is there now. With null, it fails if the ref exists. */
  async updateRef(ref: string, commit: string, expected?: string | null): Promise<void> {
    if (/[\s\0]/.test(ref)) throw new CtxdError(`"${ref}" is not a valid ref.`);
    const update = expected === null ? `create ${ref} ${commit}` : `update ${ref} ${commit} ${expected ?? ''}`.trim();
    await this.refWriter.ask(`start\n${update}\ncommit\n`, async (reader) => [
      await reader.line(),
      await reader.line(),
    ]);
  }

  /** Copies a commit that is about to land out of the vault. */
  async publish(commit: string, base: string): Promise<void> {
    if (await this.objects.resolve(`${commit}^{commit}`)) return;
    const pack = join(this.project.commonDir, 'objects', 'pack', 'pack');
    await git(this.vault.place, ['pack-objects', '-q', '--revs', pack], `${commit}\n^${base}\n`);
  }

  close(): void {
    for (const each of [this.objects, this.vault, this.refWriter]) each.close();
  }

  /** Returns the name and address that git itself would use. */
  private async readIdentity(role: 'AUTHOR' | 'COMMITTER'): Promise<string> {
    const { exitCode, stdout } = await tryGit(this.place, ['var', `GIT_${role}_IDENT`]);
    return exitCode === 0 ? stdout.slice(0, stdout.lastIndexOf('>') + 1) : NAMELESS;
  }
}

/** Formats a date in git's internal way, such as `1112911993 +0200`. */
function gitTime(date: Date): string {
  const minutes = Math.abs(date.getTimezoneOffset());
  const zone = String(Math.floor(minutes / 60) * 100 + (minutes % 60)).padStart(4, '0');
  return `${Math.floor(date.getTime() / 1000)} ${date.getTimezoneOffset() > 0 ? '-' : '+'}${zone}`;
}
