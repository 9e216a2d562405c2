// Setting up a sandbox takes longer than a quick check runs. So while programs follow each other closely in one folder,
// the next one's enclosure is made ahead of time, with a shell that waits in it to become the program.
import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { keepAlive } from './keep-alive.ts';
import { quoted } from './quote.ts';
import type { Env } from './run.ts';
import { type SpawnOptions, type Started, start } from './start.ts';

interface Standby extends Started {
  /** The enclosure that it stands in. */
  fingerprint: string;
  /** Its shell has started and has not ended. One that is still starting may yet fail, which no program must pay for. */
  isWaiting: boolean;
}

/** What is kept of a folder for a short time after a program has started there. */
interface Recent {
  standby: Standby | null;
  expiry: NodeJS.Timeout;
}

export const RECENT_MS = 1000;
/**
 * It is given a line break, which stands for those within the words, and the folder, since bubblewrap falls back on
 * another without a word. `read` takes one line and leaves the rest of stdin to the program.
 */
const WAIT = 'test . -ef "$2" && echo && IFS= read -r ctxd_command && eval "$ctxd_command"';
/** These say which feature a program runs for, and are set last. Any other variable is part of the enclosure. */
const JOB_VARIABLE = /^CTXD_(FEATURE_ID|ATTEMPT)$/;

const recents = new Map<string, Recent>();

/** Starts a program, through the standby if that has exactly the enclosure which a new start would make. */
export function startQuickly(argv: readonly string[], spawnOptions: SpawnOptions): Started {
  const { cwd } = spawnOptions;
  const recent = recents.get(cwd);
  clearTimeout(recent?.expiry);
  const next: Recent = { standby: null, expiry: setTimeout(() => dropStandby(cwd), RECENT_MS).unref() };
  recents.set(cwd, next);
  if (!recent) return start(argv, spawnOptions);

  const { standby } = recent;
  const fingerprint = fingerprintOf(spawnOptions);
  const line = commandLine(argv, spawnOptions.env);
  const fits = standby?.fingerprint === fingerprint && standby.isWaiting && !line.includes('\0');
  if (fits) {
    keepAlive(standby.child, true);
    standby.child.stdin.write(line);
  } else if (standby) void end(standby);
  const started = fits ? standby : start(argv, spawnOptions);
  // Node stands still while it forks, so that waits until the program has been given its input.
  setImmediate(() => {
    if (recents.get(cwd) === next) next.standby = standBy(spawnOptions, fingerprint);
  });
  return started;
}

/** They would end with this process anyway, but a moment after it. */
export async function dropStandbys(): Promise<void> {
  await Promise.all([...recents.keys()].map(dropStandby));
}

export async function dropStandby(cwd: string): Promise<void> {
  const recent = recents.get(cwd);
  recents.delete(cwd);
  clearTimeout(recent?.expiry);
  if (recent?.standby) await end(recent.standby);
}

/** Whatever keeps it from starting, the next program meets and reports. */
function standBy(spawnOptions: SpawnOptions, fingerprint: string): Standby | null {
  try {
    const shell = ['/bin/sh', '-c', WAIT, 'ctxd', '\n', spawnOptions.cwd];
    const { child, tree } = start(shell, { ...spawnOptions, env: lasting(spawnOptions.env) });
    child.on('error', () => {});
    if (child.pid === undefined) return null;
    const standby = { child, tree, fingerprint, isWaiting: false };
    child.stdout.once('data', () => {
      standby.isWaiting = child.exitCode === null && child.signalCode === null;
    });
    child.once('exit', () => {
      standby.isWaiting = false;
    });
    keepAlive(child, false);
    return standby;
  } catch {
    return null;
  }
}

/** A mount, like a working folder, holds on to a file and not to its name, so a file that was replaced must show. */
function fingerprintOf({ cwd, env, marker, sandbox }: SpawnOptions): string {
  const files = [...new Set([cwd, ...sandbox.filter((word) => isAbsolute(word))])].map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return [stats?.dev, stats?.ino, stats?.birthtimeMs];
  });
  return JSON.stringify([lasting(env), marker, sandbox, files]);
}

function lasting(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !JOB_VARIABLE.test(name)));
}

function commandLine(argv: readonly string[], env: Env): string {
  const exports = Object.entries(env).flatMap(([name, value]) =>
    JOB_VARIABLE.test(name) && value !== undefined ? `export ${name}=${quoted(value)};` : [],
  );
  const command = [...exports, 'exec', ...argv.map(quoted)].join(' ');
  return `${command.replaceAll('\n', () => `'"$1"'`)}\n`;
}

function end({ child, tree }: Standby): Promise<void> {
  for (const stream of child.stdio) stream?.destroy();
  return tree.kill();
}
