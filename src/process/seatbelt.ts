import { isWithinAny, type Mounts, realPaths } from './mounts.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** Builds the arguments that run a command in macOS's sandbox. Of the rules that match a path, the last one holds. */
export function seatbeltArgs(mounts: Mounts): string[] {
  const parameters: string[] = [];
  // Paths go in as parameters, so that none is ever read as part of the profile.
  const rule = (what: string, paths: string[]): string[] =>
    paths.map((path) => `(${what} (subpath (param "P${parameters.push(path) - 1}")))`);
  const masked = realPaths([...mounts.maskedFolders, ...mounts.maskedFiles]);
  const own = realPaths([mounts.own]);
  const readable = realPaths(mounts.ownReadOnly).filter((path) => isWithinAny(path, masked));
  const profile = [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    ...rule('allow file-write*', ['/dev', ...realPaths(mounts.writable)]),
    ...rule('deny file-write*', [...realPaths(mounts.readOnly), ...masked]),
    // Metadata stays readable, since the clone's real path leads through a masked folder.
    ...rule('deny file-read-data', masked),
    ...rule('deny network-outbound', masked),
    ...rule('allow file-read-data', [...readable, ...own]),
    ...rule('allow file-write*', own),
    ...rule('allow network-outbound', own),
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
