import { messageOf } from '../../core/errors.ts';
import { handleCommand, noteCaveats, rejectCaveats } from '../../core/machine/commands.ts';
import { landedUnnoticed } from '../../core/machine/decide.ts';
import { activeFeature } from '../../core/machine/state.ts';
import type { Command } from '../../core/schema/command.ts';
import type { Event } from '../../core/schema/events.ts';
import type { Team } from '../../core/team.ts';
import type { Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { Journal } from '../../journal/journal.ts';
import type { Lock } from '../../journal/lock.ts';
import { teamOrDefault } from '../../secrets/known.ts';
import { type Caller, withoutTypedSecrets } from '../../secrets/typed.ts';
import { teamAt } from '../../team/absent.ts';
import { loadTeamInForce, type TeamInForce } from '../../team/in-force.ts';
import { noticeReverts } from '../reverts.ts';
import type { Acknowledgement } from '../rpc/protocol.ts';
import { findTarget } from '../target.ts';
import { add, approve, edit, type FeatureInput, fix } from './features.ts';
import { queueOneOff } from './one-off.ts';

/** Whoever holds the lock handles commands, be that the daemon or a single command. */
interface CommandDeps {
  repo: Repository;
  journal: Journal;
}

type Remarks = Pick<Acknowledgement, 'warnings' | 'imported'>;

/** Applies a command whole, or throws and changes nothing. The caller makes sure that only one runs at a time. */
export async function handleRequest(
  { repo, journal }: CommandDeps,
  typed: Command,
  caller: Caller,
): Promise<Acknowledgement> {
  await noticeLanding({ repo, journal });
  if (typed.op !== 'add') await noticeUndone({ repo, journal });
  const from = journal.bytes;
  const remarks: Remarks = { warnings: [] };
  const loaded: TeamInForce[] = [];
  let loading: Promise<TeamInForce> | undefined;
  const load = (): Promise<TeamInForce> => (loading ??= loadTeamInForce(repo.project));
  // Only some commands read the team file, so that a broken one cannot keep anyone from pausing or blocking.
  const readTeam = async (): Promise<Team> => {
    const inForce = await load();
    loaded.push(inForce);
    remarks.warnings.push(...inForce.warnings);
    return inForce.team;
  };
  const command = await withoutTypedSecrets(typed, {
    project: repo.project,
    caller,
    target: journal.state.target?.commit,
    loadTeam: () => teamOrDefault(load()),
    warnings: remarks.warnings,
  });
  const events = await decideEvents(command, { repo, journal, readTeam }, caller.root, remarks);
  journal.append([...(loaded[0]?.events ?? []), ...events]);
  // The command is on record by now, so it must not be reported as failed.
  await loaded[0]
    ?.accept(journal.state.target?.branch ?? null)
    .catch((error) => remarks.warnings.push(messageOf(error)));
  return { ids: [...new Set(events.flatMap(subjectOf))], ...remarks, from };
}

export async function handleAlone(project: Project, lock: Lock, command: Command): Promise<Acknowledgement> {
  const journal = await Journal.open(project, lock);
  const repo = new Repository(project);
  try {
    return await handleRequest({ repo, journal }, command, { root: project.root, env: process.env });
  } finally {
    repo.close();
    journal.close();
  }
}

/** After a crash or on a full disk, the target may have moved before the journal said so. No command can undo that. */
async function noticeLanding({ repo, journal }: CommandDeps): Promise<void> {
  const { state } = journal;
  const feature = activeFeature(state);
  if (feature?.progress.phase !== 'land' || !state.target) return;
  const { commit } = feature.progress.verified.candidate;
  const tip = await repo.branchTip(state.target.branch);
  if (tip && (await repo.isAncestor(commit, tip))) journal.append(landedUnnoticed(state, feature, commit));
}

/** A command such as `retry` may come straight after a `git revert`, before any daemon has looked. */
async function noticeUndone({ repo, journal }: CommandDeps): Promise<void> {
  const { state } = journal;
  // A verifier that is running on the older target could make the feature pass again.
  if (!state.target || state.job?.task === 'recheck') return;
  const tip = await repo.branchTip(state.target.branch);
  if (tip) journal.append(await noticeReverts(repo, state, tip));
}

async function decideEvents(
  command: Command,
  { repo, journal, readTeam }: CommandDeps & { readTeam(): Promise<Team> },
  root: string,
  remarks: Remarks,
): Promise<Event[]> {
  const { warnings } = remarks;
  const { state } = journal;
  const withInput = async (decide: (input: FeatureInput) => Promise<Event[]>): Promise<Event[]> => {
    const team = await readTeam();
    const { branch, commit } = await findTarget(repo, state, team);
    const firstUse: Event[] = state.target ? [] : [{ type: 'target_seen', branch, commit }];
    return [...firstUse, ...(await decide({ repo, state, team, root, tip: commit, warnings }))];
  };
  switch (command.op) {
    case 'add':
      return withInput((input) => add(input, command.drafts));
    case 'import':
      return withInput(async (input) => {
        // The importer is loaded late, so that `ctxd add` does not pay for it.
        const { events, imported } = await (await import('./import.ts')).importList(input, command.list);
        remarks.imported = imported;
        return events;
      });
    case 'edit':
      return withInput((input) => edit(input, command.id, command.changes));
    case 'approve':
      return withInput((input) => approve(input, command.ids));
    case 'fix':
      return withInput((input) => fix(input, command.id, command.finding));
    case 'errand':
      if (command.errand.task === 'undo') {
        const { errand } = command;
        // The module is loaded late, so that `ctxd add` does not pay for it.
        return withInput(async (input) => [await (await import('./undo.ts')).queueUndo(input, errand)]);
      }
      if (command.errand.task === 'review')
        return [queueOneOff({ repo, state, team: await readTeam() }, command.errand)];
      return withInput(async (input) => [
        queueOneOff({ ...input, team: await teamAt(input.team, repo.objects, input.tip) }, command.errand),
      ]);
    case 'reject':
      warnings.push(...rejectCaveats(state, command.ids));
      return handleCommand(state, command);
    case 'note':
      warnings.push(...noteCaveats(state, command));
      return handleCommand(state, command);
    default:
      return handleCommand(state, command);
  }
}

function subjectOf(event: Event): string[] {
  if (event.type === 'errand_queued') return [event.errandId];
  if (event.type === 'suggestion_resolved') return [event.addedAs ?? event.suggestionId];
  return 'featureId' in event && event.featureId !== null ? [event.featureId] : [];
}
