import { IllegalEvent } from '../errors.ts';
import type { Event } from '../schema/events.ts';
import type { OutcomeOf } from '../schema/outcome.ts';
import type { Dispute, Objection } from '../schema/tests.ts';
import { TEAM_FILE, type Team } from '../team.ts';
import { listed, oneLine } from '../text.ts';
import { askForApproval, block, enter, failAttempt, failure, MAX_ASKS } from './decide-attempt.ts';
import { haveSameTests } from './specs.ts';
import type { Feature } from './state.ts';

/** A feature goes back to the Planner at most this often, for whatever reasons. */
const MAX_RETURNS = 3;

export function mayReturn({ round }: Feature): boolean {
  return round.returns < MAX_RETURNS;
}

/** Hands a test back to the Planner, at no cost in attempts. Where that cannot help, the feature is blocked. */
export function sendBack(feature: Feature, objection: Objection, thenVerify: boolean): Event {
  if (!mayReturn(feature)) return giveUp(feature, objection);
  return { type: 'test_sent_back', featureId: feature.spec.id, objection, thenVerify };
}

export function giveUp(feature: Feature, { cause, message }: Objection): Event {
  const { id } = feature.spec;
  const edit = `\`ctxd edit ${id} --verify CMD\` and \`ctxd retry ${id}\``;
  switch (cause) {
    case 'weak':
      return askForApproval(feature, { about: 'weak_test' }, `The Planner's test stays weak. ${message}`);
    case 'green':
      return block(
        feature,
        'already_green',
        `${message} If the behaviour is already there, run \`ctxd verify ${id}\`; if not, ${edit}.`,
      );
    case 'false_red':
      return block(
        feature,
        'no_verifier',
        `${message} Put that right, or run ${edit}. If this feature is to cure it, \`ctxd retry ${id}\` goes on.`,
      );
    case 'no_gates':
      return block(
        feature,
        'no_verifier',
        `${message} Add one to verify.gates in ${TEAM_FILE} or run \`ctxd edit ${id} --verify CMD\`, then \`ctxd retry ${id}\`.`,
      );
    case 'note':
      // The test does not have to change for a person's answer.
      return enter(feature, 'prove');
    case 'review':
      return block(
        feature,
        'review_rejected',
        `${message} See \`ctxd diff ${id} --tests\`, then \`ctxd retry ${id} --note "..."\`.`,
      );
  }
}

export function lackOfGates({ spec }: Feature): Objection {
  return { cause: 'no_gates', message: `The gates are all that verifies a ${spec.kind}, and there are none.` };
}

/** A Planner that answers an objection with the very same test would only do so again. */
export function decideNewTests({ spec, progress }: Feature, feature: Feature): Event[] {
  const objection = progress.phase === 'specify' ? progress.objection : null;
  const isUnchanged = objection && haveSameTests(spec, feature.spec);
  return [isUnchanged ? giveUp(feature, objection) : enter(feature, 'prove')];
}

export function decideDispute(feature: Feature, dispute: Dispute): Event[] {
  const persons = feature.spec.pins.filter(({ path, by }) => !by && dispute.edits.some((edit) => edit.path === path));
  if (persons.length > 0) {
    return [askAboutDispute(feature, dispute, `You pinned ${listed(persons.map(({ path }) => path))}.`)];
  }
  if (!mayReturn(feature)) {
    return [askAboutDispute(feature, dispute, `It has been back to the Planner ${MAX_RETURNS} times.`)];
  }
  return [{ type: 'test_disputed', featureId: feature.spec.id, dispute }];
}

export function decideRuling(feature: Feature, { tests, reason }: OutcomeOf<'ruled'>, team: Team): Event[] {
  if (feature.progress.phase !== 'rule') throw new IllegalEvent(`${feature.spec.id} has no dispute`);
  if (tests) return [enter(feature, 'prove')];
  const said = `"${oneLine(reason, 2000)}"`;
  if (feature.progress.dispute.about === 'held_out') return failHeldOut(feature, `The Planner says: ${said}`, team);
  if (feature.progress.dispute.about === 'done') {
    return failAttempt(feature, failure('no_change', `The Planner finds that it is not done yet: ${said}`), team);
  }
  return failAttempt(
    feature,
    failure('dispute', `The Planner refused the dispute, and the tests stand: ${said}`),
    team,
  );
}

/** Each further try after the first test counts as a return, so that the Planner's runs stay bounded in all. */
export function decideSilentPlanner(feature: Feature, why: string, team: Team): Event[] {
  const { spec, progress, round } = feature;
  if (progress.phase !== 'specify' && progress.phase !== 'rule') throw new IllegalEvent(`${spec.id} asked no Planner`);
  const tries = progress.unusable.length;
  if (progress.phase === 'specify' && !progress.objection) {
    const next = `Give it one with \`ctxd edit ${spec.id} --verify CMD\`, then run \`ctxd retry ${spec.id}\`.`;
    const message = `The Planner wrote no usable verifier in ${MAX_ASKS} tries. ${why} ${next}`;
    return tries < MAX_ASKS ? [] : [block(feature, 'no_verifier', message)];
  }
  if (round.returns <= MAX_RETURNS) return [];
  if (progress.phase === 'specify') return progress.objection ? [giveUp(feature, progress.objection)] : [];
  if (progress.dispute.about === 'held_out') return failHeldOut(feature, '', team);
  return [askAboutDispute(feature, progress.dispute, `The Planner gave no usable ruling. ${why}`)];
}

function failHeldOut(feature: Feature, hint: string, team: Team): Event[] {
  const message = `It fails on a hidden check: the behaviour must hold in general, not only for the examples in sight. ${hint}`;
  return failAttempt(feature, { ...failure('red', message.trim()), code: 'hidden_check', stage: 'verifier' }, team);
}

function askAboutDispute(feature: Feature, { about, reason, edits, hasWork }: Dispute, why: string): Event {
  if (about === 'done') {
    const { id } = feature.spec;
    const next = `If so, run \`ctxd remove ${id}\`; if not, \`ctxd retry ${id} --note "..."\`.`;
    return block(
      feature,
      'already_green',
      `The Worker says it is already done: "${oneLine(reason, 1000)}" ${why} ${next}`,
    );
  }
  const cause = `The Worker holds a test to be wrong: "${oneLine(reason, 1000)}" ${why}`;
  return askForApproval(feature, { about: 'dispute', edits, hasWork }, cause);
}
