import { existsSync, lstatSync, readdirSync, realpathSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import { cacheHome, type Project, stateHome } from '../files/project.ts';
import { checkoutsOf } from '../git/checkouts.ts';
import type { Objects } from '../git/objects.ts';
import { TreeFilter, textOf } from '../git/trees.ts';
import { isWithinAny } from '../process/mounts.ts';

const MANIFEST =
  /(^|\/)(package\.json|pnpm-workspace\.yaml|pyproject\.toml|setup\.py|requirements.*\.txt|Cargo\.toml|go\.(mod|work)|Gemfile|composer\.json|settings\.gradle(\.kts)?|pom\.xml|mix\.exs|pubspec\.yaml|.*\.csproj)$/;
const RELATIVE_PATH = /(?<=^|[\s"':=(>])(?:\.\.\/)+[\w@][^\s"',)<]*/g;
/** ctxd keeps these beside its clones, or will. Through a link of such a name it would write into the user's package. */
const OWN_NAME =
  /^((work|check)(\..*)?|services|scratch|context|queue|drift|lab|reviews|repository|usage\.json|worker\d+|(unstorable|attributes)-.*)$/;

export interface OutsidePath {
  manifest: string;
  /** The path starts at the top of the repository, as in `../dep`. */
  path: string;
}

/** A neighbour is a package beside the user's checkout on which a manifest depends by a path such as `../dep`. */
export class Neighbours {
  private readonly manifests: TreeFilter;
  private readonly found = new Map<string, OutsidePath[]>();

  constructor(
    private readonly project: Project,
    private readonly objects: Objects,
  ) {
    this.manifests = new TreeFilter(objects, (path) => MANIFEST.test(path));
  }

  /** Lists the paths that lead out of the repository, and that exist from the user's checkout. */
  async listOutsidePaths(tree: string): Promise<OutsidePath[]> {
    const all: OutsidePath[] = [];
    for (const [manifest, entry] of [...(await this.manifests.filesOf(tree))]) {
      const key = `${entry.id} ${manifest}`;
      if (!this.found.has(key)) {
        const named = (await textOf(this.objects, entry)).match(RELATIVE_PATH) ?? [];
        const paths = named
          .map((each) => posix.join(posix.dirname(manifest), each))
          .filter((each) => each.startsWith('../'));
        this.found.set(
          key,
          [...new Set(paths)].map((path) => ({ manifest, path })),
        );
      }
      all.push(...(this.found.get(key) ?? []));
    }
    return all.filter(({ path }) => existsSync(join(this.project.root, path)));
  }

  /** Puts a link to each neighbour beside the clones. */
  async link(tree: string): Promise<void> {
    for (const { path } of await this.listOutsidePaths(tree)) {
      const [, name = ''] = path.split('/');
      if (!this.canLink(path, name)) continue;
      const link = join(this.project.stateDir, name);
      if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() === false) continue;
      rmSync(link, { force: true });
      symlinkSync(realpathSync(join(this.project.root, '..', name)), link);
    }
  }

  /** The sandbox shows a neighbour whole, so it must be a package and hold nothing that the sandbox masks. */
  private canLink(path: string, name: string): boolean {
    if (name.startsWith('.') || OWN_NAME.test(name)) return false;
    const { project } = this;
    const folder = realpathSync(join(project.root, '..', name));
    const masked = [
      homedir(),
      stateHome(),
      cacheHome(),
      project.commonDir,
      ...checkoutsOf(project).map(({ root }) => root),
    ];
    const isPackage = (each: string): boolean =>
      statSync(each).isDirectory() && readdirSync(each).some((entry) => MANIFEST.test(entry));
    return !masked.some((each) => isWithinAny(each, [folder])) && [folder, join(project.root, path)].some(isPackage);
  }
}

/** The sandbox masks the folder of the clones, so it gets each neighbour there again, read-only. */
export function withNeighbours(sandbox: readonly string[], clone: string, { stateDir }: Project): readonly string[] {
  if (process.platform !== 'linux' || dirname(clone) !== stateDir || !existsSync(stateDir)) return sandbox;
  const links = readdirSync(stateDir, { withFileTypes: true })
    .filter((entry) => entry.isSymbolicLink() && existsSync(join(stateDir, entry.name)))
    .flatMap(({ name }) => ['--ro-bind', realpathSync(join(stateDir, name)), join(realpathSync(stateDir), name)]);
  return sandbox.toSpliced(sandbox.indexOf('--'), 0, ...links);
}
