import { existsSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { cliHomes, environmentOf } from '../../agents/adapters.ts';
import type { Agent } from '../../core/schema/agent.ts';
import type { Team } from '../../core/team.ts';
import { cacheHome, type Project, stateHome } from '../../files/project.ts';
import { checkoutsOf } from '../../git/checkouts.ts';
import { isWithinAny, type Mounts, outermost, realPaths } from '../../process/mounts.ts';
import { HAS_PRIVATE_HOMES, sandboxArgs } from '../../process/sandbox.ts';
import { type AgentFiles, findAgentFiles, openAgentHome, seedCaches } from './agent-home.ts';
import { CACHES, CREDENTIALS, HomePaths, SCRATCH_PATHS, VERIFIED_CACHES } from './home-paths.ts';
import { layOutHome, listCacheFolders, makeFolder } from './private-home.ts';

/** The policy decides how a job's processes are confined. */
export interface SandboxPolicy {
  project: Project;
  team: Team;
  sandboxed: boolean;
  /** These hidden pins have not landed, and the user's checkout may hold a copy of them. */
  hiddenPaths: string[];
  /** A trial masks the folders that hold its answer, and names what must stay readable inside them. */
  maskedPaths?: { masked: string[]; readable: string[] };
  signal: AbortSignal;
}

/** The home depends on who is spawned, and not on the clone. Any `other`, such as a service, has a check's rights. */
export type Occupant = 'check' | 'setup' | 'other' | AgentFiles;

/** What a setup installs in the home is kept here. Later processes in that clone can read it. */
export function setupHome(clone: string): string {
  return `${realClone(clone)}.home`;
}

function agentHome(clone: string): string {
  return `${realClone(clone)}.agent-home`;
}

/** Checks take turns and can share one home, whose links then need not be made each time. Services run side by side. */
function homeOnDisk(clone: string, occupant: Occupant): string | null {
  if (occupant === 'other') return null;
  if (occupant === 'check') return `${realClone(clone)}.check-home`;
  return occupant === 'setup' ? setupHome(clone) : agentHome(clone);
}

function cacheStore(clone: string, side: 'agent' | 'check'): string {
  return join(dirname(realClone(clone)), side === 'agent' ? 'work.caches' : 'check.caches');
}

function realClone(clone: string): string {
  return join(realPaths([dirname(clone)])[0] ?? dirname(clone), basename(clone));
}

/** Prepares an agent's home, and afterwards keeps only its logins and transcripts. */
export async function withAgentHome<Result>(
  clone: string,
  agent: Agent,
  { project, team, sandboxed }: SandboxPolicy,
  action: (occupant: Occupant) => Promise<Result>,
): Promise<Result> {
  const files = findAgentFiles(agent, team.agents, project.root);
  if (!sandboxed || !HAS_PRIVATE_HOMES) return action(files);
  await seedCaches(files, cacheStore(clone, 'agent'), clone);
  const close = await openAgentHome(files, agentHome(clone));
  try {
    return await action(files);
  } finally {
    close();
  }
}

/** Lists the folders outside a clone that builds and tests write to, for a CLI that brings its own sandbox. */
export function listToolFolders({ project, team }: SandboxPolicy): string[] {
  const paths = new HomePaths(process.env);
  // A tool cannot make this one from inside, and most of them keep their caches below it.
  for (const path of paths.locate(['.cache'])) makeFolder(path);
  const folders = [...listWrittenInPlace(paths, null), ...expandPaths(team.workspace.writable, project)];
  return outermost(realPaths(folders)).filter((path) => statSync(path).isDirectory());
}

function expandPaths(paths: string[], { root }: Project): string[] {
  return paths.map((path) => resolve(root, path.replace(/^~(?=\/|$)/, homedir())));
}

export function buildSandboxArgs(
  clone: string,
  policy: SandboxPolicy,
  occupant: Occupant,
  alsoReadable: string[],
): string[] {
  const { project, team, hiddenPaths, maskedPaths } = policy;
  const agent = typeof occupant === 'string' ? null : occupant;
  const paths = agent?.paths ?? new HomePaths(process.env);
  const roots = checkoutsOf(project).map(({ root }) => root);
  const expand = (list: string[]): string[] => expandPaths(list, project);
  // What a job made there would otherwise be in its private home. A name with an extension is taken for a file's.
  for (const path of expand(team.workspace.writable))
    if (isWithinAny(path, [homedir()]) && !extname(path)) makeFolder(path);
  const granted = realPaths(expand(team.workspace.writable));
  const opened = [...granted, ...realPaths(expand(team.workspace.readable))];
  const secrets = listSecrets(paths, team, agent, granted).filter(
    (path) =>
      !isWithinAny(
        path,
        opened.filter((each) => each !== paths.home),
      ),
  );
  const secretFolders = secrets.filter((path) => statSync(path).isDirectory());

  const mounts: Mounts = {
    writable: ['/tmp', '/var/tmp', tmpdir(), ...granted],
    readOnly: [...roots, project.commonDir],
    maskedFolders: [
      dirname(project.runtimeDir),
      stateHome(),
      cacheHome(),
      ...secretFolders,
      ...(maskedPaths?.masked ?? []),
      // The data folder comes last, since a trial's lies inside another of these, and only a mount that is on top can be sealed.
      project.dataDir,
    ],
    sealedFolders: [project.dataDir],
    maskedFiles: [
      ...roots.flatMap((root) => hiddenPaths.map((path) => join(root, path))),
      ...secrets.filter((path) => !secretFolders.includes(path)),
    ],
    own: clone,
    ownReadOnly: [
      ...alsoReadable,
      ...(maskedPaths?.readable ?? []),
      ...opened.filter((path) => isWithinAny(path, secretFolders)),
    ],
  };
  if (!HAS_PRIVATE_HOMES)
    return sandboxArgs({ ...mounts, writable: [...mounts.writable, ...listWrittenInPlace(paths, agent)] });

  const home = layOutHome({
    paths,
    agent,
    granted,
    store: cacheStore(clone, agent ? 'agent' : 'check'),
    disk: homeOnDisk(clone, occupant),
    isReused: occupant === 'check',
    installed: occupant !== 'setup' && existsSync(setupHome(clone)) ? setupHome(clone) : null,
  });
  return sandboxArgs({ ...mounts, home });
}

/** Lists the credentials, and every CLI's logins and transcripts, apart from those that this agent needs. */
function listSecrets(paths: HomePaths, team: Team, agent: AgentFiles | null, granted: string[]): string[] {
  const kept = cliHomes().flatMap(({ logins, transcripts, shared }) => [...logins, ...transcripts, ...shared]);
  const places = [paths, ...team.agents.map((each) => new HomePaths(environmentOf(each, process.env)))];
  const all = [
    ...new HomePaths({}).locate(CREDENTIALS),
    ...places.flatMap((each) => each.locate([...CREDENTIALS, ...kept])),
  ];
  const needed = realPaths(agent ? [...agent.copied, ...agent.shared] : []);
  // With a private home an agent writes its transcripts there, and has no use for earlier ones.
  const earlier = realPaths(agent && HAS_PRIVATE_HOMES ? agent.transcripts : []).filter(
    (path) => !isWithinAny(path, granted),
  );
  return outermost(realPaths([...new Set(all)]).filter((path) => !isWithinAny(path, needed) || earlier.includes(path)));
}

/** Without a private home, tools have to write the user's own caches and a CLI its own folder. */
function listWrittenInPlace(paths: HomePaths, agent: AgentFiles | null): string[] {
  return [
    ...paths.locate([...CACHES, ...VERIFIED_CACHES, ...SCRATCH_PATHS, 'Library/Caches', 'Library/pnpm/store']),
    ...listCacheFolders(paths.home),
    // The system's caches for this user lie beside the temporary folder.
    join(dirname(tmpdir()), 'C'),
    ...(agent ? [...agent.copied, ...agent.shared, ...agent.scratch, join(paths.home, 'Library/Keychains')] : []),
  ];
}
