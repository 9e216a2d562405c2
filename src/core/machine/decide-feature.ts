import { IllegalEvent } from '../errors.ts';
import { blocking, findingLine } from '../findings.ts';
import type { Event } from '../schema/events.ts';
import type { BlockReason, Phase } from '../schema/feature.ts';
import type { CheckResult, Failure, Outcome, OutcomeOf } from '../schema/outcome.ts';
import { TEAM_FILE, type Team } from '../team.ts';
import { listed, oneLine } from '../text.ts';
import { autoCriticForAll } from './auto-critic.ts';
import { failAttempt, failure } from './decide-attempt.ts';
import { decideProof } from './decide-proof.ts';
import { hasChange, verifiedOf } from './progress.ts';
import type { Feature, RunningJob, State } from './state.ts';
import { suggest } from './suggestions.ts';
import { withOutcome } from './transition.ts';

/** How often the Planner or the Critic is asked before its answer is given up on. */
export const MAX_ASKS = 3;
const MAX_REBUILDS = 3;
const MAX_CONFLICTS = 3;

export function decideFeature(state: State, job: RunningJob, outcome: Outcome, team: Team): Event[] {
  const before = state.features.get(job.featureId ?? '');
  if (!before) throw new IllegalEvent(`${job.id} belongs to no feature`);
  const feature = withOutcome(before, outcome);
  switch (outcome.type) {
    case 'unusable':
      return decideUnusable(feature, job, outcome.message);
    case 'specified':
      return [enter(feature, 'prove')];
    case 'proved':
      return decideProof(state, feature, outcome);
    case 'implemented': {
      const drafts = outcome.followUps.map((behavior) => ({ behavior }));
      return [...suggest(state, drafts, feature.spec.id), ...decideWork(state, feature, outcome, team)];
    }
    case 'conflicted':
      if (outcome.inPins) return [blockForPins(feature, outcome.paths)];
      if (feature.round.conflicts <= MAX_CONFLICTS) return [enter(feature, 'implement')];
      return failAttempt(
        before,
        failure('conflict', `It conflicts again with new commits, in ${listed(outcome.paths)}.`),
        team,
      );
    case 'verified':
      return [...regressions(state, outcome.checks), ...decideChecks(state, feature, outcome, team)];
    case 'reviewed':
      return decideReview(feature, outcome, team);
    case 'unfinished':
      // The scheduler knows which limit it was, and blocks the feature or pauses for the day.
      return [];
    case 'landed':
      return [passedAt(feature, outcome.commit)];
    case 'target_moved':
      return [enter(feature, 'verify'), ...restlessTarget(state, feature, outcome.branch)];
    default:
      throw new IllegalEvent(`${job.task} cannot end in ${outcome.type}`);
  }
}

export function passedAt(feature: Feature, commit: string): Event {
  const verdict = { commit, command: greenVerifier(feature).command, exitCode: 0 } as const;
  return { type: 'feature_passed', featureId: feature.spec.id, verdict, commit };
}

/** Passing features whose verifier is red on the target itself. */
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

function enter({ spec }: Feature, phase: Phase): Event {
  return { type: 'phase_entered', featureId: spec.id, phase };
}

function block({ spec }: Feature, reason: BlockReason, message: string): Event {
  return { type: 'feature_blocked', featureId: spec.id, reason, message };
}

function blockForPins(feature: Feature, paths: string[]): Event {
  const { id } = feature.spec;
  const message =
    `Since ${listed(paths)} was pinned, other edits have landed there, and the two versions cannot be merged safely. ` +
    `Merge them in your checkout, then run \`ctxd edit ${id} --pin PATH\` and \`ctxd retry ${id}\`.`;
  return block(feature, 'no_verifier', message);
}

function decideUnusable(feature: Feature, job: RunningJob, why: string): Event[] {
  if ('unusable' in feature.progress && feature.progress.unusable.length < MAX_ASKS) return [];
  const { id } = feature.spec;
  if (job.task === 'review') {
    const next = `The change is verified and kept; \`ctxd retry ${id}\` reviews it again.`;
    return [block(feature, 'review_failed', `The Critic gave no usable review in ${MAX_ASKS} tries. ${why} ${next}`)];
  }
  const next = `Give it one with \`ctxd edit ${id} --verify CMD\`, then run \`ctxd retry ${id}\`.`;
  return [block(feature, 'no_verifier', `The Planner wrote no usable verifier in ${MAX_ASKS} tries. ${why} ${next}`)];
}

function decideWork(state: State, feature: Feature, outcome: OutcomeOf<'implemented'>, team: Team): Event[] {
  if (outcome.failure?.cause === 'submodule') return failAttempt(feature, outcome.failure, team, 'agent_blocked');
  if (outcome.gaveUp) {
    const why = failure('agent', `The Worker says it cannot go on: "${oneLine(outcome.summary, 1000)}"`);
    return failAttempt(feature, why, team, 'agent_blocked');
  }
  return outcome.failure ? failUnlessCrashed(state, feature, outcome.failure, team) : [enter(feature, 'verify')];
}

function decideChecks(state: State, feature: Feature, outcome: OutcomeOf<'verified'>, team: Team): Event[] {
  if (outcome.failure) return failUnlessCrashed(state, feature, outcome.failure, team);
  greenVerifier(feature);
  const { base, commit, patch } = outcome.candidate;
  const { progress, soFar } = feature;
  if (!hasChange(progress)) throw new IllegalEvent(`${feature.spec.id} has no change to judge`);
  if (progress.reviewedPatch === patch) return [enter(feature, 'land')];
  const reason = autoCriticForAll(progress.pinsOnly ? [] : soFar.authors, team, base, commit);
  if (reason === null) return [enter(feature, 'review')];
  return [{ type: 'review_skipped', featureId: feature.spec.id, errandId: null, reason }, enter(feature, 'land')];
}

/** Once may be a mishap of this attempt. An agent that keeps failing at once would drain the queue, whatever it writes first. */
function failUnlessCrashed(state: State, feature: Feature, why: Failure, team: Team): Event[] {
  const { crash, crashedAgain, open } = feature.soFar.report ?? {};
  const failed = failAttempt(feature, why, team);
  // With guarded edits the checks were green, so the agent did get its work done.
  if (crash === undefined || !open || why.cause === 'guarded') return failed;
  if (!crashedAgain && !failed.some(({ type }) => type === 'feature_blocked')) return failed;
  const message = `${crash} What it left does not pass, and is kept. Check it with \`ctxd doctor\`, then run \`ctxd resume\`.`;
  const paused: Event[] = state.pause ? [] : [{ type: 'paused', reason: 'agent_unavailable', message, until: null }];
  return [enter(feature, 'implement'), ...paused];
}

function decideReview(feature: Feature, { findings }: OutcomeOf<'reviewed'>, team: Team): Event[] {
  const vetoes = blocking(findings, team);
  if (vetoes.length === 0) return [enter(feature, 'land')];
  return failAttempt(feature, failure('review', `The Critic found: ${listed(vetoes.map(findingLine), 3)}.`), team);
}

function greenVerifier({ spec, progress }: Feature): CheckResult {
  const check = verifiedOf(progress)?.checks.find(({ stage, exitCode }) => stage === 'verifier' && exitCode === 0);
  if (check?.command !== spec.verification) throw new IllegalEvent(`${spec.id} has no green verifier run`);
  return check;
}

function restlessTarget(state: State, feature: Feature, branch: string): Event[] {
  if (!hasChange(feature.progress) || feature.progress.rebuilds < MAX_REBUILDS || state.pause) return [];
  const message =
    `${branch} moved ${MAX_REBUILDS} times while ${feature.spec.id} was being verified. ctxd goes on once it is still. ` +
    `To work beside ctxd, give it a targetBranch of its own in ${TEAM_FILE}.`;
  return [{ type: 'paused', reason: 'landing', message, until: null }];
}
