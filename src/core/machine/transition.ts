import { isDeepStrictEqual } from 'node:util';
import { IllegalEvent } from '../errors.ts';
import type { Entry, EventOf, Verdict } from '../schema/events.ts';
import type { BlockReason, Spec } from '../schema/feature.ts';
import type { AgentRun, Outcome } from '../schema/outcome.ts';
import type { Hold } from '../schema/tests.ts';
import { shortCommit } from '../text.ts';
import { listConcerns } from './concerns.ts';
import {
  enterPhase,
  firstProgress,
  hasChange,
  isPinsOnly,
  isVerifiedByGates,
  leftOutOf,
  noteOutcome,
  type Progress,
  proofOf,
  verifyPinsOnly,
  verifyWithout,
} from './progress.ts';
import { haveSameTests, withApprovedPins, withPlannedTests } from './specs.ts';
import { attemptsUsed, type Feature, type FeatureState, type Round, type SoFar, waitsForApproval } from './state.ts';

const NOT_STARTED = { state: 'not_started' } as const;
const NOT_LANDED = { commit: null, landings: [], undone: null, approved: null, testsChangedBy: [], concerns: [] };
const NOTHING_YET: SoFar = {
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
const FIRST_ROUND: Round = {
  attemptsBefore: null,
  failedPatch: null,
  rejections: 0,
  conflicts: 0,
  returns: 0,
  heldOutRuled: false,
  greenSentBack: false,
};
/** These blocks say nothing against the change, so it is taken up where it stopped, without another Worker run. */
const KEEPS_THE_CHANGE: BlockReason[] = ['review_failed', 'budget', 'manual'];

export function newFeature(spec: Spec): Feature {
  const totals = { attempts: 0, costUsd: null, costComplete: true };
  return { spec, status: NOT_STARTED, ...totals, ...NOT_LANDED, ...unstarted(spec) };
}

/** The one function that changes a feature. */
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
      return withTests(feature, { ...withPlannedTests(spec, outcome), kind: outcome.kind ?? spec.kind, planned });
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
    case 'reviewed':
      return { ...feature, soFar: { ...soFar, findings: outcome.findings } };
    default:
      return feature;
  }
}

function withTests(feature: Feature, spec: Spec): Feature {
  if (haveSameTests(feature.spec, spec)) return { ...feature, spec };
  return { ...feature, spec, soFar: { ...feature.soFar, weakTestApproved: false, falseRed: null } };
}

function withCost(feature: Feature, runs: readonly AgentRun[]): Feature {
  let { costUsd, costComplete } = feature;
  for (const { usage } of runs) {
    if (usage.costUsd === null || usage.partial) costComplete = false;
    if (usage.costUsd !== null) costUsd = (costUsd ?? 0) + usage.costUsd;
  }
  return { ...feature, costUsd, costComplete };
}

function unstarted(spec: Spec): Pick<Feature, 'progress' | 'soFar' | 'round' | 'halting'> {
  return { progress: firstProgress(spec), soFar: NOTHING_YET, round: FIRST_ROUND, halting: false };
}

/** This is the only way to `passing`. */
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

/** The old tests describe what the person did not want, and their held-out cases are in the history for any Worker to read. */
function withoutPlannersTests(feature: Feature): Feature {
  const { planned, groundwork: _groundwork, ...rest } = feature.spec;
  const spec =
    planned === 'verification'
      ? { ...rest, verification: null, pins: rest.pins.filter(({ by }) => !by) }
      : feature.spec;
  return { ...feature, spec, progress: firstProgress(spec), undone: null };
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
  return reason === 'needs_approval' ? (hold ?? { about: 'edits', edits: soFar.failure?.edits ?? [] }) : undefined;
}

function retry(feature: Feature): Feature {
  const { spec, status, progress, soFar } = feature;
  const overrules = soFar.falseRed === 'seen' && status.state === 'blocked' && status.reason === 'no_verifier';
  const retried: Feature = overrules ? { ...feature, soFar: { ...soFar, falseRed: 'overruled' } } : feature;
  // The hook or `commitSubject` may have been put right, and the work itself is good.
  const isAboutMessage = status.state === 'blocked' && status.hold?.about === 'message';
  return requeue(retried, waitsForApproval(feature) && !isAboutMessage ? firstProgress(spec) : progress);
}

/** The same work is verified again. Where there is no proof, as after an edit, the verifier must first be seen to fail. */
function approve(feature: Feature, hold: Hold): Feature {
  const { spec, progress, soFar } = feature;
  if (hold.about === 'message') return requeue({ ...feature, soFar: { ...soFar, messageApproved: true } }, progress);
  const approvedEdits = [...soFar.approvedEdits, ...('edits' in hold ? hold.edits : [])];
  const weakTestApproved = soFar.weakTestApproved || hold.about === 'weak_test';
  const approved = { ...feature, soFar: { ...soFar, approvedEdits, weakTestApproved, failure: null } };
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

function closeAttempt(soFar: SoFar): SoFar {
  return { ...soFar, report: soFar.report && { ...soFar.report, open: false } };
}

/** The work and the last failure stay. Whatever was shown about the old wording or verifier no longer counts. */
function edit(feature: Feature, spec: Spec): Feature {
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
function addNote(feature: Feature, note: string): Feature {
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

function progressAfterStop(feature: Feature, reason: BlockReason): Progress {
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
