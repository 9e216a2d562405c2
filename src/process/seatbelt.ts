import { spawnSync } from 'node:child_process';
import { isWithinAny, type Mounts, realPaths } from './mounts.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** Builds the arguments that run a command in macOS's sandbox. Of the rules that match a path, the last one holds. */
export function seatbeltArgs(mounts: Mounts): string[] {
  const parameters: string[] = [];
  // Paths go in as parameters, so that none is ever read as part of the profile.
  const rule = (what: string, paths: string[], filter = '(subpath PATH)'): string[] =>
    paths.map((path) => `(${what} ${filter.replace('PATH', `(param "P${parameters.push(path) - 1}")`)})`);
  const socket = '(remote unix-socket (subpath PATH))';
  // A cache need not exist yet.
  const writable = [...new Set(mounts.writable.map((path) => realPaths([path])[0] ?? path))];
  const masked = realPaths([...mounts.maskedFolders, ...mounts.maskedFiles]);
  const own = realPaths([mounts.own]);
  const readable = realPaths(mounts.ownReadOnly).filter((path) => isWithinAny(path, masked));
  const profile = [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    ...rule('allow file-write*', ['/dev', ...writable]),
    // A settings file is replaced through a draft and a lock that are named after it.
    ...rule(
      'allow file-write*',
      writable.filter((path) => path.endsWith('.json')),
      '(prefix PATH)',
    ),
    ...rule('deny file-write*', [...realPaths(mounts.readOnly), ...masked]),
    // Metadata stays readable, since the clone's real path leads through a masked folder.
    ...rule('deny file-read-data', masked),
    ...rule('deny network-outbound', masked, socket),
    ...rule('allow file-read-data', [...readable, ...own]),
    ...rule('allow file-write*', own),
    ...rule('allow network-outbound', own, socket),
  ];
  return [SANDBOX_EXEC, '-p', profile.join('\n'), ...parameters.map((path, index) => `-DP${index}=${path}`), '--'];
}

/** Adds a last rule to arguments that `seatbeltArgs` built. */
export function denyWrites([program = '', flag = '', profile, ...rest]: readonly string[], folder: string): string[] {
  return [
    program,
    flag,
    `${profile}\n(deny file-write* (subpath (param "READ_ONLY")))`,
    `-DREAD_ONLY=${folder}`,
    ...rest,
  ];
}

/** The agent CLIs' own sandboxes use the same program, and cannot start where even this profile fails. */
export function canUseSeatbelt(): boolean {
  return spawnSync(SANDBOX_EXEC, ['-p', '(version 1)(allow default)', '/usr/bin/true']).status === 0;
}
