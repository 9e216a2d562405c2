import { cpSync, existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { TrialJob, TrialResult } from '../../core/schema/experiment.ts';
import type { Activity } from '../../core/schema/job.ts';
import { agentOf, type Team, withEscalations } from '../../core/team.ts';
import { removeFolder } from '../../files/folder.ts';
import { readIfPresent } from '../../files/read.ts';
import { replaceFile } from '../../files/write.ts';
import { checkoutsOf } from '../../git/checkouts.ts';
import { git } from '../../git/git.ts';
import { MODE, type TreeEntry } from '../../git/objects.ts';
import { Repository } from '../../git/repository.ts';
import { editTree, entryAt } from '../../git/trees.ts';
import type { JobContext } from '../../workspace/context.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { type ExperimentContext, withJobModel } from '../scratch.ts';

/** Takes the feature from `prove` to its verdict, on a target whose tip is `start`. */
export type PlayTrial = (job: TrialJob, start: string, context: JobContext) => Promise<TrialResult>;

/** Replays a feature where nothing shows how it was solved, by the landed commit or by an earlier trial. */
export async function runTrial(
  job: TrialJob,
  outer: ExperimentContext,
  scratch: string,
  play: PlayTrial,
): Promise<TrialResult> {
  const { base, spec } = job.replay;
  // The mark is written only once the clones are reset. It names the newest commit that the scratch folder has seen.
  const mark = join(scratch, 'tidy');
  const seen = readIfPresent(mark);
  if (seen === null || !(await outer.repo.isAncestor(seen, base))) await removeFolder(scratch);
  rmSync(mark, { force: true });

  const repo = await openTrialRepository(outer.repo, scratch, base);
  let setupSawWork = false;
  const report = (activity: Activity): void => {
    setupSawWork ||= activity.type === 'check' && activity.stage === 'setup' && outer.runs.length > 0;
    outer.log.report(activity);
  };
  const context = { ...trialContext(job, outer, repo), log: { report, raw: (chunk: Buffer) => outer.log.raw(chunk) } };
  let reusable = false;
  try {
    for (const { blob } of spec.pins) await repo.vault.writeBlob(await outer.repo.vault.read(blob));
    const result = await play(job, await commitArmFiles(repo, job), context);
    reusable = !setupSawWork && (await resetClones(base, context).catch(() => false));
    return result;
  } finally {
    repo.close();
    await removeFolder(reusable ? join(scratch, 'trial') : scratch);
    if (reusable) replaceFile(mark, base);
  }
}

function trialContext(job: TrialJob, outer: ExperimentContext, repo: Repository): JobContext {
  const { project } = outer;
  const team = trialTeam(job, outer.team);
  const agents = withEscalations(team, job.agent).map((name) => agentOf(team, name));
  const hidden = job.replay.spec.pins.filter((pin) => pin.hidden).map(({ path }) => path);
  const gitDirs = Object.values(gitDirPaths(repo.project.stateDir));
  return {
    ...outer,
    project: repo.project,
    repo,
    team,
    ...openClones(repo),
    hiddenPaths: [...outer.hiddenPaths, ...hidden],
    maskedPaths: {
      masked: [...checkoutsOf(project).map(({ root }) => root), project.commonDir],
      readable: [
        ...gitDirs.map((dir) => join(dir, 'objects')),
        // `git status` fails without the submodules' objects, and no answer is in them: edits there never land.
        join(project.commonDir, 'modules'),
        // The agent's own program may be kept in the checkout.
        ...agents.flatMap(({ command, args }) => [...(command ?? []), ...args]).filter(isFile),
      ],
    },
  };
}

function openClones(repo: Repository): Pick<JobContext, 'work' | 'check'> {
  return { work: new Workspace('work', repo, repo.objects), check: new Workspace('check', repo, repo.vault) };
}

function trialTeam(job: TrialJob, team: Team): Team {
  const copy = team.workspace.copy.filter((copied) => !job.files.some(({ path }) => path === copied));
  return {
    ...withJobModel(job, team),
    autoCritic: { ...team.autoCritic, enabled: false },
    context: job.context,
    workspace: { ...team.workspace, copy },
    verify: { ...team.verify, gates: job.replay.gates },
    absent: team.absent.filter((key) => key === 'setup' || key === 'cache'),
    limits: {
      ...team.limits,
      attempts: job.attempts,
      dayUsd: job.maxUsd,
      dayBilledUsd: null,
      dayTokens: null,
      blockedInARow: null,
    },
  };
}

/** Amends the base with the arm's files. They are then no part of the Worker's change, and no commit points at them. */
async function commitArmFiles(repo: Repository, { replay: { base }, files }: TrialJob): Promise<string> {
  const { objects } = repo;
  const original = await objects.treeOf(base);
  const edits: [string, TreeEntry | null][] = [];
  for (const { path, text } of files) {
    const mode = (await entryAt(objects, original, path))?.mode === MODE.executable ? MODE.executable : MODE.file;
    edits.push([path, text === null ? null : { mode, id: await objects.writeBlob(text) }]);
  }
  const tree = await editTree(objects, original, edits);
  if (tree === original) return base;
  const described = await git(repo.place, ['log', '-1', '--no-show-signature', '--format=%P%x00%B', base]);
  const [parents = '', message = ''] = described.split('\0');
  return repo.commit(objects, tree, parents.split(' ').filter(Boolean), message);
}

/** Leaves the base's files and the setup's output, and says whether that worked. A cache could hold the trial's answer. */
async function resetClones(base: string, context: JobContext): Promise<boolean> {
  const { repo, team } = context;
  const start = { tree: await repo.objects.treeOf(base), head: base };
  const withoutCache = { ...context, team: { ...team, workspace: { ...team.workspace, cache: [] } } };
  // The clones are opened anew, so that they assume nothing about what the folders hold.
  for (const clone of Object.values(openClones(repo))) {
    await clone.openToRead(start, withoutCache);
    if (!(await clone.provision.isIntact([])) || !(await clone.provision.restoreGenerated([]))) return false;
  }
  return true;
}

function isFile(word: string): boolean {
  return isAbsolute(word) && statSync(word, { throwIfNoEntry: false })?.isFile() === true;
}

/**
 * A scratch folder holds two git directories. The history has what a trial may know, and later trials add to it. The
 * trial's own borrows from it, takes what the trial writes, and is thrown away.
 */
function gitDirPaths(scratch: string): { history: string; own: string } {
  return { history: join(scratch, 'history.git'), own: join(scratch, 'trial', 'repo.git') };
}

/** Opens a repository that holds the commit and its ancestors, and not one object more. */
async function openTrialRepository(source: Repository, scratch: string, commit: string): Promise<Repository> {
  const { history, own } = gitDirPaths(scratch);
  const { root, commonDir } = source.project;
  mkdirSync(scratch, { recursive: true });
  const format = `--object-format=${commit.length === 64 ? 'sha256' : 'sha1'}`;
  for (const each of [history, own]) await git({ cwd: scratch }, ['init', '-q', '--bare', '--template=', format, each]);

  // Version 2 lets a client ask for any commit. Tags that point into what was fetched follow by themselves.
  const transport = ['-c', 'protocol.version=2', '-c', 'protocol.file.allow=always'];
  const fetch = ['fetch', '-q', '--update-shallow', '--no-recurse-submodules', commonDir, `+${commit}:refs/heads/base`];
  const inHistory = { cwd: scratch, env: { GIT_DIR: history } };
  await git(inHistory, [...transport, ...fetch]);

  replaceFile(join(own, 'objects', 'info', 'alternates'), `${join(history, 'objects')}\n`);
  copyIfPresent(join(history, 'shallow'), join(own, 'shallow'));
  for (const name of ['exclude', 'attributes']) copyIfPresent(join(commonDir, 'info', name), join(own, 'info', name));
  const location = { GIT_DIR: own, GIT_WORK_TREE: root };
  const tags = await git(inHistory, ['for-each-ref', '--format=create %(refname) %(objectname)', 'refs/tags']);
  if (tags) await git({ cwd: root, env: location }, ['update-ref', '--stdin'], `${tags}\n`);
  await borrowSettings(source, own);
  const project = { ...source.project, commonDir: own, dataDir: join(scratch, 'trial', 'data'), stateDir: scratch };
  return new Repository(project, location);
}

/** The user's filters, line ends and LFS store apply. Nothing of a trial is for people, so nothing is signed. */
async function borrowSettings(source: Repository, gitDir: string): Promise<void> {
  const { commonDir } = source.project;
  const settings = {
    'include.path': join(commonDir, 'config'),
    'lfs.storage': resolve(commonDir, (await source.config('lfs.storage')) ?? 'lfs'),
    'commit.gpgsign': 'false',
  };
  for (const setting of Object.entries(settings)) await git({ cwd: gitDir }, ['config', '--file=config', ...setting]);
}

function copyIfPresent(from: string, to: string): void {
  if (existsSync(from)) cpSync(from, to, { dereference: true });
}
