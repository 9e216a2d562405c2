import { noteCaveats, steer } from '../../core/machine/commands.ts';
import { landedUnnoticed } from '../../core/machine/decide.ts';
import { activeFeature } from '../../core/machine/state.ts';
import type { Command } from '../../core/schema/command.ts';
import type { Event } from '../../core/schema/events.ts';
import type { Team } from '../../core/team.ts';
import type { Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { Journal } from '../../journal/journal.ts';
import type { Lock } from '../../journal/lock.ts';
import { loadTeam } from '../../team/load.ts';
import type { Acknowledgement } from '../rpc/protocol.ts';
import { findTarget } from '../target.ts';
import { add, approve, edit, type Intake } from './features.ts';
import { queueErrand } from './one-off.ts';

/** What the holder of the lock works with, be that the daemon or a single command. */
export interface Desk {
  repo: Repository;
  journal: Journal;
}

type Remarks = Pick<Acknowledgement, 'warnings' | 'imported'>;

/** Carries out a command whole, or throws and changes nothing. The caller makes sure that only one runs at a time. */
export async function execute({ repo, journal }: Desk, command: Command, root: string): Promise<Acknowledgement> {
  await noticeLanding({ repo, journal });
  const from = journal.bytes;
  const remarks: Remarks = { warnings: [] };
  const events = await eventsFor(command, { repo, journal }, root, remarks);
  journal.append(events);
  return { ids: [...new Set(events.flatMap(subjectOf))], ...remarks, from };
}

export async function executeAlone(project: Project, lock: Lock, command: Command): Promise<Acknowledgement> {
  const journal = await Journal.open(project, lock);
  const repo = new Repository(project);
  try {
    return await execute({ repo, journal }, command, project.root);
  } finally {
    repo.close();
    journal.close();
  }
}

/** After a crash or on a full disk, the target may have moved before the journal said so. No command can undo that. */
async function noticeLanding({ repo, journal }: Desk): Promise<void> {
  const { state } = journal;
  const feature = activeFeature(state);
  const commit = feature?.progress.verified?.candidate.commit;
  if (feature?.status.state !== 'active' || feature.status.phase !== 'land' || !commit || !state.target) return;
  const tip = await repo.branchTip(state.target.branch);
  if (tip && (await repo.isAncestor(commit, tip))) journal.append(landedUnnoticed(state, feature, commit));
}

async function eventsFor(command: Command, { repo, journal }: Desk, root: string, remarks: Remarks): Promise<Event[]> {
  const { warnings } = remarks;
  const { state } = journal;
  // Steering needs no team file, so that a broken one cannot keep anyone from pausing or blocking.
  const readTeam = (): Team => {
    const loaded = loadTeam(repo.project.root);
    warnings.push(...loaded.warnings);
    return loaded.team;
  };
  const withIntake = async (decide: (intake: Intake) => Promise<Event[]>): Promise<Event[]> => {
    const team = readTeam();
    const { branch, commit } = await findTarget(repo, state, team);
    const firstUse: Event[] = state.target ? [] : [{ type: 'target_seen', branch, commit }];
    return [...firstUse, ...(await decide({ repo, state, team, root, tip: commit, warnings }))];
  };
  switch (command.op) {
    case 'add':
      return withIntake((intake) => add(intake, command.drafts));
    case 'import':
      return withIntake(async (intake) => {
        // Loaded late, so that `ctxd add` does not pay for it.
        const { events, imported } = await (await import('./import.ts')).importList(intake, command.list);
        remarks.imported = imported;
        return events;
      });
    case 'edit':
      return withIntake((intake) => edit(intake, command.id, command.changes));
    case 'approve':
      return withIntake((intake) => approve(intake, command.ids));
    case 'errand':
      if (command.errand.task === 'review') return [queueErrand({ repo, state, team: readTeam() }, command.errand)];
      return withIntake(async (intake) => [queueErrand(intake, command.errand)]);
    case 'note':
      warnings.push(...noteCaveats(state, command));
      return steer(state, command);
    default:
      return steer(state, command);
  }
}

function subjectOf(event: Event): string[] {
  if (event.type === 'errand_queued') return [event.errandId];
  if (event.type === 'suggestion_resolved') return [event.addedAs ?? event.suggestionId];
  return 'featureId' in event && event.featureId !== null ? [event.featureId] : [];
}
