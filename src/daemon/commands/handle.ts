import { messageOf } from '../../core/errors.ts';
import { handleCommand, noteCaveats, rejectCaveats } from '../../core/machine/commands.ts';
import { landedUnnoticed } from '../../core/machine/decide.ts';
import { activeFeature, type State } from '../../core/machine/state.ts';
import type { Command } from '../../core/schema/command.ts';
import type { Event } from '../../core/schema/events.ts';
import { whyUntrusted } from '../../core/team.ts';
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

const NEEDING_TEAM = ['add', 'import', 'edit', 'approve', 'fix', 'errand'] as const;
type TeamCommand = Extract<Command, { op: (typeof NEEDING_TEAM)[number] }>;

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
  let loading: Promise<TeamInForce> | undefined;
  const load = (): Promise<TeamInForce> => (loading ??= loadTeamInForce(repo.project));
  const command = await withoutTypedSecrets(typed, {
    project: repo.project,
    caller,
    target: journal.state.target?.commit,
    loadTeam: () => teamOrDefault(load()),
    warnings: remarks.warnings,
  });
  const acknowledge = (events: Event[]): Acknowledgement => ({
    ids: [...new Set(events.flatMap(subjectOf))],
    ...remarks,
    from,
  });
  // Only some commands need the team file, so that a broken one cannot keep anyone from pausing or blocking.
  if (!needsTeam(command)) {
    const events = steer(journal.state, command, remarks);
    journal.append(events);
    return acknowledge(events);
  }

  const inForce = await load();
  // A one-off job that waits for trust ends with that as its error.
  const untrusted = command.op === 'errand' ? null : whyUntrusted(inForce.team);
  remarks.warnings.push(...inForce.warnings, ...(untrusted === null ? [] : [untrusted]));
  const { warnings } = remarks;
  const input = { repo, state: journal.state, team: inForce.team, root: caller.root, warnings };
  const events = await decideWithTeam(command, input, remarks);
  journal.append([...inForce.events, ...events]);
  // The command is on record by now, so it must not be reported as failed.
  await inForce.accept(journal.state.target?.branch ?? null).catch((error) => warnings.push(messageOf(error)));
  return acknowledge(events);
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

function needsTeam(command: Command): command is TeamCommand {
  return NEEDING_TEAM.some((op) => op === command.op);
}

function steer(state: State, command: Exclude<Command, TeamCommand>, { warnings }: Remarks): Event[] {
  if (command.op === 'reject') warnings.push(...rejectCaveats(state, command.ids));
  if (command.op === 'note') warnings.push(...noteCaveats(state, command));
  return handleCommand(state, command);
}

async function decideWithTeam(
  command: TeamCommand,
  given: Omit<FeatureInput, 'tip'>,
  remarks: Remarks,
): Promise<Event[]> {
  const { repo, state, team } = given;
  // A review lands nothing, so it needs no target.
  if (command.op === 'errand' && command.errand.task === 'review') return [queueOneOff(given, command.errand)];
  const { branch, commit } = await findTarget(repo, state, team);
  const firstUse: Event[] = state.target ? [] : [{ type: 'target_seen', branch, commit }];
  return [...firstUse, ...(await decideOnTarget(command, { ...given, tip: commit }, remarks))];
}

/** The modules for imports and undos are loaded late, so that `ctxd add` does not pay for them. */
async function decideOnTarget(command: TeamCommand, input: FeatureInput, remarks: Remarks): Promise<Event[]> {
  switch (command.op) {
    case 'add':
      return add(input, command.drafts);
    case 'import': {
      const { events, imported } = await (await import('./import.ts')).importList(input, command.list);
      remarks.imported = imported;
      return events;
    }
    case 'edit':
      return edit(input, command.id, command.changes);
    case 'approve':
      return approve(input, command.ids);
    case 'fix':
      return fix(input, command.id, command.finding);
    case 'errand': {
      const { errand } = command;
      if (errand.task === 'undo') return [await (await import('./undo.ts')).queueUndo(input, errand)];
      return [queueOneOff({ ...input, team: await teamAt(input.team, input.repo.objects, input.tip) }, errand)];
    }
  }
}

function subjectOf(event: Event): string[] {
  if (event.type === 'errand_queued') return [event.errandId];
  if (event.type === 'suggestion_resolved') return [event.addedAs ?? event.suggestionId];
  return 'featureId' in event && event.featureId !== null ? [event.featureId] : [];
}
