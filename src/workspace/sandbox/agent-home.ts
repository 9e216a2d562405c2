import { constants, copyFileSync, existsSync, type FSWatcher, mkdirSync, readFileSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { CliHome } from '../../agents/adapter.ts';
import { cliHomes, environmentOf } from '../../agents/adapters.ts';
import { isOthersModelKey } from '../../agents/model-keys.ts';
import { MB } from '../../core/limits.ts';
import type { Agent } from '../../core/schema/agent.ts';
import { removeFolder } from '../../files/folder.ts';
import { listEntries } from '../../process/home-links.ts';
import { isWithinAny, realPaths } from '../../process/mounts.ts';
import { CACHES, HomePaths, PROVIDERS, SEEDS } from './home-paths.ts';
import { Login } from './logins.ts';
import { copySmallFile, makeFolderIn, mirror } from './mirror.ts';

const SETTINGS_BYTES = 16 * MB;
const METADATA_BYTES = 16 * 1024;
/** Watching can be refused or miss a folder that is new, so logins are also compared this often. */
const LOGIN_POLL_MS = 500;
const TRANSCRIPT = /\.jsonl?$|^\.project_root$/;
/** Another process may have these open, and a copy of one without its log is damaged. */
const DATABASE_OR_LOCK = /\.(sqlite(-\w+)?|lock(\.owner)?)$/;

/** An agent's CLI and its provider keep these files in the home. The paths are absolute. */
export interface AgentFiles extends CliHome {
  paths: HomePaths;
  /** Tells whether a variable is a model's key that the agent has no use for. */
  isOthersKey(name: string): boolean;
}

export function findAgentFiles(agent: Agent, team: readonly Agent[], checkout: string): AgentFiles {
  const env = environmentOf(agent, process.env);
  const paths = new HomePaths(env);
  const homes = cliHomes(agent.cli);
  const all = (key: keyof CliHome): string[] => paths.locate(homes.flatMap((home) => home[key]));
  // The checkout's settings are the user's, while the clone's could be an earlier agent's.
  const settings = [...all('settings'), ...homes.flatMap((home) => home.settings.map((path) => join(checkout, path)))];
  const switches = Object.entries(env).filter(([name, value]) => /_USE_/.test(name) && /^(1|true)$/i.test(value ?? ''));
  const clues = [
    agent.model,
    ...agent.args,
    env.OPENCODE_CONFIG_CONTENT,
    ...switches.flat(),
    ...settings.map(readText),
  ];
  const providers = PROVIDERS.filter(({ when }) => when.test(clues.join('\n')));
  return {
    paths,
    isOthersKey: (name) => isOthersModelKey(name, agent, team, clues.join('\n')),
    copied: [...all('copied'), ...paths.locate(providers.map(({ folder }) => folder))],
    shared: [...all('shared'), ...paths.locate(providers.flatMap(({ shared }) => shared))],
    settings,
    logins: all('logins'),
    transcripts: all('transcripts'),
    scratch: all('scratch'),
  };
}

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    // The CLI has no settings there.
    return '';
  }
}

/** Fills an agent's caches with links to what the user has downloaded. */
export async function seedCaches({ paths }: AgentFiles, store: string, clone: string): Promise<void> {
  for (const [seed, depth] of Object.entries(SEEDS)) {
    // Maven's repository is by far the largest of these.
    if (seed.startsWith('.m2') && !existsSync(join(clone, 'pom.xml'))) continue;
    for (const path of paths.locate([seed]).filter((each) => existsSync(each))) {
      makeFolderIn(store, store + path);
      await mirror(path, store + path, { depth, copyBytes: METADATA_BYTES });
    }
  }
  // The agent's programs may be installed in a cache too.
  const caches = paths.locate(CACHES).filter((path) => isWithinAny(path, [paths.home]));
  for (const path of realPaths(paths.listProgramFolders()).filter((each) => isWithinAny(each, caches))) {
    if (Object.keys(SEEDS).some((seed) => isWithinAny(path, paths.locate([seed])))) continue;
    makeFolderIn(store, store + path);
    await mirror(path, store + path, { depth: 1, copyBytes: -1 });
  }
}

/** An agent may have installed whole toolchains, so its home is removed while the job goes on. */
const removals = new Map<string, Promise<void>>();

/** Copies the CLI's files into a home on the disk, and keeps its logins in step until the returned function is called. */
export async function openAgentHome(files: AgentFiles, disk: string): Promise<() => void> {
  await removals.get(disk);
  // A daemon that was killed has left its agent's home behind.
  if (existsSync(disk)) await closeHome(files, disk);
  const left = [...files.scratch, ...files.transcripts, ...files.logins, ...files.shared];
  const skips = (path: string): boolean => isWithinAny(path, left) || DATABASE_OR_LOCK.test(path);
  for (const path of files.copied) {
    makeFolderIn(disk, disk + (isFile(path) ? dirname(path) : path));
    if (isFile(path)) copySmallFile(path, disk + path, Number.POSITIVE_INFINITY);
    else await mirror(path, disk + path, { depth: 2, copyBytes: SETTINGS_BYTES, skips });
  }

  const logins = files.logins.map((path) => new Login(path, disk + path));
  const sync = (): void => {
    for (const login of logins) {
      try {
        login.sync();
      } catch {
        // The next look tries again, and a full disk is reported by whatever needs it next.
      }
    }
  };
  sync();
  const names = new Set(files.logins.map((path) => basename(path)));
  const folders = realPaths(files.logins.flatMap((path) => [dirname(path), disk + dirname(path)]));
  const watchers = folders.flatMap((folder) => tryWatch(folder, (name) => names.has(name) && sync()));
  const timer = setInterval(sync, LOGIN_POLL_MS);
  return () => {
    clearInterval(timer);
    for (const watcher of watchers) watcher.close();
    sync();
    // The next opening tries again, and reports what fails.
    removals.set(
      disk,
      closeHome(files, disk).catch(() => {}),
    );
  };
}

/** The path need not exist yet, so its name has to tell. */
export function isFile(path: string): boolean {
  return path.endsWith('.json');
}

function tryWatch(folder: string, onChange: (name: string) => void): FSWatcher[] {
  try {
    return [watch(folder, (_, name) => onChange(name ?? '')).on('error', () => {})];
  } catch {
    // The user has run out of watches.
    return [];
  }
}

async function closeHome({ transcripts }: AgentFiles, disk: string): Promise<void> {
  for (const path of transcripts) if (realPaths([disk + path])[0] === disk + path) keepTranscripts(disk + path, path);
  await removeFolder(disk);
}

/** Adds the new transcripts to the user's. Nothing is overwritten, and an agent's memory files are left behind. */
function keepTranscripts(from: string, to: string): void {
  for (const entry of listEntries(from)) {
    if (entry.isDirectory()) keepTranscripts(join(from, entry.name), join(to, entry.name));
    if (!entry.isFile() || !TRANSCRIPT.test(entry.name)) continue;
    try {
      mkdirSync(to, { recursive: true, mode: 0o700 });
      copyFileSync(join(from, entry.name), join(to, entry.name), constants.COPYFILE_EXCL);
    } catch {
      // The job's own log holds the same conversation.
    }
  }
}
