import { accessSync, constants, existsSync, readdirSync, realpathSync } from 'node:fs';
import { join, sep } from 'node:path';
import { oneLine } from '../core/text.ts';
import { findProgram, run } from './run.ts';

/** The mounts say what a sandboxed process may do with the disk. The rest of it is read-only, and the network stays open. */
interface Mounts {
  home: string;
  /** These folders and files may be written, in the home or outside it. */
  writable: string[];
  readOnly: string[];
  /** These folders appear empty. */
  maskedFolders: string[];
  /** In these masked folders a write must fail, rather than seem to work and vanish. */
  sealedFolders: string[];
  maskedFiles: string[];
  /** The job's own paths are mounted again, even inside a masked folder. */
  own: string;
  ownReadOnly: string[];
}

/** The sandbox's PID namespace ends every descendant with it. As root it would otherwise keep the right to undo the mounts. */
const BASE = [
  '--ro-bind',
  '/',
  '/',
  '--dev',
  '/dev',
  '--proc',
  '/proc',
  '--unshare-pid',
  '--die-with-parent',
  '--cap-drop',
  'ALL',
];

/** bubblewrap takes 9,000 words at most, and each mount is three of them. */
const MOST_HOME_MOUNTS = 1000;

/** Says why there is no sandbox here, or null if there is one. Hosts can forbid namespaces, so it has to be tried. */
export async function whyNoSandbox(): Promise<string | null> {
  if (process.platform !== 'linux') return 'bubblewrap runs only on Linux';
  if (!findProgram('bwrap')) return 'bubblewrap (bwrap) is not installed';
  const { exitCode, stderr } = await run(['bwrap', ...BASE, 'true'], { timeoutSeconds: 20 });
  return exitCode === 0 ? null : `bubblewrap does not work here (${oneLine(stderr)})`;
}

/** Builds the arguments that run a command with these mounts. Later mounts cover earlier ones. */
export function bwrapArgs(mounts: Mounts): string[] {
  return [
    findProgram('bwrap') ?? 'bwrap',
    ...BASE,
    ...writableArgs(mounts),
    ...mount('--ro-bind', real(mounts.readOnly)),
    ...real(mounts.maskedFolders).flatMap((path) => ['--tmpfs', path]),
    ...real(mounts.maskedFiles).flatMap((path) => ['--ro-bind', '/dev/null', path]),
    ...mount('--ro-bind', real(mounts.ownReadOnly)),
    ...mount('--bind', real([mounts.own])),
    ...real(mounts.sealedFolders).flatMap((path) => ['--remount-ro', path]),
    '--',
  ];
}

/** Tools make new dot-folders and replace files by renaming, so the home itself is writable and its contents are not. */
function writableArgs(mounts: Mounts): string[] {
  const writable = real(mounts.writable).sort();
  const [home] = real([mounts.home]);
  if (home === undefined || home === '/' || writable.includes(home)) return mount('--bind', writable);
  const inHome = writable.filter((path) => path.startsWith(home + sep));
  const others = listOthers(home, [...mounts.writable, ...writable]);
  const homeArgs =
    others.length <= MOST_HOME_MOUNTS
      ? [...mount('--bind', [home]), ...mount('--ro-bind-try', others)]
      : [...mount('--ro-bind', [home]), ...mount('--bind', inHome)];
  const outside = writable.filter((path) => !inHome.includes(path));
  return [...mount('--bind', outside), ...homeArgs];
}

function real(paths: string[]): string[] {
  return [...new Set(paths.filter(existsSync).map((path) => realpathSync.native(path)))];
}

function mount(how: string, paths: string[]): string[] {
  return paths.flatMap((path) => [how, path, path]);
}

/** Lists everything in a folder that is not wanted and does not lead to something wanted. */
function listOthers(folder: string, wanted: string[]): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (wanted.includes(path) || !(entry.isFile() || entry.isDirectory())) return [];
    const leadsOn = entry.isDirectory() && wanted.some((each) => each.startsWith(path + sep));
    return leadsOn && canList(path) ? listOthers(path, wanted) : [path];
  });
}

function canList(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
