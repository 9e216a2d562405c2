import { IllegalEvent } from '../errors.ts';
import type { Phase, Spec } from '../schema/feature.ts';
import type { Candidate, CheckResult, Outcome, VerifierTests } from '../schema/outcome.ts';
import type { TestReport } from '../schema/test-report.ts';
import type { AffectedFeature, ChangedFile, Dispute, Objection, ProtectedEdit, Strength } from '../schema/tests.ts';

/** The verifier ran these tests on the target before any work, and these gates were red there. */
interface Proof {
  target: string;
  tests: TestReport | null;
  redGates: string[];
}

/** This candidate passed every check. */
export interface Verified {
  candidate: Candidate;
  checks: CheckResult[];
  files: ChangedFile[];
  protectedEdits: ProtectedEdit[];
  affected: AffectedFeature[];
  verifierTests: VerifierTests[];
}

/** A change keeps this from its first `verify` to its landing, however often the target moves. */
interface Change {
  /** There is no proof for a feature that `ctxd verify` found green. */
  proof: Proof | null;
  /** The feature is already there, so its pins land without a Worker. */
  pinsOnly: boolean;
  rebuilds: number;
  /** The Critic has passed this patch, which therefore needs no second review. */
  review: { patch: string; confirms: string[] } | null;
  strength: Strength | null;
  leftOut: ProtectedEdit[];
  /** The `commit-msg` hook has chosen or edited this message. */
  message?: string;
}

/**
 * A feature is in one phase, or will go on from it. Each phase carries what its job needs and, afterwards, what the job
 * found. `unusable` says why the agent's answers so far could not be used. With `thenVerify`, finished work is waiting
 * for its test to be repaired. With `foundDone`, the Worker and the Planner agree that there is nothing to do.
 */
export type Progress =
  | { phase: 'specify'; objection: Objection | null; thenVerify: boolean; unusable: string[] }
  | { phase: 'prove'; proof: Proof | null; thenVerify: boolean; foundDone?: boolean }
  | { phase: 'implement'; proof: Proof | null }
  | { phase: 'rule'; proof: Proof | null; dispute: Dispute; unusable: string[] }
  | ({ phase: 'verify'; verified: Verified | null } & Change)
  | ({ phase: 'review'; verified: Verified; unusable: string[] } & Change)
  | ({ phase: 'land'; verified: Verified } & Change);

export type ProgressIn<Name extends Phase> = Extract<Progress, { phase: Name }>;

/** Work with no new behaviour needs no test of its own. */
export function isVerifiedByGates({ verification, kind }: Spec): boolean {
  return verification === null && (kind === 'chore' || kind === 'test');
}

/** The checks of such work may be green before it starts, so they cannot show whether it has been done. */
export function addsNoBehavior({ kind }: Spec): boolean {
  return kind === 'chore' || kind === 'test' || kind === 'refactor';
}

export function firstProgress(spec: Spec): Progress {
  if (spec.verification !== null || isVerifiedByGates(spec)) return { phase: 'prove', proof: null, thenVerify: false };
  return { phase: 'specify', objection: null, thenVerify: false, unusable: [] };
}

export function hasChange(progress: Progress): progress is ProgressIn<'verify' | 'review' | 'land'> {
  return progress.phase === 'verify' || progress.phase === 'review' || progress.phase === 'land';
}

export function isPinsOnly(progress: Progress): boolean {
  return hasChange(progress) && progress.pinsOnly;
}

export function proofOf(progress: Progress): Proof | null {
  return 'proof' in progress ? progress.proof : null;
}

export function verifiedOf(progress: Progress): Verified | null {
  return hasChange(progress) ? progress.verified : null;
}

/** Moves to a phase, and drops whatever that phase has no use for. */
export function enterPhase(from: Progress, phase: Phase): Progress {
  const thenVerify = from.phase === 'rule' ? from.dispute.hasWork : 'thenVerify' in from && from.thenVerify;
  switch (phase) {
    case 'specify':
      return { phase, objection: from.phase === phase ? from.objection : null, thenVerify, unusable: [] };
    case 'prove':
      return { phase, proof: null, thenVerify, foundDone: from.phase === 'rule' && from.dispute.about === 'done' };
    case 'rule':
      if (from.phase !== phase) throw new IllegalEvent('there is no dispute to rule on');
      return { ...from, unusable: [] };
    case 'implement':
      return { phase, proof: proofOf(from) };
    case 'verify':
      return { phase, ...changeOf(from), verified: null };
    case 'review':
      return { phase, ...changeOf(from), verified: requireVerified(from), unusable: [] };
    case 'land':
      return { phase, ...changeOf(from), verified: requireVerified(from) };
  }
}

/** The verifier is green already, so only the pins are left to verify and land. */
export function verifyPinsOnly(from: Progress): Progress {
  return { phase: 'verify', ...changeOf(from), pinsOnly: true, verified: null };
}

/** Builds and verifies the change again, without these protected edits. */
export function verifyWithout(from: Progress, leftOut: ProtectedEdit[]): Progress {
  return { phase: 'verify', ...changeOf(from), leftOut, verified: null };
}

export function leftOutOf(progress: Progress): ProtectedEdit[] {
  return hasChange(progress) ? progress.leftOut : [];
}

/** Notes what the phase's job found. The phase itself changes only with the next event. */
export function noteOutcome(progress: Progress, outcome: Outcome): Progress {
  if (outcome.type === 'unusable' && 'unusable' in progress) {
    return { ...progress, unusable: [...progress.unusable, outcome.message] };
  }
  if (outcome.type === 'proved' && progress.phase === 'prove') {
    const tests = outcome.checks.find(({ stage }) => stage === 'verifier')?.tests ?? null;
    const redGates = outcome.checks.filter(({ red }) => red !== null).map(({ command }) => command);
    return { ...progress, proof: { target: outcome.target, tests, redGates } };
  }
  if (outcome.type === 'verified' && progress.phase === 'verify' && !outcome.failure) {
    const checks = outcome.checks.filter(({ on, red }) => on === 'candidate' && red === null);
    const { candidate, files = [], protectedEdits = [], affected = [], verifierTests = [], strength = null } = outcome;
    return { ...progress, strength, verified: { candidate, checks, files, protectedEdits, affected, verifierTests } };
  }
  if (outcome.type === 'reworded' && progress.phase === 'verify') return { ...progress, message: outcome.message };
  if (outcome.type === 'reviewed' && progress.phase === 'review') {
    return { ...progress, review: { patch: progress.verified.candidate.patch, confirms: outcome.confirms ?? [] } };
  }
  if (outcome.type === 'target_moved' && progress.phase === 'land') {
    return { ...progress, rebuilds: progress.rebuilds + 1 };
  }
  return progress;
}

function changeOf(from: Progress): Change {
  if (!hasChange(from)) {
    return { proof: proofOf(from), pinsOnly: false, rebuilds: 0, review: null, strength: null, leftOut: [] };
  }
  const { proof, pinsOnly, rebuilds, review, strength, leftOut, message } = from;
  return { proof, pinsOnly, rebuilds, review, strength, leftOut, message };
}

function requireVerified(from: Progress): Verified {
  const verified = verifiedOf(from);
  if (!verified) throw new IllegalEvent(`no change was verified in the phase ${from.phase}`);
  return verified;
}
