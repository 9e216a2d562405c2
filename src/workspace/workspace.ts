import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { CtxdError } from '../core/errors.ts';
import type { Team } from '../core/team.ts';
import { readIfReadable } from '../files/read.ts';
import { Clone, type CloneSetup } from '../git/clone.ts';
import { CloneRefs } from '../git/clone-refs.ts';
import { selectCloneSettings } from '../git/dot-git.ts';
import { MODE, type Objects } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { findSubmodules, type Submodule, type SubmoduleEdit, takeSubmoduleEdits } from '../git/submodules.ts';
import { diffTrees, entryAt, TreeFilter, undo } from '../git/trees.ts';
import { within } from '../git/work.ts';
import type { SpawnOptions } from '../process/supervise.ts';
import { teamAt } from '../team/absent.ts';
import { FolderModes } from './folder-modes.ts';
import { removeLocalFiles } from './local-files.ts';
import { Neighbours } from './neighbours.ts';
import type { Occupant } from './sandbox/policy.ts';
import { listIdleVariables, Services } from './services/services.ts';
import { Provision } from './setup/provision.ts';
import { type SetupContext, SetupFailed } from './setup-context.ts';
import { buildSpawnOptions } from './spawn-options.ts';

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
  /** Files that no commit can hold are moved away, and this says which and where. */
  setAside: string | null;
  submoduleEdits: SubmoduleEdit[];
}

/** Running, installing or an agent CLI leaves these, also where no .gitignore says so. The repository's own rules come first. */
const NEVER_WORK = [
  '__pycache__/',
  'node_modules/',
  '.DS_Store',
  '**/.claude/worktrees/',
  '**/.gemini/worktrees/',
  '**/.claude/agent-memory-local/',
  '**/.claude/settings.local.json',
];

const CONVERSIONS = /^(filter\.|core\.(autocrlf|eol|symlinks|attributesfile)$)/;

/** While this file exists, the clone in the folder holds an agent's files that git could not store. */
export function unsavedPath(folder: string): string {
  return `${folder}.unsaved.json`;
}

/** A workspace is one of the two private clones, with what setup has put into it. */
export class Workspace {
  readonly folder: string;
  readonly provision: Provision;
  readonly neighbours: Neighbours;
  /** The holder is whoever last opened it. Anyone else has to open it again. */
  holder: object | null = null;
  private readonly setup: CloneSetup;
  private readonly clone: Clone;
  private readonly links: TreeFilter;
  private readonly folderModes: FolderModes;
  private readonly services = new Services();
  private readonly refs: CloneRefs;
  private submodules: Submodule[] = [];
  /** The cache's paths depend on the tree that the clone holds. */
  private cache: string[] = [];
  private shown: Start | null = null;

  constructor(
    name: string,
    private readonly repo: Repository,
    private readonly objects: Objects,
    { isLasting = false } = {},
  ) {
    const { stateDir, commonDir } = repo.project;
    this.folder = join(stateDir, name);
    this.setup = {
      folder: this.folder,
      gitDir: commonDir,
      checkout: repo.project.root,
      index: `${this.folder}.index`,
      env: objects.place.env ?? {},
      excludes: () => readGlobalExcludes(repo),
      conversions: () => repo.configMatching(CONVERSIONS),
    };
    this.clone = new Clone(this.setup);
    this.provision = new Provision({ folder: this.folder, clone: this.clone, objects, isLasting });
    this.neighbours = new Neighbours(repo.project, objects);
    this.folderModes = new FolderModes(this.folder, objects);
    this.refs = new CloneRefs(commonDir, repo.objects);
    this.links = new TreeFilter(objects, (_path, { mode }) => mode === MODE.submodule);
  }

  /** Leaves the tree's files, the setup's output and the cache, and nothing else. */
  async open(start: Start, given: SetupContext): Promise<void> {
    this.assertSaved();
    const context = { ...given, team: await teamAt(given.team, this.objects, start.tree) };
    await this.stopServices();
    await this.folderModes.restore(start.tree);
    if (await this.provision.canServe(start.tree, context)) {
      await this.show(start, context);
      if (await this.provision.renew(start.tree, context)) return this.provision.writeEnvFiles({}, context);
    }
    this.provision.forget();
    await this.show(start, context);
    await this.provision.install(start.tree, context);
  }

  /** Opens the clone for a run of checks, with services of its own. */
  async openForChecks(start: Start, context: SetupContext): Promise<void> {
    await this.open(start, context);
    await this.startServices(context);
  }

  /** The services last until `stopServices`, or until the clone is opened again. */
  async startServices(context: SetupContext): Promise<void> {
    await this.services.stop();
    if (Object.keys(context.team.workspace.services).length === 0) return;
    try {
      await this.services.start(() => {
        // A service may be the project's own server, which reads `.env` to find the database before it.
        this.provision.writeEnvFiles(this.services.env, context);
        const options = this.spawnOptions(context);
        return { ...options, env: this.provision.activated(options.env) };
      }, context);
    } finally {
      this.provision.writeEnvFiles(this.services.env, context);
    }
  }

  stopServices(): Promise<void> {
    this.holder = null;
    return this.services.stop();
  }

  /** Builds the options for a process in this clone, with the variables of its services. */
  spawnOptions(context: SetupContext, alsoReadable: string[] = [], occupant?: Occupant): SpawnOptions {
    const options = buildSpawnOptions(this.folder, context, alsoReadable, occupant);
    const env = { ...options.env, ...listIdleVariables(context.team), ...this.services.env };
    return { ...options, env };
  }

  /** Says whether the clone was opened on a commit's own files, with no pins or work on top. */
  async holdsPlainCommit(): Promise<boolean> {
    return this.shown !== null && this.shown.tree === (await this.objects.treeOf(this.shown.head));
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
  async openToRead(start: Start, context: SetupContext): Promise<void> {
    await this.show(start, context);
    this.provision.writeEnvFiles({}, context);
  }

  /** Learns where the tree's submodules are, and changes no file. A new daemon needs that to save a dead one's work. */
  async findSubmodules(tree: string): Promise<void> {
    const links = (await entryAt(this.objects, tree, '.gitmodules')) ? await this.links.filesOf(tree) : [];
    const commits = [...links].map(([path, { id }]): [string, string] => [path, id]);
    this.submodules = await findSubmodules(this.repo.project.root, this.setup, commits);
  }

  /** Whoever changes the folder's files calls this first, so that the next opening looks at them again. */
  lend(): void {
    this.clone.lend();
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

  /** Says whether a check may have left something for a later one besides new files: in a cache, an output or a service. */
  async mayKeepBuild({ services }: Team['workspace']): Promise<boolean> {
    const { cache } = this;
    if (Object.keys(services).length > 0 || cache.some((path) => existsSync(join(this.folder, path)))) return true;
    return this.provision.mayHoldBuild(cache);
  }

  /** Takes the agent's files. Ignored ones are then removed, so that no check can reach them from the other clone. */
  async snapshot(startTree: string, team: Team): Promise<Snapshot> {
    removeLocalFiles(this.folder);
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
      patchedSetup: !(await this.provision.isIntact(cache)),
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

  private async show(start: Start, context: SetupContext): Promise<void> {
    const { tree, head, hasHiddenPins } = start;
    await this.stopServices();
    removeLocalFiles(this.folder);
    this.shown = start;
    const settings = selectCloneSettings(await this.repo.reloadConfig(), this.repo.project.root);
    await this.reset(tree, await this.listCache(tree, context.team));
    this.clone.lend();
    await this.neighbours.link(await this.objects.treeOf(context.target?.commit ?? head));
    const refs = await this.refs.list(context.target, context.hiddenPaths);
    await this.clone.renewDotGit(head, { alsoBorrow: hasHiddenPins ? [this.repo.vaultDir] : [], settings, refs });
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
