import { rmSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { TrialJob, TrialResult } from '../../core/schema/experiment.ts';
import type { Activity } from '../../core/schema/job.ts';
import { agentOf, type Team } from '../../core/team.ts';
import { removeFolder } from '../../files/folder.ts';
import { readIfPresent } from '../../files/read.ts';
import { replaceFile } from '../../files/write.ts';
import { checkoutsOf } from '../../git/checkouts.ts';
import { git } from '../../git/git.ts';
import { MODE, type TreeEntry } from '../../git/objects.ts';
import type { Repository } from '../../git/repository.ts';
import { editTree, entryAt } from '../../git/trees.ts';
import type { JobContext } from '../../workspace/context.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { LabContext } from '../lab/bench.ts';
import { teamFor } from '../lab/team.ts';
import { gitDirsOf, openTrialRepository } from './trial-repository.ts';

/** Takes the feature from `prove` to its verdict, on a target whose tip is `start`. */
export type PlayTrial = (job: TrialJob, start: string, context: JobContext) => Promise<TrialResult>;

/** Replays a feature where nothing shows how it was solved, by the landed commit or by an earlier trial. */
export async function runTrial(job: TrialJob, outer: LabContext, bench: string, play: PlayTrial): Promise<TrialResult> {
  const { base, spec } = job.replay;
  // Written only once a trial has been tidied away. It names the newest commit that the bench has seen.
  const mark = join(bench, 'tidy');
  const seen = readIfPresent(mark);
  if (seen === null || !(await outer.repo.isAncestor(seen, base))) await removeFolder(bench);
  rmSync(mark, { force: true });

  const repo = await openTrialRepository(outer.repo, bench, base);
  let setupSawWork = false;
  const report = (activity: Activity): void => {
    setupSawWork ||= activity.type === 'check' && activity.stage === 'setup' && outer.runs.length > 0;
    outer.log.report(activity);
  };
  const context = { ...trialContext(job, outer, repo), log: { report, raw: (chunk: Buffer) => outer.log.raw(chunk) } };
  let reusable = false;
  try {
    for (const { blob } of spec.pins) await repo.vault.writeBlob(await outer.repo.vault.read(blob));
    const result = await play(job, await withArmFiles(repo, job), context);
    reusable = !setupSawWork && (await tidy(base, context).catch(() => false));
    return result;
  } finally {
    repo.close();
    await removeFolder(reusable ? join(bench, 'trial') : bench);
    if (reusable) replaceFile(mark, base);
  }
}

function trialContext(job: TrialJob, outer: LabContext, repo: Repository): JobContext {
  const { project } = outer;
  const team = trialTeam(job, outer.team);
  const { command, args } = agentOf(team, job.agent);
  const hidden = job.replay.spec.pins.filter((pin) => pin.hidden).map(({ path }) => path);
  const gitDirs = Object.values(gitDirsOf(repo.project.stateDir));
  return {
    ...outer,
    project: repo.project,
    repo,
    team,
    ...clonesOf(repo),
    hiddenPaths: [...outer.hiddenPaths, ...hidden],
    maskedPaths: {
      masked: [...checkoutsOf(project).map(({ root }) => root), project.commonDir],
      readable: [
        ...gitDirs.map((dir) => join(dir, 'objects')),
        // `git status` fails without the submodules' objects, and no answer is in them: edits there never land.
        join(project.commonDir, 'modules'),
        // The agent's own program may be kept in the checkout.
        ...[...(command ?? []), ...args].filter(isFile),
      ],
    },
  };
}

function clonesOf(repo: Repository): Pick<JobContext, 'work' | 'check'> {
  return { work: new Workspace('work', repo, repo.objects), check: new Workspace('check', repo, repo.vault) };
}

function trialTeam(job: TrialJob, team: Team): Team {
  const copy = team.workspace.copy.filter((copied) => !job.files.some(({ path }) => path === copied));
  return {
    ...teamFor(job, team),
    autoCritic: { ...team.autoCritic, enabled: false },
    context: job.context,
    workspace: { ...team.workspace, copy },
    verify: { ...team.verify, gates: job.replay.gates },
    limits: { ...team.limits, attempts: job.attempts, dayUsd: job.maxUsd },
  };
}

/** The base, amended with the arm's files. They are then no part of the Worker's change, and no commit points at them. */
async function withArmFiles(repo: Repository, { replay: { base }, files }: TrialJob): Promise<string> {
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
async function tidy(base: string, context: JobContext): Promise<boolean> {
  const { repo, team } = context;
  const start = { tree: await repo.objects.treeOf(base), head: base };
  const withoutCache = { ...context, team: { ...team, workspace: { ...team.workspace, cache: [] } } };
  // Made anew, they assume nothing about what the folders hold.
  for (const clone of Object.values(clonesOf(repo))) {
    await clone.openToRead(start, withoutCache);
    if (!clone.provision.isIntact([])) return false;
  }
  return true;
}

function isFile(word: string): boolean {
  return isAbsolute(word) && statSync(word, { throwIfNoEntry: false })?.isFile() === true;
}
