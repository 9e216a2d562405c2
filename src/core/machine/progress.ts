import type { AgentRun, Outcome } from '../schema/outcome.ts';
import type { Feature, Progress } from './state.ts';

export function withCost(feature: Feature, runs: readonly AgentRun[]): Feature {
  let { costUsd, costComplete } = feature;
  for (const { usage } of runs) {
    if (usage.costUsd === null) costComplete = false;
    else costUsd = (costUsd ?? 0) + usage.costUsd;
  }
  return { ...feature, costUsd, costComplete };
}

/** Keeps what later steps need from an outcome. It never changes the feature's state. */
export function withOutcome(feature: Feature, outcome: Outcome): Feature {
  const progress = { ...feature.progress, ...learned(feature.progress, outcome) };
  if (outcome.type !== 'specified') return { ...feature, progress };
  const kept = feature.spec.pins.filter(({ path }) => !outcome.pins.some((pin) => pin.path === path));
  const spec = { ...feature.spec, verification: outcome.verification, pins: [...kept, ...outcome.pins] };
  return { ...feature, spec, progress };
}

function learned(progress: Progress, outcome: Outcome): Progress {
  switch (outcome.type) {
    case 'unusable':
      return { unusable: [...(progress.unusable ?? []), outcome.message] };
    case 'proved': {
      const tests = outcome.checks.find((check) => check.stage === 'verifier')?.tests ?? null;
      const redGates = outcome.checks.filter((check) => check.red !== null).map((check) => check.command);
      return { proof: { target: outcome.target, tests, redGates } };
    }
    case 'implemented': {
      const { patch, summary, remarks, crash } = outcome;
      const crashedAgain = crash !== undefined && progress.crash !== undefined;
      return { patch, summary, remarks, crash, crashedAgain, attemptOpen: true, verified: undefined, rebuilds: 0 };
    }
    case 'conflicted':
      return { conflicts: (progress.conflicts ?? 0) + 1, attemptOpen: undefined, verified: undefined };
    case 'verified': {
      const checks = outcome.checks.filter((check) => check.on === 'candidate' && check.red === null);
      return { verified: outcome.failure ? undefined : { candidate: outcome.candidate, checks } };
    }
    case 'reviewed':
      return { findings: outcome.findings, reviewedPatch: progress.verified?.candidate.patch };
    case 'target_moved':
      return { verified: undefined, rebuilds: (progress.rebuilds ?? 0) + 1 };
    default:
      return {};
  }
}
