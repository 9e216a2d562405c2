import { UsageError } from '../../core/errors.ts';
import { featureNamed } from '../../core/ids.ts';
import { passingFeatures, type State } from '../../core/machine/state.ts';
import type { Entry } from '../../core/schema/events.ts';
import type { Replay } from '../../core/schema/experiment.ts';
import type { Team } from '../../core/team.ts';
import { listed, shortCommit } from '../../core/text.ts';
import type { Repository } from '../../git/repository.ts';
import { editTree, entryAt, textOf } from '../../git/trees.ts';
import { atEntry, badEntry } from '../file.ts';
import { ARMS, type Experiment } from './file.ts';
import { findLandings, type Landing } from './landings.ts';
import type { LeftOut } from './results.ts';

export interface ChosenTasks {
  tasks: Landing[];
  leftOut: LeftOut[];
}

interface Sources {
  repo: Repository;
  team: Team;
  state: State;
  entries: Entry[];
}

/** Tasks come in the order that they landed, which lets each trial reuse the setup of the one before. */
export async function chooseTasks(
  experiment: Experiment,
  { repo, team, state, entries }: Sources,
): Promise<ChosenTasks> {
  const ids = new Set(resolveIds(experiment, state));
  const landings = findLandings(entries, ids);
  const leftOut = [...ids]
    .filter((id) => !landings.has(id))
    .map((id) => ({ id, reason: 'No work of a Worker has landed for it.' }));
  const tasks: Landing[] = [];
  for (const [id, landing] of landings) {
    const { landed } = landing.replay;
    const reason = whyUnfit(landing.replay);
    if (reason) leftOut.push({ id, reason });
    else if (await repo.objects.resolve(`${landed}^{commit}`)) tasks.push(await dropHints(landing, repo, team));
    else leftOut.push({ id, reason: `Its commit ${shortCommit(landed)} is no longer in the repository.` });
  }
  const [first] = leftOut;
  if (experiment.tasks !== null && first) {
    throw badEntry(experiment.path, 'tasks', `${first.id} cannot be replayed. ${first.reason} Take it off the list.`);
  }
  if (tasks.length === 0) {
    const why = first ? ` ${first.id} is passed over. ${first.reason}` : '';
    throw new UsageError(
      `There is no landed feature to replay.${why} Land some with \`ctxd add\` and \`ctxd run\` first.`,
    );
  }
  await assertRemovalsApply(experiment, tasks, repo, team);
  return { tasks, leftOut };
}

function whyUnfit({ spec }: Replay): string | null {
  if (spec.kind === 'chore' && spec.verification === null)
    return 'It has no test of its own, so any change would pass.';
  return spec.groundwork ? "Its tests need the Planner's edits to files that are not pinned." : null;
}

function resolveIds({ path, tasks }: Experiment, state: State): string[] {
  if (tasks === null) return passingFeatures(state).map(({ spec }) => spec.id);
  return tasks.map((id, index) => atEntry(path, `tasks[${index}]`, () => featureNamed(state, id).spec.id));
}

/**
 * If another feature landed between two attempts, the parent's feature list holds the notes given in between. Such a
 * task starts from the parent's other files, with no history.
 */
async function dropHints(landing: Landing, repo: Repository, { featureFile }: Team): Promise<Landing> {
  const { replay, laterNotes } = landing;
  if (featureFile === null || laterNotes.length === 0) return landing;
  const tree = await repo.objects.treeOf(replay.base);
  const list = await textOf(repo.objects, await entryAt(repo.objects, tree, featureFile));
  if (!laterNotes.some((note) => list.includes(JSON.stringify(note)))) return landing;
  const base = await repo.commit(repo.objects, await editTree(repo.objects, tree, [[featureFile, null]]), [], 'Start');
  return { ...landing, replay: { ...replay, base } };
}

/** Removing a file that no task has is a slip, and would pay for a comparison of equal arms. */
async function assertRemovalsApply(
  { path: file, arms }: Experiment,
  tasks: Landing[],
  { objects }: Repository,
  team: Team,
): Promise<void> {
  const isInAnyTask = async (path: string): Promise<boolean> => {
    for (const { replay } of tasks) if (await entryAt(objects, await objects.treeOf(replay.base), path)) return true;
    return team.workspace.copy.includes(path);
  };
  for (const [arm, other] of [ARMS, ARMS.toReversed()] as (typeof ARMS)[]) {
    for (const { path, text } of arms[arm].files) {
      const otherAddsIt = arms[other].files.some((each) => each.path === path && each.text !== null);
      if (text !== null || otherAddsIt || (await isInAnyTask(path))) continue;
      const ids = listed(tasks.map(({ replay }) => replay.spec.id));
      const problem = `It is not in the parent commit of ${ids}, so removing it changes nothing.`;
      throw badEntry(file, `${arm}.files.${path}`, `${problem} Check its name, or have the other arm add it.`);
    }
  }
}
