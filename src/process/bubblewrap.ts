import { mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { keepLinks, listLinks } from './home-links.ts';
import { inView, isWithinAny, type Mounts, outermost, type PrivateHome, realPaths } from './mounts.ts';
import { findProgram } from './run.ts';

/** The sandbox's PID namespace ends every descendant with it. As root it would otherwise keep the right to undo the mounts. */
const BASE = '--ro-bind / / --dev /dev --proc /proc --unshare-pid --die-with-parent --cap-drop ALL'.split(' ');

/** bubblewrap takes 9,000 words at most, and each link is three of them. */
const MOST_LINKS = 2400;
const LINK_THE_REST = 'find "$1" -mindepth 1 -maxdepth 1 -exec ln -s -t "$2" {} + 2>/dev/null; shift 2; exec "$@"';

const NO_HOME: PrivateHome = {
  folders: [],
  omitted: [],
  redirects: new Map(),
  shared: [],
  viewed: [],
  toolchains: [],
  disk: null,
  isReused: false,
  installed: null,
};

/** Builds the arguments that run a command with these mounts. Later mounts cover earlier ones. */
export function bwrapArgs(mounts: Mounts): string[] {
  const { home = NO_HOME } = mounts;
  const roots = outermost(home.folders);
  const writable = realPaths(mounts.writable).sort();
  const masked = realPaths(mounts.maskedFolders);
  const maskedFiles = realPaths(mounts.maskedFiles);
  const own = realPaths([mounts.own]);
  const anchors = [
    ...findAnchors([...own, ...writable], home),
    ...findAnchors(realPaths(home.toolchains), home).filter((path) => !home.redirects.has(path)),
  ];
  const isStore = (path: string): boolean => isWithinAny(path, masked);
  const layers = realPaths(home.installed === null ? [] : [home.installed]);
  const shared = realPaths(home.shared).sort();
  const views = outermost(realPaths([...home.folders, ...home.viewed]));

  /** A file of the user's can show at its own path, in the view, or in both. A rule must hold in each place. */
  const placesOf = (path: string): string[] => [
    ...(!isWithinAny(path, roots) || isWithinAny(path, anchors) ? [path] : []),
    ...(isWithinAny(path, [...views, ...shared]) ? [inView(path)] : []),
  ];
  const everywhere = (how: string[], paths: string[]): string[] =>
    paths.flatMap((path) => placesOf(path).flatMap((place) => [...how, place]));
  const bind = (how: string, paths: string[]): string[] => paths.flatMap((path) => everywhere([how, path], [path]));
  const view = (how: string, paths: string[]): string[] => paths.flatMap((path) => [how, path, inView(path)]);
  const redirect = (path: string): string[] => ['--bind', home.redirects.get(path) ?? path, path];
  const outside = (path: string): boolean => !isWithinAny(path, roots);
  const { args, prelude } = buildFolders({ ...home, omitted: [...home.omitted, ...maskedFiles] }, anchors);

  return [
    findProgram('bwrap') ?? 'bwrap',
    ...BASE,
    ...writable.filter(outside).flatMap((path) => ['--bind', path, path]),
    ...view('--ro-bind', views),
    ...view(
      '--bind',
      shared.filter((path) => !isStore(path)),
    ),
    ...roots.flatMap((root) => (home.disk === null ? ['--tmpfs', root] : ['--bind', home.disk + root, root])),
    ...args,
    ...[...new Set(anchors)].flatMap((path) => (home.redirects.has(path) ? redirect(path) : ['--ro-bind', path, path])),
    ...[...home.redirects.keys()].filter(outside).flatMap(redirect),
    ...bind(
      '--bind',
      writable.filter((path) => !outside(path)),
    ),
    ...bind(
      '--ro-bind',
      realPaths(mounts.readOnly).filter((path) => isWithinAny(path, [...writable, ...shared])),
    ),
    ...everywhere(['--tmpfs'], masked),
    ...everywhere(['--ro-bind', '/dev/null'], maskedFiles),
    ...view('--bind', shared.filter(isStore)),
    ...view('--ro-bind', layers),
    ...bind('--ro-bind', realPaths(mounts.ownReadOnly)),
    ...bind('--bind', own),
    ...everywhere(['--remount-ro'], realPaths(mounts.sealedFolders)),
    '--',
    ...prelude,
  ];
}

/** Returns the entries of private folders that lead to these paths. Nothing can be mounted behind a link. */
function findAnchors(paths: string[], { folders }: PrivateHome): string[] {
  return paths.flatMap((path) => {
    if (folders.includes(path) || !isWithinAny(path, folders)) return [];
    let anchor = path;
    while (!folders.includes(dirname(anchor))) anchor = dirname(anchor);
    return [anchor];
  });
}

/** Makes the private folders and their links: on the disk at once, or else by arguments. A link costs far less than a mount. */
function buildFolders(home: PrivateHome, anchors: string[]): { args: string[]; prelude: string[] } {
  const args: string[] = [];
  const prelude: string[] = [];
  const unlinked = new Set([...home.folders, ...anchors]);
  // The folder under a mount is as out of reach as it was last time, so it need not be made again.
  const mountPoints = anchors.filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  const kept = [...home.folders, ...mountPoints].map((path) => home.disk + path);
  const omitted = new Set(home.omitted);
  let room = MOST_LINKS;
  for (const folder of [...home.folders].sort()) {
    let links = [...listLinks(folder, home)].filter(([name]) => !omitted.has(`${folder}/${name}`));
    if (home.disk === null && links.length > room) {
      const [real = folder] = realPaths([folder]);
      links = links.filter(([name, target]) => target !== inView(`${real}/${name}`));
      prelude.push('/bin/sh', '-c', LINK_THE_REST, 'ctxd', inView(real), folder);
    }
    room -= links.length;
    const targets = new Map(links.map(([name, target]) => [`${folder}/${name}`, target]));
    for (const [path, source] of home.redirects) if (dirname(path) === folder) targets.set(path, inView(source));
    for (const path of unlinked) targets.delete(path);

    if (home.disk === null) {
      args.push('--dir', folder);
      for (const [path, target] of targets) args.push('--symlink', target, path);
    } else linkOnDisk(home.disk, folder, targets, home.isReused ? kept : null);
  }
  return { args, prelude };
}

/** A reused home gets exactly these links, beside the `kept` folders. In any other, what is already there stays. */
function linkOnDisk(disk: string, folder: string, targets: ReadonlyMap<string, string>, kept: string[] | null): void {
  const links = new Map([...targets].map(([path, target]) => [basename(path), target]));
  mkdirSync(disk + folder, { recursive: true });
  if (kept) {
    keepLinks(disk + folder, links, kept);
    return;
  }
  for (const name of readdirSync(disk + folder)) links.delete(name);
  for (const [name, target] of links) symlinkSync(target, join(disk + folder, name));
}
