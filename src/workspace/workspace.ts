import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { CtxdError } from '../core/errors.ts';
import type { Team } from '../core/team.ts';
import { isByProduct } from '../files/path-kinds.ts';
import { readIfReadable } from '../files/read.ts';
import { Clone, type CloneSetup } from '../git/clone.ts';
import { MODE, type Objects } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { findSubmodules, type Submodule, type SubmoduleEdit, takeSubmoduleEdits } from '../git/submodules.ts';
import { diffTrees, entryAt, TreeFilter, undo } from '../git/trees.ts';
import { within } from '../git/work.ts';
import { teamAt } from '../team/absent.ts';
import { Provision, type SetupContext, SetupFailed } from './provision.ts';

/** A job starts from the files of `tree`, while the clone's own git calls `head` HEAD. */
export interface Start {
  tree: string;
  head: string;
  /** The commit is in the vault. */
  hasHiddenPins?: boolean;
}

export interface Snapshot {
  tree: string;
  /** These ignored files were left behind, and are now gone. */
  ignored: string[];
  /** Files that the setup had installed were changed. */
  patchedSetup: boolean;
  /** This names the files that no commit can hold, and where they were moved. */
  setAside: string | null;
  submoduleEdits: SubmoduleEdit[];
}

/** Running or installing leaves these, also where no .gitignore says so. The repository's own rules come first. */
const NEVER_WORK = ['__pycache__/', 'node_modules/', '.DS_Store'];
/** A setup installs these rather than builds them. */
const INSTALLED =
  /(^|\/)(node_modules|\.?venv|vendor|__pycache__|\.yarn|\.pnp\..*)(\/|$)|\.egg-info$|[.-]lock(\.\w+)?$/;

const CONVERSIONS = /^(filter\.|core\.(autocrlf|eol|symlinks|attributesfile)$)/;

/** While this file exists, the clone in the folder holds an agent's files that git could not store. */
export function unsavedPath(folder: string): string {
  return `${folder}.unsaved.json`;
}

/** A workspace is one of the two private clones, with what setup has put into it. */
export class Workspace {
  readonly folder: string;
  readonly provision: Provision;
  /** The holder is whoever last opened it. Anyone else has to open it again. */
  holder: object | null = null;
  private readonly setup: CloneSetup;
  private readonly clone: Clone;
  private readonly links: TreeFilter;
  private submodules: Submodule[] = [];
  /** These are the cache's paths for the tree that the clone holds. */
  private cache: string[] = [];

  constructor(
    name: string,
    private readonly repo: Repository,
    private readonly objects: Objects,
  ) {
    const { stateDir, commonDir } = repo.project;
    this.folder = join(stateDir, name);
    this.setup = {
      folder: this.folder,
      gitDir: commonDir,
      index: `${this.folder}.index`,
      env: objects.place.env ?? {},
      excludes: () => readGlobalExcludes(repo),
      conversions: () => repo.configMatching(CONVERSIONS),
    };
    this.clone = new Clone(this.setup);
    this.provision = new Provision(this.folder, objects);
    this.links = new TreeFilter(objects, (_path, { mode }) => mode === MODE.submodule);
  }

  /** Leaves the tree's files, the setup's output and the cache, and nothing else. */
  async open(start: Start, given: SetupContext): Promise<void> {
    this.assertSaved();
    const context = { ...given, team: await teamAt(given.team, this.objects, start.tree) };
    const { setup, copy, cache } = context.team.workspace;
    const key = await this.provision.computeKey(start.tree, context);
    const provided = this.provision.isCurrent(key, context);
    if (!provided) this.provision.forget();
    await this.show(start, cache);
    if (provided) return;
    if (setup === null && copy.length === 0) return this.provision.record(key, [], cache);

    await this.provision.install(context);
    // A setup may rewrite a tracked file, such as a lockfile. That is not part of anyone's change.
    await this.restore(start.tree);
    const outputs = await this.clone.untracked(cache, true);
    this.provision.record(
      key,
      outputs.map((path) => path.replace(/\/$/, '')),
      cache,
    );
  }

  /** If the agent's own earlier edit broke a manifest, it must still get in, with what the `sound` tree installs. */
  async openToRepair(start: Start, sound: string, context: SetupContext): Promise<void> {
    try {
      await this.open(start, context);
    } catch (error) {
      if (!(error instanceof SetupFailed)) throw error;
      await this.open({ ...start, tree: sound }, context);
      await this.openToRead(start, context);
    }
  }

  /** Checks out files that a job is expected to want. Whatever goes wrong here, that job meets and reports. */
  async warm(tree: string, team: Team): Promise<void> {
    await this.listCache(tree, team)
      .then((cache) => this.reset(tree, cache))
      .catch(() => {});
  }

  /** Opens the clone for an agent that only reads, and so needs no setup. */
  async openToRead(start: Start, { team }: SetupContext): Promise<void> {
    await this.show(start, await this.listCache(start.tree, team));
  }

  /** Learns where the tree's submodules are, and changes no file. A new daemon needs that to save a dead one's work. */
  async findSubmodules(tree: string): Promise<void> {
    const links = (await entryAt(this.objects, tree, '.gitmodules')) ? await this.links.filesOf(tree) : [];
    const commits = [...links].map(([path, { id }]): [string, string] => [path, id]);
    this.submodules = await findSubmodules(this.repo.project.root, this.setup, commits);
  }

  /** Puts the tracked files back, and leaves untracked ones. */
  async restore(tree: string): Promise<void> {
    await this.clone.restore(tree);
    for (const { clone, commit } of this.submodules) await clone.restore(commit);
  }

  /** Lists the files that the commands so far have left. */
  leftovers(): Promise<string[]> {
    return this.clone.untracked([...this.provision.outputs, ...this.cache], false);
  }

  /** Says whether the clone holds files that outlive a run and may have been built, perhaps from another tree. */
  mayKeepBuild({ copy }: Team['workspace']): boolean {
    const { cache } = this;
    const made = this.provision.outputs.filter((path) => !INSTALLED.test(path) && !copy.includes(path));
    if (made.length > 0 || cache.some((path) => existsSync(join(this.folder, path)))) return true;
    // A generator may write among the installed packages, as Prisma does.
    return this.provision.listWrittenSinceSetup(cache).some((path) => !isByProduct(path));
  }

  /** Takes the agent's files. Ignored ones are then removed, so that no check can reach them from the other clone. */
  async snapshot(startTree: string, team: Team): Promise<Snapshot> {
    const cache = await this.listCache(startTree, team);
    const kept = [...this.provision.outputs, ...cache];
    const edits = await takeSubmoduleEdits(this.submodules);
    const taken = await this.clone.snapshot(kept);
    const changes = await diffTrees(this.objects, startTree, taken.tree);
    const isKept = within(kept);
    const notWork = changes.filter(
      ({ path, before, after }) => after?.mode === MODE.submodule || (!before && isKept(path)),
    );
    // If the next tree lacks a submodule, its folder must go.
    if (this.submodules.length > 0) this.clone.forget();
    return {
      tree: await undo(this.objects, taken.tree, notWork),
      ignored: taken.ignored,
      patchedSetup: !this.provision.isIntact(cache),
      setAside: taken.setAside,
      submoduleEdits: edits,
    };
  }

  private async listCache(tree: string, team: Team): Promise<string[]> {
    return (await teamAt(team, this.objects, tree)).workspace.cache;
  }

  private async reset(tree: string, cache: string[]): Promise<void> {
    this.assertSaved();
    this.cache = cache;
    await this.clone.reset(tree, [...this.provision.outputs, ...cache]);
  }

  private assertSaved(): void {
    if (!existsSync(unsavedPath(this.folder))) return;
    throw new CtxdError(`${this.folder} holds an agent's files that git could not store, so no job can use it yet.`);
  }

  private async show({ tree, head, hasHiddenPins }: Start, cache: string[]): Promise<void> {
    this.holder = null;
    await this.repo.reloadConfig();
    await this.reset(tree, cache);
    this.clone.lend();
    await this.clone.renewDotGit(head, hasHiddenPins ? [this.repo.vaultDir] : []);
    await this.findSubmodules(tree);
    for (const { clone, commit } of this.submodules) {
      await clone.restore(commit);
      await clone.renewDotGit(commit);
      await clone.clean([]);
    }
  }
}

async function readGlobalExcludes(repo: Repository): Promise<string> {
  const standard = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  const path = (await repo.config('core.excludesfile'))?.replace(/^~(?=\/)/, homedir()) ?? standard;
  return [...NEVER_WORK, readIfReadable(resolve(repo.project.root, path)) ?? ''].join('\n');
}
