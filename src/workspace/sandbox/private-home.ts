import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { keepLinks, listEntries, listLinks, readLink } from '../../process/home-links.ts';
import { inView, isWithinAny, outermost, type PrivateHome, realPaths } from '../../process/mounts.ts';
import { type AgentFiles, isFile } from './agent-home.ts';
import { CACHES, type HomePaths, SCRATCH_PATHS, SEEDS, TOOL_FOLDERS, VERIFIED_CACHES } from './home-paths.ts';
import { makeFolderIn } from './mirror.ts';

interface HomeRequest extends Pick<PrivateHome, 'disk' | 'isReused' | 'installed'> {
  paths: HomePaths;
  agent: AgentFiles | null;
  /** This folder holds the caches that are not the user's, each under its whole path. */
  store: string;
  /** The user has opened these paths, so they stay the real ones. */
  granted: string[];
}

/** Decides what is private, shared or linked in one process's home, and makes the caches that it lacks. */
export function layOutHome({ paths, agent, store, granted, disk, isReused, installed }: HomeRequest): PrivateHome {
  const { home } = paths;
  const installs = disk !== null && !isReused;
  const isSetup = installs && agent === null;
  const isOurs = (path: string): boolean => !isWithinAny(path, granted);
  const common = [...paths.locate(VERIFIED_CACHES), ...(agent?.shared ?? [])].filter(isOurs);
  const caches = outermost([...paths.locate(CACHES), ...listCacheFolders(home), ...common]).filter(isOurs);

  const programs = paths.listProgramFolders();
  // pyenv rewrites its shims after each `pip install`, and fails the command if it cannot. Its relatives do likewise.
  const shims = realPaths(programs.filter((path) => basename(path) === 'shims'));
  // A setup's new shims must last, so they lie in its own home. Anyone else's are put back before each use.
  const lentShims = isSetup ? [] : shims.filter((path) => isOurs(path) && !isWithinAny(path, caches));
  const tools = [
    home,
    ...(isSetup ? shims : []),
    ...paths.locate(TOOL_FOLDERS),
    ...(installs ? listUserSites(home) : []),
    ...(agent?.copied.map((path) => (isFile(path) ? dirname(path) : path)) ?? []),
  ];
  const roots = outermost(tools.filter(isOurs)).filter(
    (path) => !['/', '/tmp', tmpdir()].includes(path) && makeFolder(path),
  );
  const folders = new Set(roots);
  for (let path of [...tools, ...[...caches, ...lentShims].map((each) => dirname(each))]) {
    if (!isOurs(path) || isWithinAny(path, caches)) continue;
    for (; isWithinAny(path, roots) && !folders.has(path); path = dirname(path)) folders.add(path);
  }

  const made = new Set<string>();
  makeFolderIn(store, store, made);
  // A CLI's database belongs in the user's home even if it is the first.
  for (const path of agent?.shared ?? []) makeFolder(path);
  const redirects = new Map<string, string>();
  const shared = [store];
  for (const path of caches) {
    // Only a folder that exists can be mounted, and a tool could not make it from inside.
    if (!isWithinAny(path, roots) && !makeFolder(path)) continue;
    const [real] = !agent || common.includes(path) ? realPaths([path]) : [];
    if (real === undefined) makeFolderIn(store, store + path, made);
    else shared.push(real);
    redirects.set(path, real ?? store + path);
  }
  for (const path of lentShims) {
    makeFolderIn(store, store + path, made);
    keepLinks(store + path, listLinks(path, { installed }));
    redirects.set(path, store + path);
  }
  for (const path of agent ? common.filter((each) => !caches.includes(each)) : []) {
    const [real] = realPaths([path]);
    linkInStore(store, path, real);
    shared.push(real ?? store);
  }

  return {
    folders: [...folders],
    omitted: [
      ...paths.locate(SCRATCH_PATHS),
      ...(agent ? [...agent.scratch, ...agent.transcripts, ...agent.logins] : []),
    ],
    redirects,
    shared,
    viewed: [...lentShims, ...(agent ? paths.locate(Object.keys(SEEDS)) : [])],
    toolchains: [...programs, ...shims.flatMap((path) => [join(path, '../versions'), join(path, '../installs')])],
    disk,
    isReused,
    installed,
  };
}

/** Leads from a path inside one of the store's caches to the user's folder, while that exists. */
function linkInStore(store: string, path: string, real: string | undefined): void {
  const link = store + path;
  makeFolderIn(store, dirname(link));
  if (readLink(link) === (real === undefined ? null : inView(real))) return;
  rmSync(link, { recursive: true, force: true });
  if (real !== undefined) symlinkSync(inView(real), link);
}

/** Finds folders such as `.standard-cache`. The command that made one could write there, and so must the next. */
export function listCacheFolders(home: string): string[] {
  return listEntries(home)
    .filter((entry) => /^\..+[-_.]cache$/.test(entry.name) && entry.isDirectory())
    .map(({ name }) => join(home, name));
}

/** Lists the folders in which `pip install --user` adds packages. */
function listUserSites(home: string): string[] {
  const lib = join(home, '.local', 'lib');
  const sites = listEntries(lib).map(({ name }) => join(lib, name, 'site-packages'));
  return [lib, ...sites.filter((path) => existsSync(path))];
}

export function makeFolder(path: string): boolean {
  try {
    mkdirSync(path, { recursive: true });
    return true;
  } catch {
    // The tool would fail without the sandbox too, and will say so itself.
    return false;
  }
}
