import { posix } from 'node:path';
import type { Gates } from '../../core/schema/outcome.ts';
import type { ProjectFiles } from './files.ts';

export type Ecosystem = 'node' | 'python' | 'go' | 'cargo' | 'maven' | 'gradle' | 'ruby' | 'dotnet';

/** A folder's `names` are only those that detection cares for. */
export interface Folder extends ProjectFiles {
  path: string;
  names: string[];
}

export interface Install {
  command: string;
  folder: string;
}

/** A manifest's conventions give these commands, which run in its folder. */
export interface Package extends Partial<Gates> {
  ecosystem: Ecosystem;
  folder: string;
  /** The manager is the program that installs the package and runs its checks. */
  manager: string;
  /** Its commands also cover the packages of its kind below it. */
  isWorkspace: boolean;
  /** Builds the setup from the install commands and the check commands that were taken from CI. */
  setup?(ci: { installs: Install[]; checks: string[] }): string[];
  /** The setup repeats requirements from the manifest, so it would go stale in a team file. */
  repeatsManifest?: boolean;
  /** Fits one of CI's checks to what the setup leaves in the clone. */
  adapt?(command: string): string;
  cache?: string[];
}

export type Convention = (folder: Folder) => Promise<Package | null>;

/** Only these names are looked at, so that a change to any other file cannot change what is detected. */
const TELLING =
  /^(package\.json|.*lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.yarnrc\.yml|pyproject\.toml|setup\.(py|cfg)|tox\.ini|pytest\.ini|conftest\.py|test_.*\.py|.*_test\.py|requirements.*\.txt|\.?ruff\.toml|\.?mypy\.ini|\.flake8|go\.mod|Cargo\.toml|pom\.xml|mvnw|(build|settings)\.gradle(\.kts)?|gradlew|Gemfile|Rakefile|\.rubocop\.yml|\.standard\.yml|.*\.(slnx?|[cf]sproj)|.*\/)$/;
/** A manifest in one of these is an example, a fixture or someone else's, and not a part of the product. */
const NOT_A_PART =
  /^([._].*|node_modules|vendor|third[-_]?party|external|deps|target|build|dist|out|venv|env|docs?|website|site|examples?|samples?|demos?|playgrounds?|templates?|bench\w*|fuzz|tests?|specs?|e2e|testdata|fixtures|scripts|tools|android|ios)\/$/i;
const DEPTH = 2;

async function openFolder(files: ProjectFiles, path: string): Promise<Folder> {
  return {
    path,
    names: await files.list(path, TELLING),
    list: (inner, pattern) => files.list(posix.join(path, inner), pattern),
    read: (name) => files.read(posix.join(path, name)),
  };
}

export function has({ names }: Folder, ...wanted: string[]): boolean {
  return wanted.some((name) => names.includes(name));
}

/** Finds the packages at the top, up to two folders below it, and in these further folders, outermost first. */
export async function findPackages(
  files: ProjectFiles,
  conventions: readonly Convention[],
  further: readonly string[],
): Promise<Package[]> {
  const found: Package[] = [];
  const paths = new Set(['.']);
  const visit = async (path: string): Promise<Folder> => {
    const folder = await openFolder(files, path);
    for (const convention of conventions) {
      const each = await convention(folder);
      if (each && !findOwner(found, path, each.ecosystem)?.isWorkspace) found.push(each);
    }
    return folder;
  };
  for (const path of paths) {
    const { names } = await visit(path);
    if (path !== '.' && path.split('/').length >= DEPTH) continue;
    for (const name of names) if (name.endsWith('/') && !NOT_A_PART.test(name)) paths.add(posix.join(path, name, '.'));
  }
  for (const path of new Set(further)) if (!paths.has(path)) await visit(path);
  return found;
}

/** Finds the innermost package of this kind that holds a folder. */
export function findOwner(packages: readonly Package[], folder: string, ecosystem: Ecosystem): Package | undefined {
  const holds = (outer: string): boolean => outer === '.' || `${folder}/`.startsWith(`${outer}/`);
  return packages.findLast((each) => each.ecosystem === ecosystem && holds(each.folder));
}
