import { UsageError } from '../errors.ts';
import { featureNamed } from '../ids.ts';
import { LIMITS, MEMORY_CHARACTERS } from '../limits.ts';
import type { StateCommand } from '../schema/command.ts';
import type { Event } from '../schema/events.ts';
import type { Suggestion } from '../schema/feature.ts';
import { listed } from '../text.ts';
import { heldUp } from './order.ts';
import { hasChange, isPinsOnly } from './progress.ts';
import { type Feature, type State, waitsForApproval } from './state.ts';

/** Returns the events for a person's command, or throws if the command makes no sense in this state. */
export function handleCommand(state: State, command: StateCommand): Event[] {
  switch (command.op) {
    case 'pause':
      return [
        { type: 'paused', reason: 'manual', message: 'Paused by hand. Run `ctxd resume` to go on.', until: null },
      ];
    case 'resume': {
      // Whoever resumes may know that a limit has been lifted.
      const limits = state.pause?.reason === 'rate_limit' ? state.limited : [];
      const lifted = limits.map(
        ({ agent }): Event => ({ type: 'agent_limited', agent, until: new Date(0).toISOString() }),
      );
      return state.pause ? [...lifted, { type: 'resumed' }] : [];
    }
    case 'remove':
      return remove(state, featureNamed(state, command.id));
    case 'block':
      return block(state, featureNamed(state, command.id), command.reason);
    case 'retry':
      return retry(state, featureNamed(state, command.id), command.note);
    case 'note':
      return note(state, featureNamed(state, command.id), command.note, command.now);
    case 'note_all':
      return [{ type: 'standing_notes_set', notes: withStandingNote(state.notes, command.note) }];
    case 'drop_note':
      if (state.notes[command.number - 1] === undefined) {
        throw new UsageError(`There is no standing note ${command.number}. \`ctxd note --all\` lists them.`);
      }
      return [{ type: 'standing_notes_set', notes: state.notes.toSpliced(command.number - 1, 1) }];
    case 'answer':
      return answer(state, command.id, command.answers);
    case 'reject':
      return [...new Set(command.ids)].flatMap((id) => reject(state, id));
    case 'cancel_errand':
      return [...cancel(state, state.job?.errandId === command.id), { type: 'errand_ended', errandId: command.id }];
  }
}

/** Ends the feature's job, so that a late result is dropped, and any pause that was about this feature alone. */
export function interrupt(state: State, { spec: { id } }: Feature): Event[] {
  const itsPause = state.activeId === id && ['landing', 'red_baseline'].includes(state.pause?.reason ?? '');
  return [...cancel(state, state.job?.featureId === id), ...(itsPause ? [{ type: 'resumed' } as const] : [])];
}

export function findSuggestion(state: State, id: string): Suggestion | undefined {
  if (state.features.has(id)) return undefined;
  return state.suggestions.find((suggestion) => suggestion.id === id.toUpperCase());
}

/** Approval releases held edits or rates a landed feature. It never makes a feature pass. */
export function approveFeature(feature: Feature): Event {
  const featureId = feature.spec.id;
  if (waitsForApproval(feature)) return { type: 'edits_approved', featureId };
  assertLanded(feature, 'approve');
  return { type: 'feature_rated', featureId, approved: true };
}

function withStandingNote(notes: string[], text: string): string[] {
  const note = text.trim();
  if (note === '') throw new UsageError('The note is empty. Give it some words.');
  if ([...notes, note].join('').length <= MEMORY_CHARACTERS.notes)
    return notes.includes(note) ? notes : [...notes, note];
  throw new UsageError(
    `With this one, the standing notes pass the limit of ${MEMORY_CHARACTERS.notes} characters. Shorten it, or run \`ctxd note --all --drop N\`.`,
  );
}

/** An empty answer leaves the Planner's assumption in force. */
function answer({ plans }: State, id: string, answers: string[]): Event[] {
  const plan = plans.find((each) => each.id === id);
  if (!plan) throw new UsageError(`There is no plan ${id}. See \`ctxd status\`.`);
  const questions = plan.questions.map((each, index) => ({ ...each, answer: answers[index]?.trim() || each.answer }));
  return [{ type: 'plan_saved', plan: { ...plan, questions } }];
}

function reject(state: State, id: string): Event[] {
  const suggestion = findSuggestion(state, id);
  if (suggestion) return [{ type: 'suggestion_resolved', suggestionId: suggestion.id, addedAs: null }];
  const feature = featureNamed(state, id);
  const featureId = feature.spec.id;
  if (waitsForApproval(feature)) {
    const message = `What waited for approval was rejected. Run \`ctxd retry ${featureId} --note "..."\`, or remove it.`;
    return [{ type: 'feature_blocked', featureId, reason: 'manual', message }];
  }
  assertLanded(feature, 'reject');
  return [{ type: 'feature_rated', featureId, approved: false }];
}

/** Rejecting a landed feature only rates it, which whoever wants it gone must hear. */
export function rejectCaveats(state: State, ids: readonly string[]): string[] {
  const features = new Set(ids.flatMap((id) => (findSuggestion(state, id) ? [] : featureNamed(state, id))));
  return [...features]
    .filter((feature) => feature.commit !== null && !waitsForApproval(feature))
    .map(
      ({ spec: { id } }) =>
        `${id} stays on the target, since this is only a rating. \`ctxd undo ${id}\` takes it back.`,
    );
}

function assertLanded({ spec: { id }, status, commit }: Feature, verb: string): void {
  if (commit !== null) return;
  throw new UsageError(`${id} is ${status.state} and has nothing to ${verb}. See \`ctxd show ${id}\`.`);
}

function remove(state: State, feature: Feature): Event[] {
  const { id } = feature.spec;
  const dependents = [...state.features.values()]
    .filter(({ spec, status }) => status.state !== 'passing' && spec.dependsOn.includes(id))
    .map(({ spec }) => spec.id);
  if (dependents.length > 0 && feature.status.state !== 'passing') {
    const next = `Remove them first, or free them with \`ctxd edit ${dependents[0]} --clear after\``;
    throw new UsageError(`${id} is a prerequisite of ${listed(dependents)}. ${next}.`);
  }
  return [...interrupt(state, feature), { type: 'feature_removed', featureId: id }];
}

function block(state: State, feature: Feature, reason: string): Event[] {
  const { id } = feature.spec;
  if (feature.status.state === 'passing') {
    throw new UsageError(`${id} is passing. To check it again, run \`ctxd verify ${id}\`.`);
  }
  assertText(reason, 'reason', feature);
  return [...interrupt(state, feature), { type: 'feature_blocked', featureId: id, reason: 'manual', message: reason }];
}

function retry(state: State, feature: Feature, text: string | undefined): Event[] {
  const { id } = feature.spec;
  if (feature.status.state !== 'blocked') {
    const cause = heldUp(state).get(id);
    if (cause) throw new UsageError(`${id} only waits for ${cause}. Run \`ctxd retry ${cause}\`.`);
    throw new UsageError(`${id} is ${feature.status.state}, not blocked. See \`ctxd show ${id}\`.`);
  }
  return [...(text === undefined ? [] : note(state, feature, text, false)), { type: 'feature_retried', featureId: id }];
}

function note(state: State, feature: Feature, text: string, now: boolean): Event[] {
  const { id } = feature.spec;
  if (feature.status.state === 'passing') {
    throw new UsageError(`${id} is passing, so no agent would read the note. Queue more work with \`ctxd add\`.`);
  }
  assertText(text, 'note', feature);
  const added: Event = { type: 'note_added', featureId: id, note: text };
  if (now && isBeingJudged(feature)) {
    // The attempt stays open, so the Worker goes on under the same number.
    return [added, ...interrupt(state, feature), { type: 'phase_entered', featureId: id, phase: 'implement' }];
  }
  return [added, ...cancel(state, now && isBeingWritten(state, feature))];
}

/** Warns where a note will do less than its writer may expect. */
export function noteCaveats(state: State, { id, now }: { id: string; now: boolean }): string[] {
  const feature = featureNamed(state, id);
  const name = feature.spec.id;
  if (isPinsOnly(feature.progress)) {
    return [`${name} is already green and lands without a Worker, so nothing is restarted.`];
  }
  if (isBeingJudged(feature)) {
    const unread = `${name}'s Worker has finished, and reads the note only if this attempt fails. --now sends it back to work.`;
    return now ? [] : [unread];
  }
  if (!now || isBeingWritten(state, feature)) return [];
  return [`No agent is working on ${name}, so nothing is restarted. The next one reads the note.`];
}

function isBeingWritten({ job }: State, { spec }: Feature): boolean {
  return job?.featureId === spec.id && ['implement', 'specify', 'rule'].includes(job.task);
}

/** A Worker has finished its attempt, which has neither failed nor landed. */
function isBeingJudged({ status, progress }: Feature): boolean {
  return status.state === 'active' && hasChange(progress) && !progress.pinsOnly;
}

function assertText(text: string, name: string, { spec }: Feature): void {
  if (text.trim() === '') throw new UsageError(`The ${name} is empty. Give it some words.`);
  if (Buffer.byteLength([spec.behavior, ...spec.notes, text].join('')) <= LIMITS.behaviorBytes) return;
  throw new UsageError(
    `With this ${name}, ${spec.id} passes the limit of ${LIMITS.behaviorBytes / 1024} KB. Shorten it.`,
  );
}

function cancel({ job }: State, wanted: boolean): Event[] {
  return job && wanted && !job.cancelled ? [{ type: 'job_cancelled', jobId: job.id }] : [];
}
