import { IllegalEvent } from '../errors.ts';
import type { Entry, EventOf } from '../schema/events.ts';
import type { CheckResult, Green, VerifierTests } from '../schema/outcome.ts';
import { countFailures } from './failing.ts';
import { newFeature } from './new-feature.ts';
import { verifiedOf } from './progress.ts';
import { addSpend } from './spend.ts';
import type { State } from './state.ts';
import { withoutSuggestion } from './suggestions.ts';
import { transition } from './transition.ts';

/** This many green results let those of the target outlast a feature's failed attempts. */
const GREENS_KEPT = 200;

/**
 * Folds one entry into the state. It updates the state in place, since a copy for each entry would make a replay
 * quadratic; features and lists are replaced, never changed, so `copyOf` is a full copy in effect.
 */
export function apply(state: State, entry: Entry): void {
  applyToProject(state, entry);
  if ('featureId' in entry && entry.featureId !== null) applyToFeature(state, entry, entry.featureId);
  state.failedInARow = countFailures(state.failedInARow, entry);
  state.seq = entry.seq;
}

/** Copies the state, so that events can be tried without changing it. */
export function copyOf(state: State): State {
  return { ...state, features: new Map(state.features) };
}

function applyToFeature(state: State, entry: Entry, id: string): void {
  const feature = state.features.get(id);
  if (entry.type === 'feature_added') {
    if (feature) throw new IllegalEvent(`${id} is added twice`);
    state.features.set(id, newFeature(entry.spec));
    state.superseded = state.superseded.filter(({ spec }) => spec.id !== id);
    noteNumber(state, 'F', id);
    return;
  }
  if (!feature) {
    if (entry.type === 'job_abandoned') return;
    throw new IllegalEvent(`${entry.type}: there is no feature ${id}`);
  }
  if (entry.type === 'feature_superseded')
    state.superseded = [...state.superseded, { ...feature, supersededBy: entry.by }];
  if (entry.type === 'feature_undone') restoreTests(state, id);
  if (entry.type === 'feature_passed') noteVerifierTests(state, verifiedOf(feature.progress)?.verifierTests ?? []);
  const next =
    entry.type === 'feature_removed' || entry.type === 'feature_superseded' ? null : transition(feature, entry);
  if (next?.status.state === 'active') {
    if (state.activeId !== null && state.activeId !== id) throw new IllegalEvent(`${state.activeId} is already active`);
    state.activeId = id;
  } else if (state.activeId === id) state.activeId = null;
  if (next) state.features.set(id, next);
  else state.features.delete(id);
}

/** An undo brings back the earlier tests that the feature changed or deleted, and so the features that it superseded. */
function restoreTests(state: State, undoneId: string): void {
  for (const { supersededBy, ...feature } of state.superseded) {
    if (supersededBy === undoneId) state.features.set(feature.spec.id, feature);
  }
  state.superseded = state.superseded.filter(({ supersededBy }) => supersededBy !== undoneId);
  for (const [id, feature] of state.features) {
    if (!feature.testsChangedBy.includes(undoneId)) continue;
    state.features.set(id, { ...feature, testsChangedBy: feature.testsChangedBy.filter((by) => by !== undoneId) });
  }
}

function applyToProject(state: State, entry: Entry): void {
  switch (entry.type) {
    case 'target_seen':
      state.target = { branch: entry.branch, commit: entry.commit };
      break;
    case 'paused':
      state.pause = { reason: entry.reason, message: entry.message, until: entry.until, command: entry.command };
      break;
    case 'resumed':
      state.pause = null;
      break;
    case 'drift_seen':
      state.drift = entry.drift;
      break;
    case 'agent_limited': {
      const { agent, until } = entry;
      state.limited = [...state.limited.filter((limit) => limit.agent !== agent), { agent, until }];
      break;
    }
    case 'job_started': {
      if (state.job) throw new IllegalEvent(`${state.job.id} is still running`);
      const { jobId, task, featureId, errandId, agent, attempt } = entry;
      state.job = { id: jobId, task, featureId, errandId, agent, attempt, since: entry.at, cancelled: false };
      break;
    }
    case 'job_cancelled':
      if (state.job?.id === entry.jobId) state.job = { ...state.job, cancelled: true };
      break;
    case 'job_finished':
    case 'job_abandoned':
      if (state.job?.id !== entry.jobId || (state.job.cancelled && entry.type === 'job_finished')) {
        throw new IllegalEvent(`no result is expected from ${entry.jobId}`);
      }
      state.job = null;
      state.spend = addSpend(state.spend, entry.at, entry.runs);
      for (const { agent, billed } of entry.runs) {
        if (billed !== undefined && billed !== state.billed[agent]) state.billed = { ...state.billed, [agent]: billed };
      }
      if (entry.type === 'job_finished') applyOutcome(state, entry);
      break;
    case 'experiment_ran':
      state.spend = addSpend(state.spend, entry.at, entry.runs);
      break;
    case 'errand_queued': {
      // A one-off job that is queued again keeps its place, so a dispatched change is reviewed next.
      const queued = { id: entry.errandId, errand: entry.errand, unusable: [] };
      const index = state.oneOffs.findIndex(({ id }) => id === entry.errandId);
      state.oneOffs = index < 0 ? [...state.oneOffs, queued] : state.oneOffs.with(index, queued);
      noteNumber(state, 'E', entry.errandId);
      break;
    }
    case 'errand_ended':
      state.oneOffs = state.oneOffs.filter(({ id }) => id !== entry.errandId);
      break;
    case 'plan_saved': {
      const index = state.plans.findIndex(({ id }) => id === entry.plan.id);
      state.plans = index < 0 ? [...state.plans, entry.plan] : state.plans.with(index, entry.plan);
      break;
    }
    case 'standing_notes_set':
      state.notes = entry.notes;
      break;
    case 'suggestion_added':
      state.suggestions = [...state.suggestions, entry.suggestion];
      noteNumber(state, 'S', entry.suggestion.id);
      break;
    case 'suggestion_resolved':
      state.suggestions = withoutSuggestion(state.suggestions, entry.suggestionId, entry.addedAs);
      break;
  }
}

function applyOutcome(state: State, { outcome, errandId }: EventOf<'job_finished'>): void {
  state.errorStreak = outcome.type === 'trouble' ? state.errorStreak + 1 : 0;
  if (outcome.type === 'landed' && state.target) state.target = { ...state.target, commit: outcome.commit };
  if ('checks' in outcome) state.greens = [...state.greens, ...greensOf(outcome.checks)].slice(-GREENS_KEPT);
  if (outcome.type === 'rechecked') {
    // A verifier that is also a gate would otherwise pass again, on a green from before it was red.
    const reds = new Set(outcome.results.flatMap(({ check }) => (check.red === null ? [] : check.command)));
    state.greens = state.greens.filter(({ command }) => !reds.has(command));
  }
  if (outcome.type === 'unusable') {
    state.oneOffs = state.oneOffs.map((queued) =>
      queued.id === errandId ? { ...queued, unusable: [...queued.unusable, outcome.message] } : queued,
    );
  }
}

export function greensOf(checks: CheckResult[]): Green[] {
  return checks
    .filter(({ stage, red }) => red === null && stage !== 'verifier' && stage !== 'earlier')
    .map(({ tree, command, builds, tests }) => ({ tree, command, builds, testsPassed: tests?.passed ?? null }));
}

/** Only a change that lands may say what a verifier's tests are, since one that is refused may have lost some. */
function noteVerifierTests(state: State, learned: VerifierTests[]): void {
  if (learned.length === 0) return;
  const commands = new Set(learned.map(({ command }) => command));
  state.verifierTests = [
    ...state.verifierTests.filter(({ command }) => !commands.has(command)),
    ...learned.filter(({ tests }) => tests.length > 0),
  ];
}

function noteNumber(state: State, letter: keyof State['lastNumber'], id: string): void {
  const number = id[0]?.toUpperCase() === letter && /^\d{1,9}$/.test(id.slice(1)) ? Number(id.slice(1)) : 0;
  if (number > state.lastNumber[letter]) state.lastNumber = { ...state.lastNumber, [letter]: number };
}
