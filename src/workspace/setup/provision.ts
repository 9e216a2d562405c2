import { chmodSync, existsSync, rmSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../../core/json.ts';
import { excerpt, oneLine } from '../../core/text.ts';
import { liesInside, removeFolder } from '../../files/folder.ts';
import { sha256 } from '../../files/hash.ts';
import { extensionOf } from '../../files/path-kinds.ts';
import { readIfPresent } from '../../files/read.ts';
import { replaceFile } from '../../files/write.ts';
import type { Clone } from '../../git/clone.ts';
import type { Objects } from '../../git/objects.ts';
import { entryAt, TreeFilter, textOf } from '../../git/trees.ts';
import type { Env } from '../../process/run.ts';
import { setupHome } from '../sandbox/policy.ts';
import { listIdleVariables } from '../services/services.ts';
import { type SetupContext, SetupFailed } from '../setup-context.ts';
import { runShell } from '../shell.ts';
import { buildSpawnOptions } from '../spawn-options.ts';
import { copyIn, expandCopies, writeEnvFiles } from './copies.ts';
import { lstatIfPresent, takeFingerprint } from './fingerprint.ts';
import { buildScriptsLine, copiesLocalPackage, onlyInstalls } from './install-scripts.ts';
import { Outputs, RecordedOutputs } from './outputs.ts';
import { EVERYTHING, identifyInputs, traceReads } from './reads.ts';

const Provided = RecordedOutputs.extend({
  /** The key covers the settings, the manifests and the copied files. */
  key: z.string(),
  /** The setup also read these, so a change to one makes its outputs stale. `identifyInputs` gives the values. */
  inputs: z.record(z.string(), z.string()).default({}),
  /** This line renews the generated outputs without an install, where the project's own install scripts made them. */
  scripts: z.string().nullable().default(null),
  copied: z.array(z.string()).default([]),
});
type Provided = z.infer<typeof Provided>;

/** These files decide what a setup installs. */
const MANIFEST =
  /(^|\/)(package\.json|.*[.-]lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|.*\.patch|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Pipfile|Cargo\.toml|go\.(mod|sum|work)|Gemfile|composer\.json|pom\.xml|build\.gradle(\.kts)?|mix\.exs)$/;

/** pnpm and uv would link both clones to one store, so that an edit in one, or even a new link, changed the other. */
const NO_HARD_LINKS = {
  pnpm_config_package_import_method: 'clone-or-copy',
  UV_LINK_MODE: 'copy',
};

interface Place {
  folder: string;
  clone: Clone;
  objects: Objects;
  /** The clone stays in use for many jobs, so it pays to watch its files. */
  isLasting: boolean;
}

/** Tracks what `workspace.setup` and `workspace.copy` have put into one clone, and whether it still holds. */
export class Provision {
  private current: { provided: Provided; files: Outputs } | null = null;
  private manifests: { setup: string; filter: TreeFilter } | null = null;

  constructor(private readonly place: Place) {
    // The record is not synced to disk, so a power cut can tear it. The setup then runs again.
    const provided = Provided.safeParse(parseObject(readIfPresent(this.recordPath) ?? '')).data;
    if (provided) this.current = { provided, files: new Outputs(place.folder, provided, place.isLasting) };
  }

  get outputs(): string[] {
    return this.current?.provided.outputs ?? [];
  }

  /** Returns the environment with the virtualenv that the setup made, in place of the one that the user had activated. */
  activated(env: Env): Env {
    const folders = this.outputs.map((path) => join(this.place.folder, path));
    const virtualenv = folders.find((folder) => existsSync(join(folder, 'pyvenv.cfg')));
    if (!virtualenv) return env;
    return { ...env, VIRTUAL_ENV: virtualenv, PATH: [join(virtualenv, 'bin'), env.PATH].join(delimiter) };
  }

  /** Says whether what is installed can serve this tree, if need be after `renew`. */
  async canServe(tree: string, context: SetupContext): Promise<boolean> {
    const { provided } = this.current ?? {};
    if (provided?.key !== (await this.computeKey(tree, context))) return false;
    if (provided.scripts === null && (await this.listChangedInputs(tree)).length > 0) return false;
    return this.isIntact(context.team.workspace.cache);
  }

  /** The check also removes whatever was added to the installed files. */
  async isIntact(cache: string[]): Promise<boolean> {
    return (await this.current?.files.isIntact(cache)) ?? true;
  }

  /** Puts the generated files back as the setup left them, and says whether that worked. */
  async restoreGenerated(cache: string[]): Promise<boolean> {
    return (await this.current?.files.restoreGenerated(cache)) ?? true;
  }

  async mayHoldBuild(cache: string[]): Promise<boolean> {
    return (await this.current?.files.mayHoldBuild(cache, this.current.provided.copied)) ?? false;
  }

  writeEnvFiles(services: Env, context: SetupContext): void {
    const paths = this.current?.provided.rewritten ?? [];
    writeEnvFiles(this.place.folder, paths, { ...listIdleVariables(context.team), ...services }, context);
  }

  forget(): void {
    this.current?.files.close();
    this.current = null;
    rmSync(this.recordPath, { force: true });
  }

  /** Runs the setup in a clone that holds the tree and nothing else. */
  async install(tree: string, context: SetupContext): Promise<void> {
    const { setup, copy, cache } = context.team.workspace;
    const key = await this.computeKey(tree, context);
    await removeFolder(setupHome(this.place.folder));
    const nothing = { key, outputs: [], rewritten: [], copied: [], inputs: {}, scripts: null };
    if (setup === null && copy.length === 0) return this.record(nothing, cache);

    const tracked = await this.place.clone.tracked();
    const rewritten = this.copyIn(tracked, context);
    const read = setup === null ? [] : await this.run(setup, tracked, context);
    const outputs = await this.listOutputs(tree, cache);
    const copied = expandCopies(context.project.root, copy);
    const learned = setup === null ? {} : await this.learnInputs(setup, tree, read);
    await this.record({ ...nothing, outputs, rewritten, copied, ...learned }, cache);
  }

  /** Makes the generated outputs those of the tree that the clone now holds. Returns false if only `install` can. */
  async renew(tree: string, context: SetupContext): Promise<boolean> {
    if (!this.current) return false;
    const { provided, files } = this.current;
    const { setup, cache } = context.team.workspace;
    const changed = await this.listChangedInputs(tree);
    if (!(await files.restoreGenerated(cache))) return false;
    if (changed.length === 0) return true;
    if (provided.scripts === null || setup === null) return false;

    const programs = files.listGeneratedPrograms();
    this.forget();
    await files.removeGenerated();
    const tracked = await this.place.clone.tracked();
    const rewritten = this.copyIn(tracked, context);
    const read = await this.run(provided.scripts, tracked, context).catch((error: unknown) => {
      if (error instanceof SetupFailed) return undefined;
      throw error;
    });
    // Whatever the scripts did not read or make again may be the package manager's own doing.
    const isExplained = (input: string): boolean => !read || read.includes(input) || !tracked.includes(input);
    const isMadeAgain = (path: string): boolean => existsSync(join(this.place.folder, path));
    if (read === undefined || !changed.every(isExplained) || !provided.generated.every(isMadeAgain)) return false;
    // It is the package manager that makes a workspace's `bin` executable, and not its build.
    for (const path of programs.filter((each) => liesInside(this.place.folder, each))) {
      if (lstatIfPresent(join(this.place.folder, path))?.isFile()) chmodSync(join(this.place.folder, path), 0o755);
    }
    const { inputs } = await this.learnInputs(setup, tree, read && [...read, ...Object.keys(provided.inputs)]);
    await this.record({ ...provided, outputs: await this.listOutputs(tree, cache), rewritten, inputs }, cache);
    return true;
  }

  private get recordPath(): string {
    return `${this.place.folder}.setup.json`;
  }

  private async record(found: Omit<Provided, 'seal' | 'generated' | 'backup'>, cache: string[]): Promise<void> {
    const { folder, isLasting } = this.place;
    const provided = { ...found, ...(await Outputs.record(folder, found, cache)) };
    this.current = { provided, files: new Outputs(folder, provided, isLasting) };
    replaceFile(this.recordPath, JSON.stringify(provided));
  }

  private async computeKey(tree: string, { project, team }: SetupContext): Promise<string> {
    const { setup, copy, passEnv } = team.workspace;
    const paths = expandCopies(project.root, copy);
    const copied = takeFingerprint({ folder: project.root, paths, except: [] });
    const manifests = setup === null ? [] : [...(await this.manifestFilter(setup).filesOf(tree))].sort();
    return sha256(JSON.stringify([this.place.folder, setup, paths, passEnv, copied, manifests]));
  }

  private async listChangedInputs(tree: string): Promise<string[]> {
    const inputs = this.current?.provided.inputs ?? {};
    const now = await identifyInputs(this.place.objects, tree, Object.keys(inputs));
    return Object.keys(inputs).filter((input) => now[input] !== inputs[input]);
  }

  /** `read` is null where the file system could not tell, and a setup that may build anything then depends on everything. */
  private async learnInputs(
    setup: string,
    tree: string,
    read: string[] | null,
  ): Promise<Pick<Provided, 'inputs' | 'scripts'>> {
    const { objects } = this.place;
    const manifests = new Map<string, string>();
    for (const path of (read ?? ['package.json']).filter((each) => basename(each) === 'package.json')) {
      manifests.set(path, await textOf(objects, await entryAt(objects, tree, path)));
    }
    const line = buildScriptsLine(setup, manifests);
    const mayBuild = line !== null || !onlyInstalls(setup);
    const others = (read ?? (mayBuild ? [EVERYTHING] : [])).filter((path) => !MANIFEST.test(path));
    // Package managers list folders to find packages, and nearly every program lists the top one.
    const atTop = others.filter((path) => !path.includes('/') && extensionOf(path));
    const inputs = mayBuild
      ? [...others, ...atTop.map((path) => `*.${extensionOf(path)}`)]
      : others.filter((path) => !path.endsWith('/'));
    const areEnough = read !== null && onlyInstalls(setup) && !copiesLocalPackage(setup, manifests);
    return { inputs: await identifyInputs(objects, tree, [...new Set(inputs)]), scripts: areEnough ? line : null };
  }

  private copyIn(tracked: string[], context: SetupContext): string[] {
    const envFiles = copyIn(this.place.folder, new Set(tracked), context);
    writeEnvFiles(this.place.folder, envFiles, listIdleVariables(context.team), context);
    return envFiles;
  }

  /** Runs a line, and returns what it read. */
  private async run(command: string, tracked: string[], context: SetupContext): Promise<string[] | null> {
    const spawnOptions = buildSpawnOptions(this.place.folder, context, [], 'setup');
    const report = context.log.report.bind(context.log);
    // pnpm 10 reads npm's variables, and npm warns about one that it does not know.
    const olderPnpm = /\bpnpm\b/.test(command) ? { npm_config_package_import_method: 'clone-or-copy' } : {};
    const env = { ...spawnOptions.env, ...listIdleVariables(context.team), ...NO_HARD_LINKS, ...olderPnpm, CI: 'true' };
    const { timeoutSeconds } = context.team.verify;
    return traceReads(this.place.folder, tracked, async () => {
      report({ type: 'check', stage: 'setup', command });
      const { red, output, durationMs } = await runShell(command, { ...spawnOptions, env }, timeoutSeconds, report);
      report({ type: 'checked', command, red, durationMs });
      if (red !== null) throw new SetupFailed(`The setup \`${oneLine(command)}\` ${red}.`, excerpt(output, 4000));
    });
  }

  private async listOutputs(tree: string, cache: string[]): Promise<string[]> {
    const { clone } = this.place;
    await clone.refreshIndex();
    // A setup may rewrite a tracked file, such as a lockfile. That is not part of anyone's change.
    await clone.restore(tree);
    return (await clone.untracked(cache, true)).map((path) => path.replace(/\/$/, ''));
  }

  private manifestFilter(setup: string): TreeFilter {
    if (this.manifests?.setup !== setup) {
      // A script that the setup line names is part of the setup.
      const named = new Set(setup.split(/[\s;&|'"]+/).map((word) => word.replace(/^\.\//, '')));
      this.manifests = {
        setup,
        filter: new TreeFilter(this.place.objects, (path) => MANIFEST.test(path) || named.has(path)),
      };
    }
    return this.manifests.filter;
  }
}
