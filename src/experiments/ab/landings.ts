import { apply } from '../../core/machine/apply.ts';
import { isPinsOnly } from '../../core/machine/progress.ts';
import { knownCost } from '../../core/machine/spend.ts';
import { emptyState, type Feature, passingFeatures, type State } from '../../core/machine/state.ts';
import type { Entry } from '../../core/schema/events.ts';
import { Replay } from '../../core/schema/experiment.ts';
import type { Spec } from '../../core/schema/feature.ts';
import type { AgentRun, OutcomeOf } from '../../core/schema/outcome.ts';

/**
 * Only a feature's first landing is replayed. A repair after a regression starts from a commit that holds the answer.
 */
export interface Landing {
  replay: Replay;
  /** Notes that were given after the first attempt had begun often say how to solve it. */
  laterNotes: string[];
  /** The cost is the Worker's alone, and is null unless all of it is known. */
  costUsd: number | null;
}

interface WorkSoFar {
  notes: string[];
  runs: AgentRun[];
  verified: OutcomeOf<'verified'> | null;
}

/** Returns the landings of these features, oldest first. One that passed without a Worker has none. */
export function findLandings(entries: Iterable<Entry>, ids: ReadonlySet<string>): Map<string, Landing> {
  const state = emptyState();
  const begun = new Map<string, WorkSoFar>();
  const landings = new Map<string, Landing>();
  for (const entry of entries) {
    apply(state, entry);
    const id = 'featureId' in entry ? entry.featureId : null;
    if (id === null || !ids.has(id)) continue;
    // The id of a removed feature may be given to another.
    if (entry.type === 'feature_removed') for (const known of [begun, landings]) known.delete(id);
    const feature = state.features.get(id);
    if (!feature || feature.commit !== null) continue;

    if (entry.type === 'job_started' && entry.task === 'implement' && !begun.has(id)) {
      begun.set(id, { notes: feature.spec.notes, runs: [], verified: null });
    }
    const work = begun.get(id);
    if (!work || entry.type !== 'job_finished') continue;
    if (entry.task === 'implement') work.runs.push(...entry.runs);
    if (entry.outcome.type === 'verified') work.verified = entry.outcome;
    if (entry.outcome.type === 'landed' && work.verified && !isPinsOnly(feature.progress)) {
      landings.set(id, buildLanding(state, feature, work, work.verified));
    }
  }
  return landings;
}

function buildLanding(
  state: State,
  { spec }: Feature,
  { notes, runs }: WorkSoFar,
  verified: OutcomeOf<'verified'>,
): Landing {
  const { candidate, pins } = verified;
  // A trial runs the checks of that day, since a gate added later may not even exist at the parent.
  const checks = verified.checks.filter(({ on, red }) => on === 'candidate' && red === null);
  const at = (stage: string): typeof checks => checks.filter((check) => check.stage === stage);
  const commandsAt = (stage: string): string[] => at(stage).map(({ command }) => command);
  const ran = at('earlier').flatMap(({ featureId }) => state.features.get(featureId)?.spec ?? []);
  // The journal only counts the verifiers that the suite covered, but then all that stood had to pass.
  const superseded = (verified.affected ?? []).flatMap((each) => (each.superseded ? each.featureId : []));
  const standing = (): Spec[] =>
    passingFeatures(state).flatMap(({ spec: each }) =>
      each.verification && !superseded.includes(each.id) ? each : [],
    );
  const earlier = verified.earlierCovered ? standing() : ran;
  const isPriced = runs.length > 0 && runs.every(({ usage }) => usage.costUsd !== null);
  return {
    replay: {
      spec: { ...spec, notes, pins },
      base: candidate.base,
      landed: candidate.commit,
      gates: { static: commandsAt('static'), integration: commandsAt('integration'), e2e: commandsAt('e2e') },
      earlier: Replay.shape.earlier.parse(earlier),
    },
    laterNotes: spec.notes.filter((note) => !notes.includes(note)),
    costUsd: isPriced ? knownCost(runs) : null,
  };
}
