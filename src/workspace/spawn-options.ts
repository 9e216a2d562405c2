import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { homePaths } from '../agents/adapters.ts';
import type { Team } from '../core/team.ts';
import { cacheHome, jobMarker, type Project, stateHome } from '../files/project.ts';
import { checkoutsOf } from '../git/checkouts.ts';
import { bwrapArgs } from '../process/sandbox.ts';
import type { SpawnOptions } from '../process/supervise.ts';
import { jobEnvironment } from './environment.ts';

/** The policy decides how a job's processes are confined. */
export interface SandboxPolicy {
  project: Project;
  team: Team;
  sandboxed: boolean;
  /** These hidden pins have not landed, and the user's checkout may hold a copy of them. */
  hiddenPaths: string[];
  /** A trial masks the folders that hold its answer, and names what must stay readable inside them. */
  maskedPaths?: { masked: string[]; readable: string[] };
  signal: AbortSignal;
}

/** Package managers and compilers keep their caches in these folders of the home. */
const TOOL_PATHS = (
  '.cache .npm .yarn .pnpm-store .bun .deno .node-gyp .cargo .rustup go .m2 .gradle .nuget .dotnet .gem .bundle ' +
  '.local/state .local/share/pnpm .local/share/uv .local/share/virtualenvs .config/go'
).split(' ');
/** These variables move those caches, or an agent CLI's own files, elsewhere. */
const TOOL_VARIABLES = (
  'XDG_CACHE_HOME XDG_STATE_HOME XDG_DATA_HOME CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME GOPATH GOCACHE GOMODCACHE ' +
  'npm_config_cache PNPM_HOME PIP_CACHE_DIR UV_CACHE_DIR GRADLE_USER_HOME CLAUDE_CONFIG_DIR CODEX_HOME'
).split(' ');
export function buildSpawnOptions(folder: string, policy: SandboxPolicy, alsoReadable: string[] = []): SpawnOptions {
  const { project, sandboxed, signal } = policy;
  const roots = checkoutsOf(project).map(({ root }) => root);
  return {
    cwd: folder,
    // Should a job delete the clone's `.git`, git must not find another repository above it.
    env: { ...jobEnvironment(folder, roots, policy.team), GIT_CEILING_DIRECTORIES: dirname(folder) },
    marker: jobMarker(project),
    sandbox: sandboxed ? buildSandboxArgs(folder, roots, policy, alsoReadable) : [],
    signal,
  };
}

function buildSandboxArgs(
  folder: string,
  roots: string[],
  { project, team, hiddenPaths, maskedPaths }: SandboxPolicy,
  alsoReadable: string[],
): string[] {
  const home = homedir();
  const variables = [process.env, ...team.agents.map(({ env }) => env)];
  const movedCaches = variables.flatMap((env) => TOOL_VARIABLES.flatMap((name) => env[name] || [])).filter(isAbsolute);
  for (const path of movedCaches) makeFolder(path);
  return bwrapArgs({
    home,
    writable: [
      ...new Set(['/tmp', '/var/tmp', tmpdir()]),
      ...[...TOOL_PATHS, ...listCacheFolders(home), ...homePaths()].map((path) => join(home, path)),
      ...movedCaches,
      ...team.workspace.writable.map((path) => resolve(project.root, path.replace(/^~(?=\/|$)/, home))),
    ],
    readOnly: [...roots, project.commonDir],
    maskedFolders: [
      dirname(project.runtimeDir),
      stateHome(),
      cacheHome(),
      ...(maskedPaths?.masked ?? []),
      // The data folder comes last, since a trial's lies inside another of these, and only a mount that is on top can be sealed.
      project.dataDir,
    ],
    sealedFolders: [project.dataDir],
    maskedFiles: roots.flatMap((root) => hiddenPaths.map((path) => join(root, path))),
    own: folder,
    ownReadOnly: [...alsoReadable, ...(maskedPaths?.readable ?? [])],
  });
}

/** Finds folders such as `.standard-cache`. The command that first made one could write there, and so must the next. */
function listCacheFolders(home: string): string[] {
  return existsSync(home) ? readdirSync(home).filter((name) => /^\.(.+[-_.])?cache$/.test(name)) : [];
}

/** Only a folder that exists can be mounted, and a tool could not make it from inside. */
function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch {
    // The tool would fail without the sandbox too, and will say so itself.
  }
}
