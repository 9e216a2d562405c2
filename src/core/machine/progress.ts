import { IllegalEvent } from '../errors.ts';
import type { Phase, Spec } from '../schema/feature.ts';
import type { Candidate, CheckResult, Outcome } from '../schema/outcome.ts';
import type { TestReport } from '../schema/test-report.ts';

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
}

/** A change keeps this from its first `verify` to its landing, however often the target moves. */
interface Change {
  /** A feature that `ctxd verify` found green has none. */
  proof: Proof | null;
  /** The feature is already there, so its pins land without a Worker. */
  pinsOnly: boolean;
  rebuilds: number;
  /** The Critic has passed this patch, which therefore needs no second review. */
  reviewedPatch: string | null;
}

/**
 * The phase that a feature is in, or will go on from. Each holds what it needs and, once its job has ended, what it
 * found. `unusable` says why the agent's answers so far could not be used.
 */
export type Progress =
  | { phase: 'specify'; unusable: string[] }
  | { phase: 'prove'; proof: Proof | null }
  | { phase: 'implement'; proof: Proof | null }
  | ({ phase: 'verify'; verified: Verified | null } & Change)
  | ({ phase: 'review'; verified: Verified; unusable: string[] } & Change)
  | ({ phase: 'land'; verified: Verified } & Change);

export type ProgressIn<Name extends Phase> = Extract<Progress, { phase: Name }>;

export function firstProgress({ verification }: Spec): Progress {
  return verification === null ? { phase: 'specify', unusable: [] } : { phase: 'prove', proof: null };
}

/** Whether there is a change that is being checked, reviewed or landed. */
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
  switch (phase) {
    case 'specify':
      return { phase, unusable: [] };
    case 'prove':
      return { phase, proof: null };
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
    return { ...progress, verified: { candidate: outcome.candidate, checks } };
  }
  if (outcome.type === 'reviewed' && progress.phase === 'review') {
    return { ...progress, reviewedPatch: progress.verified.candidate.patch };
  }
  if (outcome.type === 'target_moved' && progress.phase === 'land') {
    return { ...progress, rebuilds: progress.rebuilds + 1 };
  }
  return progress;
}

function changeOf(from: Progress): Change {
  if (!hasChange(from)) return { proof: proofOf(from), pinsOnly: false, rebuilds: 0, reviewedPatch: null };
  const { proof, pinsOnly, rebuilds, reviewedPatch } = from;
  return { proof, pinsOnly, rebuilds, reviewedPatch };
}

function requireVerified(from: Progress): Verified {
  const verified = verifiedOf(from);
  if (!verified) throw new IllegalEvent(`no change was verified in the phase ${from.phase}`);
  return verified;
}
