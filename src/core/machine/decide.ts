import { HOUR_MS, MINUTE_MS } from '../limits.ts';
import type { Event, Step } from '../schema/events.ts';
import type { JobResult, OutcomeOf, Work } from '../schema/outcome.ts';
import { findAgent, type Team } from '../team.ts';
import { listed } from '../text.ts';
import { landed } from './decide-change.ts';
import { decideFeature } from './decide-feature.ts';
import { decideOneOff } from './decide-one-off.ts';
import { pauseIfFailing } from './failing.ts';
import { type Feature, isUnattended, owedChecks, type RunningJob, type State } from './state.ts';

/** After this many infrastructure errors in a row, waiting is unlikely to help. */
const MAX_ERROR_STREAK = 16;
const FIRST_WAIT_MS = MINUTE_MS;
const LONGEST_WAIT_MS = HOUR_MS;

export interface Delivery extends JobResult {
  jobId: string;
  /** A Worker's files are saved here when its job ends with an outcome that does not carry them. */
  salvaged?: Work | null;
}

/**
 * Returns the events that follow from a job's result. A result that is late, repeated or for another job gives none.
 */
export function decide(state: State, delivery: Delivery, team: Team, now: Date): Event[] {
  const { job } = state;
  if (job?.id !== delivery.jobId) return [];
  const { outcome, runs, salvaged = null } = delivery;
  const work = outcome.type === 'implemented' ? outcome.work : salvaged;
  const limited = limitExtraUsage(runs, team, now);
  if (job.cancelled) return [...abandon(state, job, { runs, work }), ...limited];

  const finished: Event[] = [
    { type: 'job_finished', ...stepOf(job), outcome, runs },
    ...workSaved(state, job, work),
    ...limited,
  ];
  const owed = state.oneOffs.filter(({ id }) => id === job.errandId).flatMap(owedChecks);
  if (outcome.type === 'trouble' && owed.length > 0) {
    const message = `After an amend or a reset of the target, ${listed(owed)} must be verified again. ${outcome.message}`;
    const reason = outcome.reason === 'setup' || outcome.reason === 'untrusted' ? outcome.reason : 'infrastructure';
    return [...finished, ...decideInfrastructureError(state, { ...outcome, reason, message }, now)];
  }
  const pauses =
    outcome.type === 'trouble' && state.oneOffs.some((each) => each.id === job.errandId && isUnattended(each));
  if (job.errandId !== null && !pauses) return [...finished, ...decideOneOff(state, job, outcome, team)];
  if (outcome.type === 'trouble') return [...finished, ...decideInfrastructureError(state, outcome, now)];
  const decided = decideFeature(state, job, outcome, team);
  return [...finished, ...decided, ...pauseIfFailing(state, decided, team)];
}

/** Paid extra usage hands over to the fallback until the subscription renews. With none, the daily limit bounds it. */
function limitExtraUsage(runs: JobResult['runs'], team: Team, now: Date): Event[] {
  const run = runs.findLast(({ extraUsage }) => extraUsage);
  if (!run || !findAgent(team, run.agent)?.fallback) return [];
  const until = run.extraUsage?.until ?? new Date(now.getTime() + LONGEST_WAIT_MS).toISOString();
  return [{ type: 'agent_limited', agent: run.agent, until }];
}

/** Ends a job without a result. Its work and its cost are kept, and no attempt is spent. */
export function abandon(state: State, job: RunningJob, left: Pick<JobResult, 'runs'> & { work: Work | null }): Event[] {
  return [{ type: 'job_abandoned', ...stepOf(job), runs: left.runs }, ...workSaved(state, job, left.work)];
}

/** Ends a landing whose commit is found on the target. If its job still reports, that is dropped. */
export function landedUnnoticed(state: State, feature: Feature, commit: string): Event[] {
  const { job, pause } = state;
  const outcome = { type: 'landed', commit } as const;
  const finished: Event[] =
    job?.task === 'land' && !job.cancelled ? [{ type: 'job_finished', ...stepOf(job), outcome, runs: [] }] : [];
  const resumed: Event[] = pause?.reason === 'landing' ? [{ type: 'resumed' }] : [];
  return [...finished, ...landed(state, feature, commit), ...resumed];
}

function stepOf({ id, task, featureId, errandId, agent, attempt }: RunningJob): Step & { jobId: string } {
  return { jobId: id, task, featureId, errandId, agent, attempt };
}

function workSaved(state: State, { featureId, agent }: RunningJob, work: Work | null): Event[] {
  if (!work || agent === null || featureId === null || !state.features.has(featureId)) return [];
  return [{ type: 'work_saved', featureId, work, agent }];
}

function decideInfrastructureError(state: State, error: OutcomeOf<'trouble'>, now: Date): Event[] {
  const { reason, agent, command, retryAt } = error;
  const curable = reason === 'rate_limit' || Boolean(retryAt);
  const givingUp = curable && (state.errorStreak + 1) % MAX_ERROR_STREAK === 0;
  const until = curable && !givingUp ? retryTime(retryAt, state.errorStreak % MAX_ERROR_STREAK, now) : null;
  // The scheduler then turns to the fallback agent, or pauses until the first one is free.
  if (reason === 'rate_limit' && agent !== undefined && until !== null) {
    return [{ type: 'agent_limited', agent, until }];
  }
  if (state.pause?.reason === 'manual') return [];
  const message = givingUp
    ? `${error.message} This has happened ${MAX_ERROR_STREAK} times in a row. Run \`ctxd resume\` to try again.`
    : error.message;
  return [{ type: 'paused', reason, message, until, command }];
}

/** A reset time that is missing, unreadable or long past would mean a hot loop, so the wait doubles instead. */
function retryTime(retryAt: string | null | undefined, streak: number, now: Date): string {
  const given = Date.parse(retryAt ?? '');
  const usable = given > now.getTime() || (streak === 0 && Number.isFinite(given));
  const backOff = now.getTime() + Math.min(FIRST_WAIT_MS * 2 ** streak, LONGEST_WAIT_MS);
  return new Date(usable ? given : backOff).toISOString();
}
