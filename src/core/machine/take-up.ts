import { isDeepStrictEqual } from 'node:util';
import type { BlockReason, Spec } from '../schema/feature.ts';
import type { Hold } from '../schema/tests.ts';
import { FIRST_ROUND, NOT_STARTED, NOTHING_YET } from './new-feature.ts';
import {
  enterPhase,
  firstProgress,
  hasChange,
  isPinsOnly,
  leftOutOf,
  type Progress,
  proofOf,
  verifyWithout,
} from './progress.ts';
import { withApprovedPins } from './specs.ts';
import { type Feature, waitsForApproval } from './state.ts';

/** These blocks say nothing against the change, so it is taken up where it stopped, without another Worker run. */
const KEEPS_THE_CHANGE: BlockReason[] = ['review_failed', 'budget', 'manual'];

/** The old tests describe what the person did not want, and their held-out cases are in the history for any Worker to read. */
export function withoutPlannersTests(feature: Feature): Feature {
  const { planned, groundwork: _groundwork, ...rest } = feature.spec;
  const spec =
    planned === 'verification'
      ? { ...rest, verification: null, pins: rest.pins.filter(({ by }) => !by) }
      : feature.spec;
  return { ...feature, spec, progress: firstProgress(spec), undone: null };
}

export function retry(feature: Feature): Feature {
  const { spec, status, progress, soFar } = feature;
  const overrules = soFar.falseRed === 'seen' && status.state === 'blocked' && status.reason === 'no_verifier';
  const retried: Feature = overrules ? { ...feature, soFar: { ...soFar, falseRed: 'overruled' } } : feature;
  // The hook or `commitSubject` may have been put right, and the work itself is good.
  const isAboutMessage = status.state === 'blocked' && status.hold?.about === 'message';
  return requeue(retried, waitsForApproval(feature) && !isAboutMessage ? firstProgress(spec) : progress);
}

/** The same work is verified again. Where there is no proof, as after an edit, the verifier must first be seen to fail. */
export function approve(feature: Feature, hold: Hold): Feature {
  const { spec, progress, soFar } = feature;
  if (hold.about === 'message') return requeue({ ...feature, soFar: { ...soFar, messageApproved: true } }, progress);
  const edits = 'edits' in hold ? hold.edits : [];
  const approvedEdits = [...soFar.approvedEdits, ...(hold.about === 'secret' ? [] : edits)];
  const secrets = hold.about === 'secret' && { approvedSecrets: [...(soFar.approvedSecrets ?? []), ...edits] };
  const weakTestApproved = soFar.weakTestApproved || hold.about === 'weak_test';
  const approved = { ...feature, soFar: { ...soFar, ...secrets, approvedEdits, weakTestApproved, failure: null } };
  if (hold.about === 'dispute') {
    // An edit may have taken the verifier away since the dispute.
    const first = firstProgress(spec);
    const next = first.phase === 'prove' ? { ...first, thenVerify: hold.hasWork } : first;
    return requeue({ ...approved, spec: withApprovedPins(spec, hold.edits) }, next);
  }
  if (progress.phase === 'specify' && progress.objection) return requeue(approved, enterPhase(progress, 'prove'));
  if (!hasChange(progress) && !proofOf(progress)) return requeue(approved, progress);
  const leftOut = leftOutOf(progress).filter(({ path }) => !approvedEdits.some((edit) => edit.path === path));
  return requeue(approved, verifyWithout(progress, leftOut));
}

/** The work and the last failure stay. Whatever was shown about the old wording or verifier no longer counts. */
export function edit(feature: Feature, spec: Spec): Feature {
  // The journal stores no undefined field, and a replay must compare the two as the daemon did.
  const withoutOrder = (each: Spec): unknown => JSON.parse(JSON.stringify({ ...each, priority: 0, dependsOn: [] }));
  if (isDeepStrictEqual(withoutOrder(spec), withoutOrder(feature.spec))) return { ...feature, spec };
  const { work, authors, failedBy, failure } = feature.soFar;
  const awaitsRepair = 'thenVerify' in feature.progress && feature.progress.thenVerify && !feature.soFar.report?.open;
  const isSameTask =
    spec.behavior === feature.spec.behavior &&
    isDeepStrictEqual([spec.scope, spec.notes], [feature.spec.scope, feature.spec.notes]);
  return {
    ...feature,
    spec,
    progress: isSameTask && awaitsRepair ? progressAfterRepair({ ...feature, spec }) : firstProgress(spec),
    soFar: { ...NOTHING_YET, work, authors, failedBy, failure },
    round: { ...FIRST_ROUND, attemptsBefore: feature.round.attemptsBefore },
  };
}

/** A blocked change that would go straight on to land goes back to the Worker, who would otherwise never read the note. */
export function addNote(feature: Feature, note: string): Feature {
  const { spec, status, progress } = feature;
  const startsOver =
    status.state === 'blocked' &&
    !isPinsOnly(progress) &&
    (!waitsForApproval(feature) || status.hold?.about === 'message') &&
    !isPlannersQuestion(progress, status.reason);
  return {
    ...feature,
    spec: { ...spec, notes: [...spec.notes, note] },
    progress: startsOver ? progressForAnswer(feature, note) : progress,
  };
}

/** A person's word on a blocked feature may change what its test should demand, so the test's author reads it first. */
function progressForAnswer({ spec, commit }: Feature, message: string): Progress {
  if (spec.planned !== 'verification' || commit !== null) return firstProgress(spec);
  return { phase: 'specify', objection: { cause: 'note', message }, thenVerify: false, unusable: [] };
}

/** What made the checks red may have been repaired since, so work that only they refused is verified before a Worker is paid. */
function progressAfterRepair({ spec, soFar: { work, failure } }: Feature): Progress {
  const first = firstProgress(spec);
  const onlyChecksRefused = work !== null && (failure?.cause === 'red' || failure?.cause === 'setup');
  return 'thenVerify' in first ? { ...first, thenVerify: onlyChecksRefused } : first;
}

/** The answer must reach the Planner, also where the feature already has a test. */
function isPlannersQuestion({ phase }: Progress, reason: BlockReason): boolean {
  return phase === 'specify' && reason === 'agent_blocked';
}

export function progressAfterStop(feature: Feature, reason: BlockReason): Progress {
  const { spec, status, progress } = feature;
  if (status.state !== 'active') return waitsForApproval(feature) ? firstProgress(spec) : progress;
  const hasWork = hasChange(progress) || progress.phase === 'rule' || ('thenVerify' in progress && progress.thenVerify);
  const keeps =
    reason === 'needs_approval' ||
    isPlannersQuestion(progress, reason) ||
    (hasWork && KEEPS_THE_CHANGE.includes(reason));
  if (keeps) return progress;
  // An interrupted Worker may have left files that nothing has looked at yet.
  return reason === 'stuck' || reason === 'attempts_exhausted' ? progressAfterRepair(feature) : firstProgress(spec);
}

function requeue(feature: Feature, progress: Progress): Feature {
  return { ...feature, status: NOT_STARTED, progress, round: { ...FIRST_ROUND, attemptsBefore: feature.attempts } };
}
