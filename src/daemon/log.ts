import { existsSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import pino, { type Logger } from 'pino';
import { LIMITS } from '../core/limits.ts';
import type { Project } from '../files/project.ts';

export function daemonLogPath(project: Project): string {
  return join(project.dataDir, 'daemon.log');
}

/** Opens the daemon's own log of JSON lines. At the size limit it becomes `daemon.log.1` and starts again. */
export function openLog(project: Project): Logger {
  const path = daemonLogPath(project);
  let bytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  // The journal reports a full disk; the log must not end the daemon over it.
  const file = pino
    .destination({ dest: path, sync: true, mode: 0o600, maxLength: LIMITS.logBytes })
    .on('error', () => {});
  const write = (line: string): void => {
    bytes += Buffer.byteLength(line);
    if (bytes > LIMITS.logBytes && existsSync(path)) {
      renameSync(path, `${path}.1`);
      file.reopen();
      bytes = Buffer.byteLength(line);
    }
    file.write(line);
  };
  return pino({ base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime }, { write });
}
