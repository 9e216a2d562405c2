import { IllegalEvent } from '../errors.ts';
import type { Entry, EventOf, Verdict } from '../schema/events.ts';
import type { Hold } from '../schema/tests.ts';
import { shortCommit } from '../text.ts';
import { listConcerns } from './concerns.ts';
import { NOT_LANDED, NOT_STARTED, unstarted } from './new-feature.ts';
import {
  enterPhase,
  isPinsOnly,
  isVerifiedByGates,
  leftOutOf,
  type Progress,
  proofOf,
  verifyPinsOnly,
  verifyWithout,
} from './progress.ts';
import { attemptsUsed, type Feature, type FeatureState } from './state.ts';
import { addNote, approve, edit, progressAfterStop, retry, withoutPlannersTests } from './take-up.ts';
import { closeAttempt, withCost, withOutcome } from './with-outcome.ts';

/** Applies an entry to a feature, and throws if the feature's state does not allow it. */
export function transition(feature: Feature, entry: Entry): Feature {
  const { spec, status, progress, soFar, round } = feature;
  const from = (...states: FeatureState[]): void => {
    if (!states.includes(status.state)) throw new IllegalEvent(`${entry.type}: ${spec.id} is ${status.state}`);
  };

  switch (entry.type) {
    case 'feature_started':
      from('not_started');
      return { ...feature, status: { state: 'active', since: entry.at }, progress: enterPhase(progress, entry.phase) };
    case 'phase_entered':
      from('active');
      return { ...feature, progress: enterPhase(progress, entry.phase) };
    case 'feature_yielded':
      from('active');
      return { ...feature, status: NOT_STARTED, progress: progressAfterStop(feature, 'manual') };
    case 'feature_blocked':
      if (entry.reason === 'regressed') from('passing');
      else from('not_started', 'active', 'blocked');
      return {
        ...feature,
        status: { state: 'blocked', reason: entry.reason, message: entry.message, hold: holdOf(feature, entry) },
        progress: progressAfterStop(feature, entry.reason),
        halting: feature.halting || entry.reason !== 'manual',
      };
    case 'feature_retried':
      from('blocked');
      return retry(feature.undone === null ? feature : withoutPlannersTests(feature));
    case 'edits_approved':
      if (status.state !== 'blocked' || !status.hold) throw new IllegalEvent(`${spec.id} waits for no approval`);
      return approve(feature, status.hold);
    case 'edits_left_out':
      from('active');
      return { ...feature, progress: verifyWithout(progress, [...leftOutOf(progress), ...entry.edits]) };
    case 'test_sent_back': {
      from('active');
      const { objection, thenVerify } = entry;
      const greenSentBack = round.greenSentBack || objection.cause === 'green';
      const next: Progress = { phase: 'specify', objection, thenVerify, unusable: [] };
      return { ...feature, progress: next, round: { ...round, returns: round.returns + 1, greenSentBack } };
    }
    case 'test_disputed': {
      from('active');
      const heldOutRuled = round.heldOutRuled || entry.dispute.about === 'held_out';
      const next: Progress = { phase: 'rule', proof: proofOf(progress), dispute: entry.dispute, unusable: [] };
      const disputed = soFar.disputed || entry.dispute.about === 'tests';
      return {
        ...feature,
        progress: next,
        soFar: { ...soFar, disputed },
        round: { ...round, returns: round.returns + 1, heldOutRuled },
      };
    }
    case 'tests_changed':
      return { ...feature, testsChangedBy: [...new Set([...feature.testsChangedBy, entry.by])] };
    case 'feature_confirmed':
      from('not_started', 'active', 'blocked');
      return {
        ...feature,
        status: status.state === 'active' ? status : NOT_STARTED,
        progress: verifyPinsOnly(progress),
      };
    case 'feature_passed':
      return pass(feature, entry.verdict, entry.commit, entry.at);
    case 'feature_undone':
      return undo(feature, entry.commit);
    case 'feature_edited':
      from('not_started', 'active', 'blocked');
      return edit(feature, entry.spec);
    case 'attempt_failed':
      from('active');
      return failAttempt(feature, entry);
    case 'feature_rated':
      return { ...feature, approved: entry.approved };
    case 'note_added':
      return addNote(feature, entry.note);
    case 'work_saved':
      return {
        ...feature,
        soFar: {
          ...soFar,
          work: entry.work,
          authors: [...soFar.authors.filter((name) => name !== entry.agent), entry.agent],
        },
      };
    case 'job_finished':
      from('active');
      return withOutcome(withCost(feature, entry.runs), entry.outcome);
    case 'job_abandoned': {
      // An agent that was killed with the daemon spent an amount that nobody knows.
      const costLost = entry.agent !== null && entry.runs.length === 0;
      return costLost ? { ...feature, costComplete: false } : withCost(feature, entry.runs);
    }
    default:
      return feature;
  }
}

/** No other function makes a feature pass, so the evidence is checked here once more. */
function pass(feature: Feature, verdict: Verdict, commit: string, at: string): Feature {
  const { spec, status, progress } = feature;
  if (verdict.exitCode !== 0 || (verdict.command !== spec.verification && !isVerifiedByGates(spec))) {
    throw new IllegalEvent(`${spec.id} cannot pass on a result that is not its verifier's green`);
  }
  const landsWhatWasVerified =
    progress.phase === 'land' && verdict.commit === progress.verified.candidate.commit && commit === verdict.commit;
  if (status.state === 'active' && progress.phase !== 'prove' && !landsWhatWasVerified) {
    throw new IllegalEvent(`${spec.id} cannot pass on ${commit}, which was not verified`);
  }
  const { landings, concerns } = feature.undone ?? feature;
  return {
    ...feature,
    ...unstarted(spec),
    status: status.state === 'passing' ? status : { state: 'passing', since: at },
    attempts: attemptsUsed(feature),
    landings: landsWhatWasVerified && !isPinsOnly(progress) ? [...landings, commit] : landings,
    undone: null,
    concerns: feature.commit === null || landsWhatWasVerified ? [...concerns, ...listConcerns(feature)] : concerns,
    commit,
  };
}

function undo(feature: Feature, commit: string): Feature {
  const { id } = feature.spec;
  if (feature.landings.length === 0) throw new IllegalEvent(`${id} has landed nothing to undo`);
  const spec = { ...feature.spec, claimedDone: false };
  const message =
    `It was taken back by ${shortCommit(commit)}. ` +
    `\`ctxd retry ${id} --note "..."\` builds it anew, and \`ctxd remove ${id}\` drops it.`;
  const status = { state: 'blocked', reason: 'undone', message } as const;
  const undone = { by: commit, landings: feature.landings, concerns: feature.concerns };
  return { ...feature, ...NOT_LANDED, ...unstarted(spec), spec, status, undone };
}

function failAttempt(feature: Feature, { attempt, failure }: EventOf<'attempt_failed'>): Feature {
  const { progress, soFar, round } = feature;
  const rejections = round.rejections + (failure.cause === 'review' ? 1 : 0);
  return {
    ...feature,
    attempts: attempt,
    progress: enterPhase(progress, 'implement'),
    soFar: { ...closeAttempt(soFar), failure, failedBy: [...new Set([...soFar.failedBy, ...soFar.authors.slice(-1)])] },
    round: { ...round, failedPatch: soFar.report?.patch ?? null, rejections },
  };
}

/** A failed attempt that waits for approval holds its edits in its failure. */
function holdOf({ soFar }: Feature, { reason, hold }: EventOf<'feature_blocked'>): Hold | undefined {
  if (reason !== 'needs_approval') return undefined;
  return hold ?? { about: soFar.failure?.cause === 'secret' ? 'secret' : 'edits', edits: soFar.failure?.edits ?? [] };
}
