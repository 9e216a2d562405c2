import { isDeepStrictEqual } from 'node:util';
import type { Entry, EventOf, Verdict } from '../schema/events.ts';
import type { BlockReason, Phase, Spec } from '../schema/feature.ts';
import { withCost, withOutcome } from './progress.ts';
import type { Feature, FeatureState, Progress } from './state.ts';

/** An event that the rules do not allow. It is never written, and a journal that holds one is damaged. */
export class IllegalEvent extends Error {}

export function newFeature(spec: Spec): Feature {
  const status = { state: 'not_started' } as const;
  return { spec, status, attempts: 0, costUsd: null, costComplete: true, commit: null, approved: null, progress: {} };
}

/** The one function that changes a feature. */
export function transition(feature: Feature, entry: Entry): Feature {
  const { status, progress } = feature;
  const from = (...states: FeatureState[]): void => {
    if (!states.includes(status.state)) throw new IllegalEvent(`${entry.type}: ${feature.spec.id} is ${status.state}`);
  };
  const advanced = (changes: Progress): Feature => ({ ...feature, progress: { ...progress, ...changes } });

  switch (entry.type) {
    case 'feature_started':
      from('not_started');
      return { ...advanced({ resume: undefined }), status: { state: 'active', phase: entry.phase, since: entry.at } };
    case 'phase_entered':
      from('active');
      return inPhase(advanced({ unusable: undefined }), entry.phase);
    case 'feature_yielded':
      from('active');
      return { ...advanced({ resume: resumePhase(feature, 'manual') }), status: { state: 'not_started' } };
    case 'feature_blocked':
      if (entry.reason === 'regressed') from('passing');
      else from('not_started', 'active', 'blocked');
      return {
        ...advanced({
          resume: resumePhase(feature, entry.reason),
          halting: progress.halting || entry.reason !== 'manual',
        }),
        status: { state: 'blocked', reason: entry.reason, message: entry.message },
      };
    case 'feature_retried':
      from('blocked');
      return { ...advanced(freshStart(feature)), status: { state: 'not_started' } };
    case 'edits_approved': {
      from('blocked');
      const approvedEdits = [...(progress.approvedEdits ?? []), ...(progress.failure?.edits ?? [])];
      // After an edit there is no proof, and the new verifier must first be seen to fail.
      const resume = progress.proof ? 'verify' : undefined;
      const resumed = advanced({ ...freshStart(feature), approvedEdits, resume, failure: undefined });
      return { ...resumed, status: { state: 'not_started' } };
    }
    case 'feature_confirmed':
      from('not_started', 'active', 'blocked');
      if (status.state === 'active') return inPhase(advanced({ pinsOnly: true }), 'verify');
      return { ...advanced({ pinsOnly: true, resume: 'verify' }), status: { state: 'not_started' } };
    case 'feature_passed':
      return passed(feature, entry.verdict, entry.commit, entry.at);
    case 'feature_edited':
      from('not_started', 'active', 'blocked');
      return edited(feature, entry.spec);
    case 'attempt_failed':
      from('active');
      return attemptFailed(feature, entry);
    case 'feature_rated':
      return { ...feature, approved: entry.approved };
    case 'note_added':
      return noted(feature, entry.note);
    case 'work_saved':
      return advanced({ work: entry.work, authors: [...new Set([...(progress.authors ?? []), entry.agent])] });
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

export function firstPhase({ spec, progress }: Feature): Phase {
  return progress.resume ?? (spec.verification === null ? 'specify' : 'prove');
}

/** The only way to `passing`. */
function passed(feature: Feature, verdict: Verdict, commit: string, at: string): Feature {
  const { spec, status, progress } = feature;
  if (verdict.exitCode !== 0 || verdict.command !== spec.verification) {
    throw new IllegalEvent(`${spec.id} cannot pass on a result that is not its verifier's green`);
  }
  if (status.state === 'active' && status.phase !== 'prove') {
    const landedWhatWasVerified = verdict.commit === progress.verified?.candidate.commit && commit === verdict.commit;
    if (status.phase !== 'land' || !landedWhatWasVerified) {
      throw new IllegalEvent(`${spec.id} cannot pass on ${commit}, which was not verified`);
    }
  }
  return {
    ...feature,
    status: status.state === 'passing' ? status : { state: 'passing', since: at },
    attempts: feature.attempts + (progress.attemptOpen ? 1 : 0),
    commit,
    progress: {},
  };
}

function attemptFailed(feature: Feature, { attempt, failure }: EventOf<'attempt_failed'>): Feature {
  const { progress } = feature;
  return {
    ...feature,
    attempts: attempt,
    progress: {
      ...progress,
      failure,
      failedPatch: progress.patch,
      rejections: (progress.rejections ?? 0) + (failure.cause === 'review' ? 1 : 0),
      attemptOpen: undefined,
      pinsOnly: undefined,
      verified: undefined,
      reviewedPatch: undefined,
    },
  };
}

/** The work and the last failure stay. Whatever was shown about the old wording or verifier no longer counts. */
function edited(feature: Feature, spec: Spec): Feature {
  const withoutOrder = (each: Spec): Spec => ({ ...each, priority: 0, dependsOn: [] });
  if (isDeepStrictEqual(withoutOrder(spec), withoutOrder(feature.spec))) return { ...feature, spec };
  const { work, authors, failure, attemptsBefore, halting } = feature.progress;
  const restarted = { ...feature, spec, progress: { work, authors, failure, attemptsBefore, halting } };
  return inPhase(restarted, firstPhase(restarted));
}

/** A blocked change that would go straight on to land goes back to the Worker, who would otherwise never read the note. */
function noted(feature: Feature, note: string): Feature {
  const { spec, status, progress } = feature;
  const resume = status.state === 'blocked' && !progress.pinsOnly ? undefined : progress.resume;
  return { ...feature, spec: { ...spec, notes: [...spec.notes, note] }, progress: { ...progress, resume } };
}

function inPhase(feature: Feature, phase: Phase): Feature {
  return feature.status.state === 'active' ? { ...feature, status: { ...feature.status, phase } } : feature;
}

/** A change that was never judged is taken up where it stopped, without another Worker run. */
function resumePhase({ status, progress }: Feature, reason: BlockReason): Phase | undefined {
  if (status.state !== 'active') return progress.resume;
  const unjudged = ['review_failed', 'budget', 'manual'].includes(reason);
  return unjudged && ['verify', 'review', 'land'].includes(status.phase) ? status.phase : undefined;
}

function freshStart({ attempts }: Feature): Progress {
  return { attemptsBefore: attempts, failedPatch: undefined, rejections: 0, conflicts: 0, unusable: undefined };
}
