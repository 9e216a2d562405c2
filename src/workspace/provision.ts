import { cpSync, existsSync, realpathSync, rmSync } from 'node:fs';
import { basename, delimiter, join, relative } from 'node:path';
import * as z from 'zod';
import { CtxdError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import type { Activity } from '../core/schema/job.ts';
import { TEAM_FILE } from '../core/team.ts';
import { excerpt, oneLine } from '../core/text.ts';
import { removeFolder } from '../files/folder.ts';
import { sha256 } from '../files/hash.ts';
import { readIfPresent } from '../files/read.ts';
import { replaceFile } from '../files/write.ts';
import type { Objects } from '../git/objects.ts';
import { TreeFilter } from '../git/trees.ts';
import type { JobLog } from '../journal/job-log.ts';
import type { Env } from '../process/run.ts';
import { teamAt } from '../team/absent.ts';
import { Fingerprint, listWrittenSince, restoreFingerprinted, takeFingerprint } from './fingerprint.ts';
import { setupHome } from './sandbox/policy.ts';
import { runShell } from './shell.ts';
import { buildSpawnOptions, type SandboxPolicy } from './spawn-options.ts';

/** This is the part of a job's context that a setup needs. */
export interface SetupContext extends SandboxPolicy {
  log: { report(activity: Activity): void; raw(chunk: Buffer): void; keepArtifacts?: JobLog['keepArtifacts'] };
}

/** The keys are those of the record that earlier releases left beside each clone. */
const Provided = z.object({ key: z.string(), outputs: z.array(z.string()), seal: Fingerprint });
type Provided = z.infer<typeof Provided>;

/** These files decide what a setup installs. */
const MANIFEST =
  /(^|\/)(package\.json|.*[.-]lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|.*\.patch|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Pipfile|Cargo\.toml|go\.(mod|sum|work)|Gemfile|composer\.json|pom\.xml|build\.gradle(\.kts)?|mix\.exs)$/;

/** pnpm and uv would link both clones to one store, so that an edit in one, or even a new link, changed the other. */
const NO_HARD_LINKS = {
  pnpm_config_package_import_method: 'clone-or-copy',
  UV_LINK_MODE: 'copy',
};

export class SetupFailed extends CtxdError {
  constructor(
    command: string,
    red: string,
    readonly output: string,
  ) {
    super(`The setup \`${oneLine(command)}\` ${red}.`);
  }
}

/** `workspace.copy` lists a path that cannot be copied into a clone. */
export class CopyRefused extends CtxdError {}

/** Tracks what `workspace.setup` and `workspace.copy` have put into one clone, and whether it still holds. */
export class Provision {
  private provided: Provided | null;
  private manifests: { setup: string; filter: TreeFilter } | null = null;

  constructor(
    private readonly folder: string,
    private readonly objects: Objects,
  ) {
    // The record is not synced to disk, so a power cut can tear it. The setup then runs again.
    this.provided = Provided.safeParse(parseObject(readIfPresent(this.recordPath) ?? '')).data ?? null;
  }

  get outputs(): string[] {
    return this.provided?.outputs ?? [];
  }

  /** Returns the environment with the virtualenv that the setup made, in place of the one that the user had activated. */
  activated(env: Env): Env {
    const folders = this.outputs.map((path) => join(this.folder, path));
    const virtualenv = folders.find((folder) => existsSync(join(folder, 'pyvenv.cfg')));
    if (!virtualenv) return env;
    return { ...env, VIRTUAL_ENV: virtualenv, PATH: [join(virtualenv, 'bin'), env.PATH].join(delimiter) };
  }

  /** The key is the same for two trees exactly when one setup serves both. */
  async computeKey(tree: string, { project, team }: SetupContext): Promise<string> {
    const { setup, copy } = (await teamAt(team, this.objects, tree)).workspace;
    const copied = takeFingerprint({ folder: project.root, paths: copy, except: [] });
    const manifests = setup === null ? [] : [...(await this.manifestFilter(setup).filesOf(tree))].sort();
    return sha256(JSON.stringify([this.folder, setup, copy, copied, manifests]));
  }

  isCurrent(key: string, { team }: SetupContext): boolean {
    return this.provided?.key === key && this.isIntact(team.workspace.cache);
  }

  /** The check also removes whatever was added to the outputs. */
  isIntact(cache: string[]): boolean {
    return (
      !this.provided ||
      restoreFingerprinted({ folder: this.folder, paths: this.outputs, except: cache }, this.provided.seal)
    );
  }

  listWrittenSinceSetup(cache: string[]): string[] {
    const files = { folder: this.folder, paths: this.outputs, except: cache };
    return this.provided ? listWrittenSince(files, this.provided.seal) : [];
  }

  forget(): void {
    this.provided = null;
    rmSync(this.recordPath, { force: true });
  }

  async install(context: SetupContext): Promise<void> {
    const { setup, copy } = context.team.workspace;
    for (const path of copy) this.copyIn(path, context);
    await removeFolder(setupHome(this.folder));
    if (setup === null) return;
    const spawnOptions = buildSpawnOptions(this.folder, context, [], 'setup');
    const report = context.log.report.bind(context.log);
    report({ type: 'check', stage: 'setup', command: setup });
    // pnpm 10 reads npm's variables, and npm warns about one that it does not know.
    const olderPnpm = /\bpnpm\b/.test(setup) ? { npm_config_package_import_method: 'clone-or-copy' } : {};
    const env = { ...spawnOptions.env, ...NO_HARD_LINKS, ...olderPnpm, CI: 'true' };
    const { red, output, durationMs } = await runShell(
      setup,
      { ...spawnOptions, env },
      context.team.verify.timeoutSeconds,
      report,
    );
    report({ type: 'checked', command: setup, red, durationMs });
    if (red !== null) throw new SetupFailed(setup, red, excerpt(output, 4000));
  }

  record(key: string, outputs: string[], cache: string[]): void {
    this.provided = {
      key,
      outputs,
      seal: takeFingerprint({ folder: this.folder, paths: outputs, except: cache }),
    };
    replaceFile(this.recordPath, JSON.stringify(this.provided));
  }

  private get recordPath(): string {
    return `${this.folder}.setup.json`;
  }

  private manifestFilter(setup: string): TreeFilter {
    if (this.manifests?.setup !== setup) {
      // A script that the setup line names is part of the setup.
      const named = new Set(setup.split(/[\s;&|'"]+/).map((word) => word.replace(/^\.\//, '')));
      this.manifests = {
        setup,
        filter: new TreeFilter(this.objects, (path) => MANIFEST.test(path) || named.has(path)),
      };
    }
    return this.manifests.filter;
  }

  private copyIn(path: string, { project: { root }, hiddenPaths }: SetupContext): void {
    const source = join(root, path);
    const refuse = (why: string): never => {
      throw new CopyRefused(`workspace.copy in ${TEAM_FILE} lists ${path}, ${why}.`);
    };
    if (!existsSync(source)) refuse('which is not in your checkout');
    const filter = (each: string): boolean => {
      if (basename(each) === 'pyvenv.cfg') {
        refuse(
          'which holds a virtualenv. A copy would still load your checkout, so create one in workspace.setup instead',
        );
      }
      return !hiddenPaths.includes(relative(root, each));
    };
    cpSync(realpathSync(source), join(this.folder, path), { recursive: true, verbatimSymlinks: true, filter });
  }
}
