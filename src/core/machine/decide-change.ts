import { IllegalEvent } from '../errors.ts';
import { blocking, findingLine, findingText } from '../findings.ts';
import { idGenerator } from '../ids.ts';
import type { Event } from '../schema/events.ts';
import type { Draft } from '../schema/feature.ts';
import type { CheckResult, Finding, OutcomeOf } from '../schema/outcome.ts';
import type { ProtectedEdit } from '../schema/tests.ts';
import { TEAM_FILE, type Team } from '../team.ts';
import { listed, oneLine } from '../text.ts';
import { autoCriticForAll } from './auto-critic.ts';
import { askForApproval, enter, failAttempt, failUnlessCrashed, failure } from './decide-attempt.ts';
import { lackOfGates, mayReturn, sendBack } from './decide-tests.ts';
import { hasChange, isPinsOnly, isVerifiedByGates, leftOutOf, type Verified, verifiedOf } from './progress.ts';
import type { Feature, State } from './state.ts';
import { suggest } from './suggestions.ts';

export function decideChecks(state: State, feature: Feature, outcome: OutcomeOf<'verified'>, team: Team): Event[] {
  const { spec, progress, soFar, round } = feature;
  if (!hasChange(progress)) throw new IllegalEvent(`${spec.id} has no change to check`);
  if (outcome.failure?.cause === 'secret') {
    // A secret in a pin or in the groundwork is not the Worker's doing, and the Planner has had its tries.
    const { code, edits, message } = outcome.failure;
    if (code === 'in_tests' || progress.pinsOnly) return [askForApproval(feature, { about: 'secret', edits }, message)];
    return failUnlessCrashed(state, feature, outcome.failure, team);
  }
  if (outcome.failure) {
    if (progress.leftOut.length > 0) return [holdEdits(feature, progress.leftOut, 'The checks fail without them.')];
    const hasHeldOut = spec.pins.some(({ hidden }) => hidden) && spec.pins.every(({ hidden, by }) => !hidden || by);
    if (outcome.heldOutOutput !== undefined && hasHeldOut && !round.heldOutRuled && mayReturn(feature)) {
      const dispute = { about: 'held_out' as const, reason: outcome.heldOutOutput, edits: [], hasWork: true };
      return [{ type: 'test_disputed', featureId: spec.id, dispute }];
    }
    return failUnlessCrashed(state, feature, outcome.failure, team);
  }
  if (isVerifiedByGates(spec) && outcome.checks.every(({ stage }) => stage === 'earlier')) {
    return [sendBack(feature, lackOfGates(feature), true)];
  }
  greenVerifier(feature);
  if (outcome.messageRefusal !== undefined) return [decideRefusedMessage(feature, outcome.messageRefusal, team)];
  if (outcome.strength?.hollow === 'green' && !soFar.weakTestApproved) {
    const message = `\`${oneLine(spec.verification ?? '')}\` stays green when the code that it is meant to test does nothing.`;
    return [sendBack(feature, { cause: 'weak', message }, !progress.pinsOnly)];
  }
  const { base, commit, patch } = outcome.candidate;
  if (progress.review?.patch === patch) return [settleEdits(feature, progress.review.confirms)];
  const reason = autoCriticForAll(progress.pinsOnly ? [] : soFar.authors, team, base, commit);
  if (reason === null) return [enter(feature, 'review')];
  return [{ type: 'review_skipped', featureId: spec.id, errandId: null, reason }, settleEdits(feature, [])];
}

/** The change is good, so no attempt is spent. The Worker may reword its message once, and then a person decides. */
function decideRefusedMessage(feature: Feature, refusal: string, team: Team): Event {
  const {
    spec: { id },
    progress,
    round,
  } = feature;
  if (round.refusedMessages === 1 && team.commitSubject === null && !isPinsOnly(progress))
    return enter(feature, 'implement');
  const message =
    `Its checks pass, but ${oneLine(refusal, 1000).replace(/[^.!?…]$/, '$&.')} Run \`ctxd approve ${id}\` to go on with that message. ` +
    `Or set commitSubject in ${TEAM_FILE} or repair the hook, then run \`ctxd retry ${id}\`.`;
  return { type: 'feature_blocked', featureId: id, reason: 'needs_approval', message, hold: { about: 'message' } };
}

/** A fault in the code goes to the Worker, and one in the Planner's test to the Planner. */
export function decideReview(
  feature: Feature,
  { findings, confirms = [] }: OutcomeOf<'reviewed'>,
  team: Team,
): Event[] {
  const vetoes = blocking(findings, team);
  if (vetoes.length === 0) return [settleEdits(feature, confirms)];
  const inTests = vetoes.filter((finding) => isAboutPlannersTest(feature, finding));
  const inCode = vetoes.filter((finding) => !inTests.includes(finding));
  const why = failure('review', `The Critic found: ${listed(inCode.map(findingLine), 3)}.`);
  const failed = inCode.length > 0 ? failAttempt(feature, why, team) : [];
  if (inTests.length === 0 || failed.some(({ type }) => type === 'feature_blocked')) return failed;
  const message = `The Critic found this in the test:\n${inTests.map(findingText).join('\n')}\n`;
  return [...failed, sendBack(feature, { cause: 'review', message }, failed.length === 0)];
}

export function isAboutPlannersTest({ spec }: Feature, { file }: Finding): boolean {
  return spec.pins.some(({ path, by }) => by === 'planner' && path === file);
}

/** The feature passes, earlier features learn what it did to their tests, and what was left out is suggested. */
export function landed(state: State, feature: Feature, commit: string): Event[] {
  const { spec, progress, soFar } = feature;
  const verdict = { commit, command: greenVerifier(feature).command, exitCode: 0 } as const;
  const affected = requireVerified(feature)
    .affected.filter(({ featureId }) => state.features.has(featureId))
    .map(({ featureId, paths, superseded }): Event => {
      const subject = { featureId, by: spec.id };
      return superseded ? { type: 'feature_superseded', ...subject } : { type: 'tests_changed', ...subject, paths };
    });
  const drafts = leftOutOf(progress).map(({ path, blob, by }): Draft => {
    const isPlanners = by === 'planner';
    const where = isPlanners ? `See \`ctxd diff ${spec.id} --tests\`.` : `It is in the commit ${soFar.work?.commit}.`;
    return {
      behavior: `${blob === null ? 'Delete' : 'Edit'} ${path} as the ${isPlanners ? 'Planner' : 'Worker'} of ${spec.id} proposed`,
      kind: 'chore',
      notes: [`The Critic did not confirm that edit, so ${spec.id} landed without it. ${where}`],
    };
  });
  return [
    ...suggest(state, drafts, spec.id),
    { type: 'feature_passed', featureId: spec.id, verdict, commit },
    ...affected,
    ...lookForGaps(state, feature),
  ];
}

/** When its journey first lands, a plan is compared with its requirement. */
function lookForGaps(state: State, { spec: { journey, plan }, commit }: Feature): Event[] {
  if (!journey || plan === undefined || commit !== null) return [];
  return [{ type: 'errand_queued', errandId: idGenerator(state, 'E')(), errand: { task: 'find-gaps', planId: plan } }];
}

/** Blocks the passing features whose verifier is red on the target itself. */
export function regressions(state: State, checks: CheckResult[]): Event[] {
  return checks
    .filter(
      ({ on, red, featureId }) => on === 'target' && red && state.features.get(featureId)?.status.state === 'passing',
    )
    .map(({ featureId, command, red }) => ({
      type: 'feature_blocked',
      featureId,
      reason: 'regressed',
      message:
        `On the target, \`${oneLine(command)}\` ${red}. Repair it and run \`ctxd verify ${featureId}\`, ` +
        `or hand it to the Worker with \`ctxd retry ${featureId}\`.`,
    }));
}

/** A protected edit lands if the Critic confirms it. Otherwise it is left out, or a person decides where it cannot be. */
function settleEdits(feature: Feature, confirms: string[]): Event {
  const { spec } = feature;
  const { protectedEdits, files } = requireVerified(feature);
  const open = protectedEdits.filter(({ status }) => status === 'open');
  const edits = open.filter(({ path, movedTo = path }) => !confirms.includes(path) && !confirms.includes(movedTo));
  if (edits.length === 0) return enter(feature, 'land');
  if (spec.kind === 'chore' || spec.kind === 'test') {
    return holdEdits(feature, edits, `They may be the point of this ${spec.kind}, which its checks cannot tell.`);
  }
  // Where only some of the needed edits are unconfirmed, the next run of the checks shows whether those are needed.
  const needed = open.filter((edit) => edit.needed);
  if (edits.some(({ verifies }) => verifies) || (needed.length > 0 && needed.every((edit) => edits.includes(edit)))) {
    return holdEdits(feature, edits, 'The checks need them.');
  }
  if (leftOutOf(feature.progress).some(({ path }) => edits.some((edit) => edit.path === path))) {
    return holdEdits(feature, edits, 'They cannot be separated from the rest.');
  }
  const gone = new Set([
    ...edits.flatMap(({ path, movedTo = path }) => [path, movedTo]),
    ...spec.pins.map(({ path }) => path),
  ]);
  // A feature whose verifier has turned green has more to it than edits that no check needs.
  if (spec.kind === 'refactor' && files.every(({ path }) => gone.has(path))) {
    return holdEdits(feature, edits, 'Nothing is left without them.');
  }
  return { type: 'edits_left_out', featureId: spec.id, edits };
}

function holdEdits(feature: Feature, edits: ProtectedEdit[], why: string): Event {
  const cause = `No Critic has confirmed the protected edits to ${listed(edits.map(({ path }) => path))}. ${why}`;
  return askForApproval(feature, { about: 'edits', edits }, cause);
}

function requireVerified({ spec, progress }: Feature): Verified {
  const verified = verifiedOf(progress);
  if (!verified) throw new IllegalEvent(`${spec.id} has no verified change`);
  return verified;
}

/** Where the gates are the verifier, the last of them stands for all. */
function greenVerifier(feature: Feature): CheckResult {
  const { spec } = feature;
  const greens = requireVerified(feature).checks.filter(({ stage, exitCode }) => stage !== 'earlier' && exitCode === 0);
  const check = isVerifiedByGates(spec)
    ? greens.at(-1)
    : greens.find(({ stage, command }) => stage === 'verifier' && command === spec.verification);
  if (!check) throw new IllegalEvent(`${spec.id} has no green verifier run`);
  return check;
}
