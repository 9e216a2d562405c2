import type { Drift } from '../schema/drift.ts';
import type { OneOffJob, Pause, Step } from '../schema/events.ts';
import type { BlockReason, Pin, Plan, Spec, Suggestion } from '../schema/feature.ts';
import type { Failure, Finding, Green, ProposedMessage, VerifierTests, Work } from '../schema/outcome.ts';
import type { Edit, Hold } from '../schema/tests.ts';
import type { Progress } from './progress.ts';

type Status =
  | { state: 'not_started' }
  | { state: 'active'; since: string }
  | { state: 'blocked'; reason: BlockReason; message: string; hold?: Hold }
  | { state: 'passing'; since: string };

export type FeatureState = Status['state'];

export interface Feature {
  spec: Spec;
  status: Status;
  /** This many attempts were spent or won. */
  attempts: number;
  costUsd: number | null;
  costComplete: boolean;
  /** The feature landed as this commit, which stays when it regresses. */
  commit: string | null;
  /** ctxd landed these commits for it, oldest first. A feature that was already there has none. */
  landings: string[];
  /** The commit `by` took the feature back, and it has not been retried since. The rest is kept in case that is itself undone. */
  undone: { by: string; landings: string[]; concerns: Concern[] } | null;
  /** A person has rated the landed feature. */
  approved: boolean | null;
  /** The feature has been blocked since it last passed, which matters to `onBlocked: halt`. */
  halting: boolean;
  /** These later features have changed its tests. */
  testsChangedBy: string[];
  supersededBy?: string;
  concerns: Concern[];
  progress: Progress;
  soFar: SoFar;
  round: Round;
}

export type ConcernKind =
  | 'deleted_test'
  | 'changed_test'
  | 'protected_edit'
  | 'left_out'
  | 'weak_test'
  | 'mutants'
  | 'no_test'
  | 'dispute'
  | 'dependency'
  | 'migration'
  | 'flaky';

/** A change landed with something that its green checks cannot vouch for. `names` are paths, packages or commands. */
export type Concern = { kind: 'finding'; finding: Finding } | { kind: ConcernKind; names: string[] };

/** The attempts so far have left this. It outlasts phases and blocks, and is dropped when the feature passes. */
export interface SoFar {
  work: Work | null;
  authors: string[];
  /** These agents have failed an attempt, so their work goes to whom they escalate. */
  failedBy: string[];
  report: WorkerReport | null;
  failure: Failure | null;
  findings: Finding[];
  /** The Worker has objected to a test. */
  disputed: boolean;
  approvedEdits: Edit[];
  /** A person has let these files hold a secret. No check had run by then, so that vouches for nothing else in them. */
  approvedSecrets?: Edit[];
  /** The Planner has accepted these edits of the Worker's in a dispute. */
  acceptedEdits: Edit[];
  /** A person's approval of a weak test, or retry of one that is red for another reason, holds for those tests alone. */
  weakTestApproved: boolean;
  falseRed: 'seen' | 'overruled' | null;
  commitMessage?: ProposedMessage;
  /** The `commit-msg` hook has said this of that message, and a person may have let it land anyway. */
  messageRefusal?: string;
  messageApproved?: boolean;
}

interface WorkerReport {
  patch: string;
  summary: string;
  remarks: string[];
  /** The Worker failed at once, in this way. */
  crash: string | undefined;
  /** The Worker before it did so too. */
  crashedAgain: boolean;
  /** A review has come since, so the summary is no reply to its findings. */
  isReviewed?: boolean;
  /** The attempt is neither spent nor won yet. */
  open: boolean;
}

/** These counts bound a feature's loops. A retry or an approval starts them afresh. */
export interface Round {
  /** This many attempts were spent before the last retry. It is null until there is one. */
  attemptsBefore: number | null;
  /** The last failure was of this change. */
  failedPatch: string | null;
  rejections: number;
  conflicts: number;
  /** The feature has gone back to the Planner this often. */
  returns: number;
  /** The Planner has already ruled on the held-out cases, or been told that its test is green before any work. */
  heldOutRuled: boolean;
  greenSentBack: boolean;
  refusedMessages?: number;
}

export interface RunningJob extends Step {
  id: string;
  since: string;
  cancelled: boolean;
}

export interface QueuedOneOff {
  id: string;
  errand: OneOffJob;
  unusable: string[];
}

export interface Spend {
  /** The sum includes what a subscription's runs would have cost. */
  usd: number;
  billedUsd: number;
  /** Billed runs that reported no cost used this much uncached input and output. */
  unpricedTokens: number;
}

/** The state is never edited directly: `apply` folds it from the journal, entry by entry. */
export interface State {
  seq: number;
  target: { branch: string; commit: string } | null;
  /** Features keep the order in which they were added, which breaks ties in priority. */
  features: Map<string, Feature>;
  /** These features have left the list, because a later one deleted their tests. */
  superseded: Feature[];
  activeId: string | null;
  job: RunningJob | null;
  oneOffs: QueuedOneOff[];
  suggestions: Suggestion[];
  plans: Plan[];
  /** A person's standing notes go into every prompt. */
  notes: string[];
  pause: Pause | null;
  drift: Drift | null;
  /** Each rate-limited agent may be tried again at its `until`. */
  limited: { agent: string; until: string }[];
  /** This many jobs in a row have ended in an infrastructure error. */
  errorStreak: number;
  greens: Green[];
  /** Landed features' verifiers run these tests. */
  verifierTests: VerifierTests[];
  /** Spend is kept by the quarter of an hour, for the last two days. */
  spend: Record<string, Spend>;
  /** An agent's last run shows whether its next will be billed, which its login may not. */
  billed: Record<string, boolean>;
  /** These features have run out of attempts since one last passed, or since the daemon last paused for that. */
  failedInARow: string[];
  /** The highest numbers given out are remembered, so that an id is never used twice. */
  lastNumber: { F: number; S: number; E: number };
}

export function emptyState(): State {
  return {
    seq: 0,
    target: null,
    features: new Map(),
    superseded: [],
    activeId: null,
    job: null,
    oneOffs: [],
    suggestions: [],
    plans: [],
    notes: [],
    pause: null,
    drift: null,
    limited: [],
    errorStreak: 0,
    greens: [],
    verifierTests: [],
    spend: {},
    billed: {},
    failedInARow: [],
    lastNumber: { F: 0, S: 0, E: 0 },
  };
}

export function activeFeature(state: State): Feature | undefined {
  return state.activeId === null ? undefined : state.features.get(state.activeId);
}

/** Counts the attempt that is still open too. After `approve`, or with no Worker at all, there is none. */
export function attemptsUsed({ attempts, soFar }: Feature): number {
  return attempts + (soFar.report?.open ? 1 : 0);
}

export function waitsForApproval({ status }: Feature): boolean {
  return status.state === 'blocked' && status.reason === 'needs_approval';
}

export function passingFeatures(state: State): Feature[] {
  return [...state.features.values()].filter(({ status }) => status.state === 'passing');
}

/** Puts the superseded features back, for whatever must still know them. */
export function withSuperseded(state: State): State {
  const gone = state.superseded.map((feature) => [feature.spec.id, feature] as const);
  return { ...state, features: new Map([...gone, ...state.features]) };
}

/** Lists the passing features that this job must verify again, because an amend or a reset took their commits away. */
export function owedChecks({ errand }: QueuedOneOff): string[] {
  return errand.task === 'recheck' && errand.owed ? errand.featureIds : [];
}

/** A pin is hidden only until its feature lands. */
export function hiddenPins(state: State): Pin[] {
  return [...state.features.values()].flatMap(({ spec, commit }) =>
    commit === null ? spec.pins.filter(({ hidden }) => hidden) : [],
  );
}

export function hiddenPaths(state: State): string[] {
  return hiddenPins(state).map(({ path }) => path);
}

export type StoredState = Omit<State, 'features'> & { features: Feature[] };

export function stored(state: State): StoredState {
  return { ...state, features: [...state.features.values()] };
}

export function restored(state: StoredState): State {
  return { ...state, features: new Map(state.features.map((feature) => [feature.spec.id, feature])) };
}

/** No command waits for this job to report a failure, so it waits for pauses and limits as a feature's job does. */
export function isUnattended({ errand }: QueuedOneOff): boolean {
  return errand.task === 'find-gaps';
}
