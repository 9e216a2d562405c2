import type { Spec } from '../schema/feature.ts';
import { firstProgress } from './progress.ts';
import type { Feature, Round, SoFar } from './state.ts';

export const NOT_STARTED = { state: 'not_started' } as const;
export const NOT_LANDED = {
  commit: null,
  landings: [],
  undone: null,
  approved: null,
  testsChangedBy: [],
  concerns: [],
};
export const NOTHING_YET: SoFar = {
  work: null,
  authors: [],
  failedBy: [],
  report: null,
  failure: null,
  findings: [],
  disputed: false,
  approvedEdits: [],
  acceptedEdits: [],
  weakTestApproved: false,
  falseRed: null,
};
export const FIRST_ROUND: Round = {
  attemptsBefore: null,
  failedPatch: null,
  rejections: 0,
  conflicts: 0,
  returns: 0,
  heldOutRuled: false,
  greenSentBack: false,
};
export function newFeature(spec: Spec): Feature {
  const totals = { attempts: 0, costUsd: null, costComplete: true };
  return { spec, status: NOT_STARTED, ...totals, ...NOT_LANDED, ...unstarted(spec) };
}

export function unstarted(spec: Spec): Pick<Feature, 'progress' | 'soFar' | 'round' | 'halting'> {
  return { progress: firstProgress(spec), soFar: NOTHING_YET, round: FIRST_ROUND, halting: false };
}
