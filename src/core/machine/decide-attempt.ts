import type { Event } from '../schema/events.ts';
import type { BlockReason, Phase } from '../schema/feature.ts';
import type { Failure } from '../schema/outcome.ts';
import type { Hold } from '../schema/tests.ts';
import type { Team } from '../team.ts';
import { count } from '../text.ts';
import { attemptsUsed, type Feature, type State } from './state.ts';

/** The Planner or the Critic is asked this often before its answer is given up on. */
export const MAX_ASKS = 3;

export function enter({ spec }: Feature, phase: Phase): Event {
  return { type: 'phase_entered', featureId: spec.id, phase };
}

export function block({ spec }: Feature, reason: BlockReason, message: string): Event {
  return { type: 'feature_blocked', featureId: spec.id, reason, message };
}

/** Waits for a person, and spends no attempt. */
export function askForApproval({ spec: { id } }: Feature, hold: Hold, cause: string): Event {
  const look =
    hold.about === 'weak_test' ? `See it with \`ctxd diff ${id} --tests\`` : `See the edits with \`ctxd show ${id}\``;
  const message = `${cause} ${look}, then \`ctxd approve ${id}\` or \`ctxd reject ${id}\`.`;
  return { type: 'feature_blocked', featureId: id, reason: 'needs_approval', message, hold };
}

export function failure(cause: Failure['cause'], message: string, output = ''): Failure {
  return { cause, message, output, edits: [] };
}

/** Spends the attempt, and either sends the feature back to the Worker or blocks it. */
export function failAttempt(feature: Feature, why: Failure, team: Team, forced?: BlockReason): Event[] {
  const featureId = feature.spec.id;
  const attempt = attemptsUsed(feature);
  const failed: Event = { type: 'attempt_failed', featureId, attempt, failure: why };
  const spent = attempt - (feature.round.attemptsBefore ?? 0);
  const reason = forced ?? reasonToStop(feature, why, spent, team);
  if (reason === null) return [failed, { type: 'phase_entered', featureId, phase: 'implement' }];
  return [failed, { type: 'feature_blocked', featureId, reason, message: blockMessage(feature, why, spent, reason) }];
}

/**
 * One crash may be bad luck and spends the attempt. Repeated crashes pause the daemon, since they would drain the
 * queue.
 */
export function failUnlessCrashed(state: State, feature: Feature, why: Failure, team: Team): Event[] {
  const { crash, crashedAgain, open } = feature.soFar.report ?? {};
  const failed = failAttempt(feature, why, team);
  // With protected edits the checks were green, so the agent did get its work done.
  if (crash === undefined || !open || why.cause === 'guarded') return failed;
  if (!crashedAgain && !failed.some(({ type }) => type === 'feature_blocked')) return failed;
  const message = `${crash} What it left does not pass, and is kept. Check it with \`ctxd doctor\`, then run \`ctxd resume\`.`;
  const paused: Event[] = state.pause ? [] : [{ type: 'paused', reason: 'agent_unavailable', message, until: null }];
  return [enter(feature, 'implement'), ...paused];
}

function reasonToStop({ soFar, round }: Feature, why: Failure, spent: number, team: Team): BlockReason | null {
  const last = spent >= team.limits.attempts;
  const previous = round.failedPatch === null ? null : soFar.failure;
  if (why.cause === 'guarded' || why.cause === 'secret') {
    return last || previous?.cause === why.cause ? 'needs_approval' : null;
  }
  if (why.cause === 'review') {
    return last || round.rejections + 1 >= team.autoCritic.maxRounds ? 'review_rejected' : null;
  }
  const sameFailure = previous?.cause === why.cause && (why.cause === 'no_change' || previous.message === why.message);
  if (sameFailure && round.failedPatch === soFar.report?.patch) return 'stuck';
  return last ? 'attempts_exhausted' : null;
}

function blockMessage({ spec: { id }, soFar }: Feature, why: Failure, spent: number, reason: BlockReason): string {
  const cause = [why.message, ...(soFar.report?.remarks ?? [])].join(' ');
  const retry = `See \`ctxd show ${id}\`, then \`ctxd retry ${id} --note "..."\`.`;
  switch (reason) {
    case 'needs_approval':
      return `${cause} See the edits with \`ctxd show ${id}\`, then \`ctxd approve ${id}\` or \`ctxd reject ${id}\`.`;
    case 'stuck':
      return `Twice in a row, the same change failed the same way. ${cause} ${retry}`;
    case 'attempts_exhausted':
      return `${count(spent, 'attempt')} failed. ${cause} ${retry}`;
    default:
      return `${cause} ${retry}`;
  }
}
