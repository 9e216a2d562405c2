import { sum } from 'simple-statistics';
import { apply } from '../../core/machine/apply.ts';
import { emptyState, type Feature, type State } from '../../core/machine/state.ts';
import type { Entry, EventOf, Task } from '../../core/schema/events.ts';
import type { AgentRun, Failure, Outcome } from '../../core/schema/outcome.ts';

export interface PastJob {
  task: Task;
  agent: string | null;
  attempt: number | null;
  startedAt: string;
  durationMs: number;
  /** An interrupted job has no outcome. */
  outcome: Outcome | null;
  runs: AgentRun[];
}

/** An episode is the work on one feature, up to its passing. A repair after a regression is another episode. */
export interface Episode {
  /** The feature is as it stood at the episode's end. */
  feature: Feature;
  attemptsBefore: number;
  jobs: PastJob[];
  failures: Failure[];
  /** Each stop names why the feature waited for a person. A block that a person made is no stop. */
  stops: string[];
  /** So many jobs had ended when a stronger agent first took over. It is null if none did. */
  escalatedAfter: number | null;
  /** `passed` is a Worker's change that landed; `confirmed` passed on work that was not the Worker's. */
  ending: 'passed' | 'confirmed' | 'removed' | null;
  approved: boolean | null;
}

export interface History {
  episodes: Episode[];
  /** The runs of plans, dispatches, reviews and experiments belong to no feature. */
  oneOffs: { at: string; runs: Pick<AgentRun, 'usage'>[] }[];
}

export function replayHistory(entries: readonly Entry[]): History {
  const history: History = { episodes: [], oneOffs: [] };
  const latest = new Map<string, Episode>();
  const state = emptyState();
  for (const entry of entries) {
    const id = ('featureId' in entry && entry.featureId) || '';
    const before = state.features.get(id);
    const startedAt = state.job?.since ?? entry.at;
    apply(state, entry);
    if (entry.type === 'feature_added') latest.delete(id);
    if (entry.type === 'feature_started' && before && latest.get(id)?.ending !== null) {
      const episode = newEpisode(before);
      latest.set(id, episode);
      history.episodes.push(episode);
    }
    const episode = latest.get(id);
    if (episode) applyEntry(episode, entry, { before, state, startedAt });
    else if ('runs' in entry && entry.runs.length > 0) history.oneOffs.push({ at: entry.at, runs: entry.runs });
  }
  return history;
}

function newEpisode(feature: Feature): Episode {
  return {
    feature,
    attemptsBefore: feature.attempts,
    jobs: [],
    failures: [],
    stops: [],
    escalatedAfter: null,
    ending: null,
    approved: null,
  };
}

interface Moment {
  before: Feature | undefined;
  state: State;
  startedAt: string;
}

function applyEntry(episode: Episode, entry: Entry, { before, state, startedAt }: Moment): void {
  if (entry.type === 'feature_rated') episode.approved = entry.approved;
  if (entry.type === 'feature_undone') episode.approved = false;
  if (entry.type === 'feature_blocked' && entry.reason !== 'manual') episode.stops.push(nameStop(entry, before));
  if (entry.type === 'job_started' && entry.escalated) episode.escalatedAfter ??= episode.jobs.length;
  // A job counts even after the end, since a removed feature's agent is stopped only afterwards.
  if (entry.type === 'job_finished' || entry.type === 'job_abandoned') episode.jobs.push(toPastJob(entry, startedAt));
  if (episode.ending !== null) return;
  episode.feature = state.features.get(episode.feature.spec.id) ?? episode.feature;
  if (entry.type === 'attempt_failed') episode.failures.push(entry.failure);
  if (entry.type === 'feature_removed') episode.ending = 'removed';
  if (entry.type === 'feature_passed') {
    const landed = before?.status.state === 'active' && before.progress.phase === 'land' && !before.progress.pinsOnly;
    episode.ending = landed ? 'passed' : 'confirmed';
  }
}

const HOLDS = {
  edits: 'protected_edit',
  secret: 'secret',
  dispute: 'dispute',
  weak_test: 'weak_test',
  message: 'commit_message',
} as const;

/** Some block reasons cover several causes, which call for different cures. */
function nameStop({ reason, hold }: EventOf<'feature_blocked'>, feature: Feature | undefined): string {
  if (reason === 'needs_approval')
    return HOLDS[hold?.about ?? (feature?.soFar.failure?.cause === 'secret' ? 'secret' : 'edits')];
  return reason === 'agent_blocked' && feature?.progress.phase === 'specify' ? 'question' : reason;
}

function toPastJob(entry: Entry & EventOf<'job_finished' | 'job_abandoned'>, startedAt: string): PastJob {
  const { task, agent, attempt, runs } = entry;
  const outcome = entry.type === 'job_finished' ? entry.outcome : null;
  // A job that died with the daemon is closed at the next start, which may be days later.
  const durationMs = outcome ? Date.parse(entry.at) - Date.parse(startedAt) : sum(runs.map((run) => run.durationMs));
  return { task, agent, attempt, startedAt, durationMs: Math.max(durationMs, 0), outcome, runs };
}

/** Returns the Worker's runs, apart from those that were turned away before they did anything, as at a rate limit. */
export function workerRuns({ jobs }: Episode): AgentRun[] {
  return jobs
    .filter(({ task }) => task === 'implement')
    .flatMap(({ outcome, runs }) =>
      runs.filter(
        ({ toolCalls, usage }) =>
          outcome?.type === 'implemented' || toolCalls > 0 || usage.outputTokens || usage.costUsd,
      ),
    );
}
