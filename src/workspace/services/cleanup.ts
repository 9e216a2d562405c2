import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../../core/json.ts';
import { pathsIn } from '../../files/folder.ts';
import type { Project } from '../../files/project.ts';
import { readIfPresent } from '../../files/read.ts';
import { replaceFile } from '../../files/write.ts';
import type { SpawnOptions } from '../../process/supervise.ts';
import { startWatchdog } from '../../process/watchdog.ts';
import { buildSpawnOptions, type SandboxPolicy } from '../spawn-options.ts';

/** Every process of a service carries its folder in this variable. */
export const SERVICE_MARK = 'CTXD_SERVICE_DIR';

/** The record lets a later process end a service that it did not start. */
const Started = z.object({
  dir: z.string().regex(/\/ctxd-service-\w+$/),
  stop: z.string().nullable(),
  env: z.record(z.string(), z.string().optional()),
  cwd: z.string(),
});
type Started = z.infer<typeof Started>;

/**
 * The script runs `stop` unless it is told that this was done, ends the servers that left their process group, and removes the
 * folder. Redis overwrites its own environment, so a server is also known by working in the service's private folder.
 */
const SWEEP = `dir=$1 record=$2 cwd=$3; shift 3
read -r word
[ "$word" = stopped ] || [ $# = 0 ] || (cd "$cwd"; ! command -v timeout || set -- timeout -s KILL 60 "$@"; exec "$@")
for pid in $({
  grep -lzxF "${SERVICE_MARK}=$dir" /proc/[0-9]*/environ
  find /proc/[0-9]*/cwd -maxdepth 0 -lname "$dir" -o -lname "$dir/*"
} | cut -d/ -f3); do
  # A process with a terminal is a person's shell.
  [ "$(sed 's/.*) //' /proc/$pid/stat | cut -d' ' -f5)" != 0 ] || kill -s KILL $pid
done
rm -rf "$dir" || { sleep 1; chmod -R u+rwX "$dir"; rm -rf "$dir"; }
rm -f "$record"`;

/** The path goes into shell lines, URLs and socket names as it is, so it is short and needs no quotes. */
export function makeServiceFolder(): string {
  const parent = realpathSync(tmpdir());
  return mkdtempSync(join(/^[\w./-]{1,40}$/.test(parent) ? parent : realpathSync('/tmp'), 'ctxd-service-'));
}

/** Sees to it that a service is cleaned up even if this process is killed. The function that is returned does it now. */
export function guardService(
  service: Omit<Started, 'cwd'>,
  { cwd, env, sandbox }: SpawnOptions,
  project: Project,
): (hasStopped: boolean) => Promise<void> {
  const record = join(recordFolder(project), `${basename(service.dir)}.json`);
  replaceFile(record, JSON.stringify({ ...service, cwd }), { durable: service.stop !== null });
  const stop = service.stop === null ? [] : [...sandbox, 'sh', '-c', service.stop];
  const release = startWatchdog(['/bin/sh', '-c', SWEEP, 'ctxd', service.dir, record, cwd, ...stop], env);
  return (hasStopped) => release(hasStopped ? 'stopped' : '');
}

/** Ends the services whose watchdog died with their daemon, as in a power cut. */
export async function stopLeftServices(policy: SandboxPolicy): Promise<void> {
  for (const record of pathsIn(recordFolder(policy.project))) {
    const started = Started.safeParse(parseObject(readIfPresent(record) ?? '')).data;
    if (started) {
      const options = buildSpawnOptions(started.cwd, policy);
      await guardService(started, { ...options, env: { ...options.env, ...started.env } }, policy.project)(false);
    }
    rmSync(record, { force: true });
  }
}

function recordFolder({ stateDir }: Project): string {
  return join(stateDir, 'services');
}
