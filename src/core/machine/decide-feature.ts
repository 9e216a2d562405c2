import { IllegalEvent } from '../errors.ts';
import type { Event } from '../schema/events.ts';
import type { Outcome, OutcomeOf } from '../schema/outcome.ts';
import { TEAM_FILE, type Team } from '../team.ts';
import { listed, oneLine } from '../text.ts';
import { block, enter, failAttempt, failUnlessCrashed, failure, MAX_ASKS } from './decide-attempt.ts';
import { decideChecks, decideReview, landed, regressions } from './decide-change.ts';
import { decideProof } from './decide-proof.ts';
import { decideDispute, decideNewTests, decideRuling, decideSilentPlanner } from './decide-tests.ts';
import { addsNoBehavior, hasChange } from './progress.ts';
import type { Feature, RunningJob, State } from './state.ts';
import { suggest } from './suggestions.ts';
import { withOutcome } from './with-outcome.ts';

const MAX_REBUILDS = 3;
const MAX_CONFLICTS = 3;

export function decideFeature(state: State, job: RunningJob, outcome: Outcome, team: Team): Event[] {
  const before = state.features.get(job.featureId ?? '');
  if (!before) throw new IllegalEvent(`${job.id} belongs to no feature`);
  const feature = withOutcome(before, outcome);
  switch (outcome.type) {
    case 'unusable':
      if (job.task === 'review') return decideSilentCritic(feature, outcome.message);
      return decideSilentPlanner(feature, outcome.message, team);
    case 'asked': {
      const next = `Answer with \`ctxd retry ${feature.spec.id} --note "..."\`.`;
      return [block(feature, 'agent_blocked', `The Planner asks: "${oneLine(outcome.question, 1000)}" ${next}`)];
    }
    case 'specified':
      return decideNewTests(before, feature);
    case 'proved':
      return decideProof(state, feature, outcome, team);
    case 'implemented': {
      const drafts = outcome.followUps.map((behavior) => ({ behavior }));
      return [...suggest(state, drafts, feature.spec.id), ...decideWork(state, feature, outcome, team)];
    }
    case 'ruled':
      return decideRuling(feature, outcome, team);
    case 'conflicted':
      if (outcome.inPins) return [blockForPins(feature, outcome.paths)];
      if (feature.round.conflicts <= MAX_CONFLICTS) return [enter(feature, 'implement')];
      return failAttempt(
        before,
        failure('conflict', `It conflicts again with new commits, in ${listed(outcome.paths)}.`),
        team,
      );
    case 'reworded':
      return [enter(feature, 'verify')];
    case 'verified':
      return [...regressions(state, outcome.checks), ...decideChecks(state, feature, outcome, team)];
    case 'reviewed':
      return decideReview(feature, outcome, team);
    case 'unfinished':
      // The scheduler knows which limit it was, and blocks the feature or pauses for the day.
      return [];
    case 'landed':
      return landed(state, feature, outcome.commit);
    case 'target_moved':
      return [enter(feature, 'verify'), ...pauseIfTargetKeepsMoving(state, feature, outcome.branch)];
    default:
      throw new IllegalEvent(`${job.task} cannot end in ${outcome.type}`);
  }
}

function blockForPins(feature: Feature, paths: string[]): Event {
  const { id } = feature.spec;
  const message =
    `Since ${listed(paths)} was pinned, other edits have landed there, and the two versions cannot be merged safely. ` +
    `Merge them in your checkout, then run \`ctxd edit ${id} --pin PATH\` and \`ctxd retry ${id}\`.`;
  return block(feature, 'no_verifier', message);
}

function decideSilentCritic(feature: Feature, why: string): Event[] {
  if ('unusable' in feature.progress && feature.progress.unusable.length < MAX_ASKS) return [];
  const next = `The change is verified and kept; \`ctxd retry ${feature.spec.id}\` reviews it again.`;
  return [block(feature, 'review_failed', `The Critic gave no usable review in ${MAX_ASKS} tries. ${why} ${next}`)];
}

function decideWork(state: State, feature: Feature, outcome: OutcomeOf<'implemented'>, team: Team): Event[] {
  const { failure: why, dispute, summary } = outcome;
  if (why?.cause === 'submodule') return failAttempt(feature, why, team, 'agent_blocked');
  if (outcome.gaveUp) {
    const said = failure('agent', `The Worker says it cannot go on: "${oneLine(summary, 1000)}"`);
    return failAttempt(feature, said, team, 'agent_blocked');
  }
  if (outcome.alreadyDone && why?.cause === 'no_change' && addsNoBehavior(feature.spec) && feature.commit === null) {
    return decideDispute(feature, { about: 'done', reason: summary, edits: [], hasWork: false });
  }
  // With no edit to judge, the Planner has a say only over its own test.
  const isDispute = dispute && (dispute.length > 0 || feature.spec.planned === 'verification');
  if (isDispute && (!why || why.cause === 'no_change')) {
    return decideDispute(feature, { about: 'tests', reason: summary, edits: dispute, hasWork: !why });
  }
  return why ? failUnlessCrashed(state, feature, why, team) : [enter(feature, 'verify')];
}

function pauseIfTargetKeepsMoving(state: State, { spec, progress }: Feature, branch: string): Event[] {
  if (!hasChange(progress) || progress.rebuilds < MAX_REBUILDS || state.pause) return [];
  const message =
    `${branch} moved ${MAX_REBUILDS} times while ${spec.id} was being verified. ctxd goes on once it is still. ` +
    `To work beside ctxd, give it a targetBranch of its own in ${TEAM_FILE}.`;
  return [{ type: 'paused', reason: 'landing', message, until: null }];
}
