import { IllegalEvent } from '../errors.ts';
import type { Event } from '../schema/events.ts';
import type { CheckResult, OutcomeOf } from '../schema/outcome.ts';
import type { Objection } from '../schema/tests.ts';
import type { Team } from '../team.ts';
import { oneLine } from '../text.ts';
import { block, enter } from './decide-attempt.ts';
import { giveUp, lackOfGates, sendBack } from './decide-tests.ts';
import { addsNoBehavior, isVerifiedByGates } from './progress.ts';
import { mayStartRed } from './schedule.ts';
import type { Feature, State } from './state.ts';

/** Before any money is spent, the gates must be green and the verifier must be able to fail. */
export function decideProof(state: State, feature: Feature, proof: OutcomeOf<'proved'>, team: Team): Event[] {
  const { id, kind, claimedDone, planned } = feature.spec;
  const verifier = proof.checks.find(({ stage }) => stage === 'verifier');
  const redGate = proof.checks.find(({ command, red }) => command === proof.redGate && red !== null);
  const repairsGate = proof.onlyGate && kind !== 'refactor' && Boolean(verifier?.red);
  if (redGate && !mayStartRed(feature) && !repairsGate) {
    return state.pause ? [] : [{ type: 'paused', reason: 'red_baseline', ...redBaseline(redGate), until: null }];
  }
  // A retry overrules a false red, since the feature may be there to cure the hang or to provide the program.
  if (proof.falseRed && (feature.soFar.falseRed !== 'overruled' || !verifier)) {
    return [objectToTest(feature, { cause: 'false_red', message: proof.falseRed.message })];
  }
  if (isVerifiedByGates(feature.spec)) return [decideWithoutTest(feature, proof, team)];
  if (!verifier) throw new IllegalEvent(`${id} was proved without its verifier`);

  const command = `\`${oneLine(verifier.command)}\``;
  const isNew = feature.commit === null;
  if (verifier.red !== null) {
    if (kind !== 'refactor' || !isNew) return [build(feature)];
    const message = `A refactor must start green, but on the target ${command} ${verifier.red}.`;
    if (planned) return [objectToTest(feature, { cause: 'false_red', message })];
    return [block(feature, 'no_verifier', `${message} Run \`ctxd edit ${id} --verify CMD\` and \`ctxd retry ${id}\`.`)];
  }
  if (isFoundDone(feature)) return [alreadyThere(feature, proof, verifier)];
  const mayStartGreen = addsNoBehavior(feature.spec);
  if (isNew && (mayStartGreen ? !claimedDone : redGate)) return [build(feature)];
  if (isNew && !mayStartGreen && proof.onlyGate && planned !== 'verification') return [enter(feature, 'specify')];
  if (claimedDone || feature.spec.journey || !isNew) return [alreadyThere(feature, proof, verifier)];
  const message = `${command} is green before any work, so it cannot show that the feature was built.`;
  const objection: Objection = { cause: 'green', message };
  return [feature.round.greenSentBack ? giveUp(feature, objection) : objectToTest(feature, objection)];
}

export function redBaseline({ command, red }: CheckResult): { message: string; command: string } {
  const message =
    `On the target, before any change, the gate \`${oneLine(command)}\` ${red}; \`ctxd logs\` has its output. ` +
    'Commit a repair and ctxd goes on, or queue one with `ctxd add "..." --kind fix --verify CMD`.';
  return { message, command };
}

function decideWithoutTest(feature: Feature, proof: OutcomeOf<'proved'>, team: Team): Event {
  const { kind, claimedDone, planned } = feature.spec;
  const lastGate = proof.checks.at(-1);
  if (!lastGate) {
    if (kind === 'test' && !planned) return enter(feature, 'specify');
    // A project's first change may bring its manifest, and with that the gates that verify it.
    const mayBringGates = proof.isEmptyProject && team.absent.some((key) => key in team.verify.gates);
    return mayBringGates ? build(feature) : giveUp(feature, lackOfGates(feature));
  }
  // The Planner's word that a claim needs no test does not make the claim true, so a Worker looks.
  const isDone = (isFoundDone(feature) || (claimedDone && !planned)) && feature.commit === null && !proof.redGate;
  return isDone ? alreadyThere(feature, proof, lastGate) : build(feature);
}

function isFoundDone({ progress }: Feature): boolean {
  return progress.phase === 'prove' && progress.foundDone === true;
}

function hasWork({ progress }: Feature): boolean {
  return progress.phase === 'prove' && progress.thenVerify;
}

function build(feature: Feature): Event {
  return enter(feature, hasWork(feature) ? 'verify' : 'implement');
}

/** Only the Planner's own test can go back to it. */
function objectToTest(feature: Feature, objection: Objection): Event {
  const { planned, pins, groundwork } = feature.spec;
  const isPlanners = planned === 'verification' || groundwork !== undefined || pins.some(({ by }) => by);
  return isPlanners ? sendBack(feature, objection, hasWork(feature)) : giveUp(feature, objection);
}

/** A test of the Planner's goes through `verify` even with nothing to land, since its strength is measured there. */
function alreadyThere({ spec, commit }: Feature, proof: OutcomeOf<'proved'>, { command }: CheckResult): Event {
  if (!proof.pinsOnTarget || (spec.planned === 'verification' && commit === null))
    return { type: 'feature_confirmed', featureId: spec.id };
  const verdict = { commit: proof.target, command, exitCode: 0 } as const;
  return { type: 'feature_passed', featureId: spec.id, verdict, commit: proof.target };
}
