import type { Spec } from '../schema/feature.ts';
import type { AgentRun, Outcome } from '../schema/outcome.ts';
import { noteOutcome, type Progress } from './progress.ts';
import { haveSameTests, withPlannedTests } from './specs.ts';
import type { Feature, SoFar } from './state.ts';

/** Keeps what later steps need from an outcome. It never changes the feature's state or phase. */
export function withOutcome(before: Feature, outcome: Outcome): Feature {
  const feature = { ...before, progress: noteOutcome(before.progress, outcome) };
  const { spec, soFar, round } = feature;
  switch (outcome.type) {
    case 'unusable': {
      const { progress } = feature;
      const isReturn = progress.phase === 'rule' || (progress.phase === 'specify' && progress.objection);
      return isReturn ? { ...feature, round: { ...round, returns: round.returns + 1 } } : feature;
    }
    case 'specified': {
      const planned = outcome.kind ? 'kind' : 'verification';
      // A test that stands in for the gates must be seen to fail first, like that of any new behaviour.
      const kind = outcome.kind ?? (lacksGates(before.progress) ? 'create' : spec.kind);
      return withTests(feature, { ...withPlannedTests(spec, outcome), kind, planned });
    }
    case 'proved':
      if (soFar.falseRed === 'overruled') return feature;
      return { ...feature, soFar: { ...soFar, falseRed: outcome.falseRed ? 'seen' : null } };
    case 'ruled': {
      if (!outcome.tests || before.progress.phase !== 'rule') return feature;
      const acceptedEdits = [...soFar.acceptedEdits, ...before.progress.dispute.edits];
      return withTests({ ...feature, soFar: { ...soFar, acceptedEdits } }, withPlannedTests(spec, outcome.tests));
    }
    case 'implemented': {
      const { patch, summary, remarks, crash } = outcome;
      const crashedAgain = crash !== undefined && soFar.report?.crash !== undefined;
      const report = { patch, summary, remarks, crash, crashedAgain, open: true };
      const commitMessage = outcome.commitMessage ?? soFar.commitMessage;
      const { messageRefusal: _answered, messageApproved: _outdated, ...kept } = soFar;
      return { ...feature, soFar: { ...kept, report, commitMessage } };
    }
    case 'verified': {
      const { messageRefusal, failure } = outcome;
      if (messageRefusal === undefined || failure) return feature;
      const refusedMessages = (round.refusedMessages ?? 0) + 1;
      return { ...feature, soFar: { ...soFar, messageRefusal }, round: { ...round, refusedMessages } };
    }
    case 'conflicted':
      return { ...feature, soFar: closeAttempt(soFar), round: { ...round, conflicts: round.conflicts + 1 } };
    case 'reviewed': {
      const report = soFar.report && { ...soFar.report, isReviewed: true };
      return { ...feature, soFar: { ...soFar, findings: outcome.findings, report } };
    }
    default:
      return feature;
  }
}

function lacksGates(progress: Progress): boolean {
  return progress.phase === 'specify' && progress.objection?.cause === 'no_gates';
}

function withTests(feature: Feature, spec: Spec): Feature {
  if (haveSameTests(feature.spec, spec)) return { ...feature, spec };
  return { ...feature, spec, soFar: { ...feature.soFar, weakTestApproved: false, falseRed: null } };
}

export function withCost(feature: Feature, runs: readonly AgentRun[]): Feature {
  let { costUsd, costComplete } = feature;
  for (const { usage } of runs) {
    if (usage.costUsd === null || usage.partial) costComplete = false;
    if (usage.costUsd !== null) costUsd = (costUsd ?? 0) + usage.costUsd;
  }
  return { ...feature, costUsd, costComplete };
}

export function closeAttempt(soFar: SoFar): SoFar {
  return { ...soFar, report: soFar.report && { ...soFar.report, open: false } };
}
