import type { Kind } from '../kinds.ts';
import { heldUp } from '../machine/order.ts';
import type { Feature, FeatureState, State } from '../machine/state.ts';
import type { Drift } from '../schema/drift.ts';
import type { Pause } from '../schema/events.ts';
import type { BlockReason, Phase } from '../schema/feature.ts';
import type { PauseReason } from '../schema/outcome.ts';
import { type PlanView, planViews } from './plans.ts';
import { type Look, worthALook } from './worth-a-look.ts';

export type DaemonView =
  | { running: true; pid: number; backend: 'redis' | 'embedded' | null; stalled?: string }
  | { running: false; pid: null; backend: null; stalled?: undefined };

export const NO_DAEMON: DaemonView = { running: false, pid: null, backend: null };

/** `waitingFor` names a queue that has a job, but no worker on another machine to take it. */
export interface RemoteView {
  workers: { name: string; roles: string[] }[];
  waitingFor: string | null;
}

/** `status --json` prints this, so scripts depend on its keys. */
export interface FeatureView {
  id: string;
  behavior: string;
  verification: string | null;
  state: FeatureState;
  phase: Phase | null;
  kind: Kind;
  priority: number;
  dependsOn: string[];
  attempts: number;
  commit: string | null;
  costUsd: number | null;
  costComplete: boolean;
  approved: boolean | null;
  /** These later features have changed its tests. */
  testsChangedBy: string[];
  /** This feature deleted its test, which took it off the list. Only `show` still gives it. */
  supersededBy?: string;
  /** When it became active, or passing. */
  since: string | null;
  blocked: { reason: BlockReason; message: string } | null;
}

export interface StatusView extends RemoteView {
  daemon: DaemonView;
  paused: { reason: PauseReason; message: string; until: string | null } | null;
  /** The daemon may be waiting out an error, such as a full disk. `paused` then tells of it too. */
  stalled: string | null;
  targetBranch: string | null;
  counts: Record<FeatureState, number>;
  /** Nobody has rated these landed features yet. The most pressing comes first. */
  worthALook: Look[];
  features: FeatureView[];
  plans: PlanView[];
  suggestions: { id: string; behavior: string; from: string | null }[];
  /** Drift is as of the daemon's last check of the target. */
  drift: (Pick<Drift, 'severity' | 'issues' | 'files'> & { fixBranch: string | null }) | null;
}

export function statusView(state: State, daemon: DaemonView, remote?: RemoteView): StatusView {
  const features = featureViews(state);
  const counts = { not_started: 0, active: 0, blocked: 0, passing: 0 };
  for (const feature of features) counts[feature.state]++;
  const { drift } = state;
  const { stalled = null, ...presence } = daemon;
  const pause = stalled === null ? state.pause : stallAsPause(stalled);
  return {
    daemon: presence,
    stalled,
    paused: pause && { reason: pause.reason, message: pause.message, until: pause.until },
    workers: remote?.workers ?? [],
    waitingFor: remote?.waitingFor ?? null,
    targetBranch: state.target?.branch ?? null,
    counts,
    worthALook: worthALook(state),
    features,
    plans: planViews(state),
    suggestions: state.suggestions.map(({ id, draft, from }) => ({ id, behavior: draft.behavior, from })),
    drift: drift
      ? { severity: drift.severity, issues: drift.issues, files: drift.files, fixBranch: drift.fix?.branch ?? null }
      : null,
  };
}

export function stallAsPause(message: string): Pause {
  return { reason: 'infrastructure', message, until: null };
}

export function featureViews(state: State): FeatureView[] {
  const causes = heldUp(state);
  return [...state.features.values()].map((feature) => featureView(feature, causes.get(feature.spec.id)));
}

/** `dependency` is never stored, so a feature is released the moment its prerequisite is. */
export function featureView(feature: Feature, heldUpBy: string | undefined): FeatureView {
  const { spec, status } = feature;
  let blocked: FeatureView['blocked'] = null;
  if (status.state === 'blocked') blocked = { reason: status.reason, message: status.message };
  else if (heldUpBy !== undefined) {
    blocked = {
      reason: 'dependency',
      message: `It waits for ${heldUpBy}, which is blocked. See \`ctxd show ${heldUpBy}\`.`,
    };
  }
  return {
    id: spec.id,
    behavior: spec.behavior,
    verification: spec.verification,
    state: blocked ? 'blocked' : status.state,
    phase: status.state === 'active' ? feature.progress.phase : null,
    kind: spec.kind,
    priority: spec.priority,
    dependsOn: spec.dependsOn,
    attempts: feature.attempts,
    commit: feature.commit,
    costUsd: feature.costUsd,
    costComplete: feature.costComplete,
    approved: feature.approved,
    testsChangedBy: feature.testsChangedBy,
    supersededBy: feature.supersededBy,
    since: 'since' in status ? status.since : null,
    blocked,
  };
}
