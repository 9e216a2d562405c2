import type { Drift } from '../schema/drift.ts';
import type { OneOffJob, Pause, Step } from '../schema/events.ts';
import type { BlockReason, Phase, Pin, Spec, Suggestion } from '../schema/feature.ts';
import type { Candidate, CheckResult, Edit, Failure, Finding, Green, Work } from '../schema/outcome.ts';
import type { TestReport } from '../schema/test-report.ts';

type Status =
  | { state: 'not_started' }
  | { state: 'active'; phase: Phase; since: string }
  | { state: 'blocked'; reason: BlockReason; message: string }
  | { state: 'passing'; since: string };

export type FeatureState = Status['state'];

export interface Feature {
  spec: Spec;
  status: Status;
  /** Attempts spent or won. */
  attempts: number;
  costUsd: number | null;
  costComplete: boolean;
  /** The commit it landed as. It stays when the feature regresses. */
  commit: string | null;
  /** A person's word on the landed feature. */
  approved: boolean | null;
  progress: Progress;
}

/** What the steps so far have found. Absent means not yet; all of it is dropped when the feature passes. */
export interface Progress {
  /** Where it goes on after a block, when the steps before need not run again. */
  resume?: Phase;
  /** The attempts spent before the last retry. */
  attemptsBefore?: number;
  /** It has been blocked, which matters to `onBlocked: halt`. */
  halting?: boolean;
  /** It lands without a Worker. */
  pinsOnly?: boolean;
  /** The tests that the verifier ran at `prove`, and the gates that were red there. */
  proof?: { target: string; tests: TestReport | null; redGates: string[] };
  work?: Work;
  patch?: string;
  authors?: string[];
  summary?: string;
  remarks?: string[];
  /** How the last Worker failed, if it did so at once. */
  crash?: string;
  /** The one before it did so too. */
  crashedAgain?: boolean;
  /** A Worker has finished, and its attempt is neither spent nor won yet. */
  attemptOpen?: boolean;
  failure?: Failure;
  /** The change that `failure` judged. Cleared by a retry, so that `stuck` counts afresh. */
  failedPatch?: string;
  approvedEdits?: Edit[];
  /** The candidate that passed every check. */
  verified?: { candidate: Candidate; checks: CheckResult[] };
  reviewedPatch?: string;
  findings?: Finding[];
  rejections?: number;
  /** Why the Planner's or the Critic's answers in this phase could not be used. */
  unusable?: string[];
  rebuilds?: number;
  conflicts?: number;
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

/** A fold over the journal. */
export interface State {
  seq: number;
  target: { branch: string; commit: string } | null;
  /** In the order added. */
  features: Map<string, Feature>;
  activeId: string | null;
  job: RunningJob | null;
  oneOffs: QueuedOneOff[];
  suggestions: Suggestion[];
  pause: Pause | null;
  drift: Drift | null;
  /** When each rate-limited agent may be tried again. */
  limited: { agent: string; until: string }[];
  /** Jobs in a row that ended in trouble. */
  errorStreak: number;
  greens: Green[];
  /** Known spend by quarter of an hour, for the last two days. */
  spend: Record<string, number>;
  /** The highest numbers given out, so that an id is never used twice. */
  lastNumber: { F: number; S: number; E: number };
}

export function emptyState(): State {
  return {
    seq: 0,
    target: null,
    features: new Map(),
    activeId: null,
    job: null,
    oneOffs: [],
    suggestions: [],
    pause: null,
    drift: null,
    limited: [],
    errorStreak: 0,
    greens: [],
    spend: {},
    lastNumber: { F: 0, S: 0, E: 0 },
  };
}

export function activeFeature(state: State): Feature | undefined {
  return state.activeId === null ? undefined : state.features.get(state.activeId);
}

export function passingFeatures(state: State): Feature[] {
  return [...state.features.values()].filter(({ status }) => status.state === 'passing');
}

/** The passing features that this errand must verify again, because an amend or a reset took their commits away. */
export function owedChecks({ errand }: QueuedOneOff): string[] {
  return errand.task === 'recheck' && errand.owed ? errand.featureIds : [];
}

/** The hidden pins of every feature that has not landed. */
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
