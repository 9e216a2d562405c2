import { apply } from '../../core/machine/apply.ts';
import { knownCost } from '../../core/machine/spend.ts';
import { emptyState, type Feature, type State } from '../../core/machine/state.ts';
import type { Entry } from '../../core/schema/events.ts';
import { Replay } from '../../core/schema/experiment.ts';
import type { AgentRun, OutcomeOf } from '../../core/schema/outcome.ts';

/** A feature's first landing. A repair after a regression starts from a commit that holds the answer. */
export interface Landing {
  replay: Replay;
  /** Notes given after the first attempt had begun. They often say how to solve it. */
  laterNotes: string[];
  /** What its Worker cost, if all of that is known. */
  costUsd: number | null;
}

/** What is known of a feature that a Worker has begun on. */
interface Begun {
  notes: string[];
  runs: AgentRun[];
  verified: OutcomeOf<'verified'> | null;
}

/** The landings of these features, oldest first. One that passed without a Worker has none. */
export function landingsOf(entries: Iterable<Entry>, ids: ReadonlySet<string>): Map<string, Landing> {
  const state = emptyState();
  const begun = new Map<string, Begun>();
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
    if (entry.outcome.type === 'landed' && work.verified && !feature.progress.pinsOnly) {
      landings.set(id, landingOf(state, feature, work, work.verified));
    }
  }
  return landings;
}

function landingOf(state: State, { spec }: Feature, { notes, runs }: Begun, verified: OutcomeOf<'verified'>): Landing {
  const { candidate, pins } = verified;
  // The checks of that day. A gate added since may not even exist at the parent.
  const checks = verified.checks.filter(({ on, red }) => on === 'candidate' && red === null);
  const at = (stage: string): typeof checks => checks.filter((check) => check.stage === stage);
  const commandsAt = (stage: string): string[] => at(stage).map(({ command }) => command);
  const earlier = at('earlier').flatMap(({ featureId }) => state.features.get(featureId)?.spec ?? []);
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
