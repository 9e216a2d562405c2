import type { Event, Pause, Step, Task } from '../schema/events.ts';
import { findAgent, TEAM_FILE, type Team, withEscalations, withFallbacks } from '../team.ts';
import { usd } from '../text.ts';
import { nextFeature } from './order.ts';
import { isPinsOnly } from './progress.ts';
import { nextMidnight, spentToday } from './spend.ts';
import {
  activeFeature,
  attemptsUsed,
  type Feature,
  isUnattended,
  owedChecks,
  type QueuedOneOff,
  type Spend,
  type State,
} from './state.ts';

interface Circumstances {
  team: Team;
  now: Date;
  /** A daemon that a command started for itself takes only features that land without an agent. */
  takesFeatures: boolean;
}

const ROUNDING_USD = 1e-9;

/** Returns the events to record next. A `job_started` among them is the job to run, and with none the daemon waits. */
export function schedule(state: State, circumstances: Circumstances): Event[] {
  if (state.job) return [];
  const oneOff = state.oneOffs.find((each) => !isUnattended(each) && !waitsForResume(each, state.pause));
  if (oneOff) return [jobStarted(state, oneOffStep(state, oneOff, circumstances))];
  if (state.pause) return whilePaused(state, state.pause, circumstances);

  const { team, takesFeatures } = circumstances;
  const unattended = takesFeatures ? state.oneOffs.find(isUnattended) : undefined;
  if (unattended)
    return startAgent(state, oneOffStep(state, unattended, circumstances), team.roles.planner, circumstances);
  const active = activeFeature(state);
  if (active) return takesFeatures || isPinsOnly(active.progress) ? advance(state, active, circumstances) : [];
  const halting = haltingFeature(state, team);
  const next = nextFeature(
    state,
    (feature) => (takesFeatures || isPinsOnly(feature.progress)) && (!halting || feature.halting),
  );
  if (next) return [{ type: 'feature_started', featureId: next.spec.id, phase: next.progress.phase }];
  if (!halting || !takesFeatures) return [];
  const { id } = halting.spec;
  const message = `${id} is blocked and onBlocked is "halt". See \`ctxd show ${id}\`, then \`ctxd retry ${id}\`.`;
  return [{ type: 'paused', reason: 'halted', message, until: null }];
}

/** Returns the pause that a spent daily budget calls for, or null while agents may still start. */
export function dayBudgetPause(state: State, team: Team, now: Date): Pause | null {
  const cause = describeOverspend(spentToday(state, now), team);
  if (cause === null) return null;
  const message = `${cause} Work goes on at midnight; to go on now, raise the limit in ${TEAM_FILE} and run \`ctxd resume\`.`;
  return { reason: 'budget', message, until: nextMidnight(now).toISOString() };
}

function describeOverspend(spent: Spend, { limits: { dayUsd, dayBilledUsd, dayTokens } }: Team): string | null {
  if (dayUsd !== null && isUsedUp(dayUsd, spent.usd)) {
    return `${usd(spent.usd)} is spent today, and limits.dayUsd is ${usd(dayUsd)}.`;
  }
  if (dayBilledUsd !== null && isUsedUp(dayBilledUsd, spent.billedUsd)) {
    return `${usd(spent.billedUsd)} is billed today, and limits.dayUsd is ${usd(dayBilledUsd)} by default.`;
  }
  if (dayTokens === null || spent.unpricedTokens < dayTokens) return null;
  const [used, limit] = [spent.unpricedTokens, dayTokens].map((tokens) => tokens.toLocaleString('en-US'));
  return `Agents that report no cost have used ${used} tokens today, and limits.dayTokens is ${limit}.`;
}

/** Returns the most that the next agent run may cost, or null if nothing limits it. */
export function remainingUsd(
  state: State,
  { limits: { featureUsd, dayUsd, dayBilledUsd } }: Team,
  { feature, isBilled, now }: { feature?: Feature; isBilled: boolean; now: Date },
): number | null {
  const spent = spentToday(state, now);
  const least = Math.min(
    feature && featureUsd !== null ? featureUsd - (feature.costUsd ?? 0) : Infinity,
    dayUsd === null ? Infinity : dayUsd - spent.usd,
    isBilled && dayBilledUsd !== null ? dayBilledUsd - spent.billedUsd : Infinity,
  );
  return Number.isFinite(least) ? least : null;
}

/** Eight runs at $0.10 add up to a little less than $0.80. */
function isUsedUp(budget: number, spent: number): boolean {
  return budget - spent < ROUNDING_USD;
}

/** An owed recheck stays queued after an infrastructure error. Run before the pause ends, it would only fail again. */
function waitsForResume(oneOff: QueuedOneOff, pause: Pause | null): boolean {
  return (
    owedChecks(oneOff).length > 0 && ['setup', 'infrastructure', 'untrusted', 'manual'].includes(pause?.reason ?? '')
  );
}

function whilePaused(state: State, pause: Pause, { team, now, takesFeatures }: Circumstances): Event[] {
  if (pause.until !== null && Date.parse(pause.until) <= now.getTime()) return [{ type: 'resumed' }];
  if (pause.reason === 'halted') {
    const released = !haltingFeature(state, team) || nextFeature(state, ({ halting }) => halting);
    return released ? [{ type: 'resumed' }] : [];
  }
  if (pause.reason !== 'red_baseline' || !takesFeatures) return [];
  // Only a fix can turn the gate green, so it goes first. Equals do not yield to each other, which would never end.
  const active = activeFeature(state);
  const claim = (feature?: Feature): number => {
    if (feature && mayStartRed(feature)) return 2;
    return feature?.spec.verification === pause.command ? 1 : 0;
  };
  const fix = nextFeature(state, (feature) => claim(feature) > claim(active));
  if (!fix) return [];
  const yielded: Event[] = active ? [{ type: 'feature_yielded', featureId: active.spec.id }] : [];
  return [
    ...yielded,
    { type: 'resumed' },
    { type: 'feature_started', featureId: fix.spec.id, phase: fix.progress.phase },
  ];
}

/** A fix or the repair of a regression may start on red gates, since it may be what turns them green. */
export function mayStartRed({ spec, commit }: Feature): boolean {
  return spec.kind === 'fix' || commit !== null;
}

function haltingFeature(state: State, team: Team): Feature | undefined {
  if (team.onBlocked !== 'halt') return undefined;
  return [...state.features.values()].find(({ halting }) => halting);
}

function advance(state: State, feature: Feature, { team, now }: Circumstances): Event[] {
  const { id } = feature.spec;
  const task = feature.progress.phase;
  const step: Step = { task, featureId: id, errandId: null, agent: null, attempt: attemptNumber(feature, task) };
  const wanted = task === 'implement' ? workerFor(feature, team) : roleAgent(task, team);
  if (wanted === null) return [jobStarted(state, step)];

  if (!findAgent(team, wanted)) {
    const message = `Its agent "${wanted}" is no longer in ${TEAM_FILE}. Run \`ctxd edit ${id} --agent NAME\`.`;
    return [{ type: 'feature_blocked', featureId: id, reason: 'agent_blocked', message }];
  }
  const { featureUsd } = team.limits;
  if (featureUsd !== null && isUsedUp(featureUsd, feature.costUsd ?? 0)) {
    const message =
      `It has cost ${usd(feature.costUsd ?? 0)}, and limits.featureUsd is ${usd(featureUsd)}. ` +
      `Its work is kept. Raise the limit in ${TEAM_FILE}, then run \`ctxd retry ${id}\`.`;
    return [{ type: 'feature_blocked', featureId: id, reason: 'budget', message }];
  }
  const isEscalated = task === 'implement' && wanted !== (feature.spec.agent ?? team.roles.worker);
  const authors = task === 'review' ? feature.soFar.authors : [];
  return startAgent(state, { ...step, ...(isEscalated && { escalated: true }) }, wanted, { team, now }, authors);
}

/** Starts the step with this agent or a fallback, or pauses until the budget or a usage limit allows it. */
function startAgent(
  state: State,
  step: Step,
  wanted: string,
  { team, now }: Pick<Circumstances, 'team' | 'now'>,
  authors: string[] = [],
): Event[] {
  const overBudget = dayBudgetPause(state, team, now);
  if (overBudget) return [{ type: 'paused', ...overBudget }];

  const limits = limitsOf(state, team, wanted, authors);
  const free = limits.find(({ until }) => until <= now.getTime());
  if (free) return [jobStarted(state, { ...step, agent: free.agent })];
  const until = Math.min(...limits.map((limit) => limit.until));
  const message = `${wanted} has hit its usage limit, and no fallback agent is free. ctxd goes on by itself.`;
  return [{ type: 'paused', reason: 'rate_limit', message, until: new Date(until).toISOString() }];
}

interface Limit {
  agent: string;
  until: number;
}

/**
 * Lists an agent and its fallbacks, each with the time from which it may run. An author never stands in for the Critic.
 */
function limitsOf(state: State, team: Team, wanted: string, authors: string[] = []): Limit[] {
  return withFallbacks(team, wanted)
    .filter((agent) => agent === wanted || !authors.includes(agent))
    .map((agent) => {
      const limit = state.limited.find((each) => each.agent === agent);
      return { agent, until: limit ? Date.parse(limit.until) : 0 };
    });
}

/** Someone is waiting for a one-off job, so it does not wait out a usage limit: it tries, and reports the error. */
function oneOffStep(state: State, { id, errand }: QueuedOneOff, { team, now }: Circumstances): Step {
  const task = errand.task !== 'undo' ? errand.task : errand.verified ? 'land' : 'verify';
  const step: Step = { task, featureId: null, errandId: id, agent: null, attempt: null };
  const wanted = 'agent' in errand ? errand.agent : roleAgent(task, team);
  if (wanted === null) return step;
  const limits = limitsOf(state, team, wanted, errand.task === 'review' ? errand.authors : []);
  return { ...step, agent: limits.find(({ until }) => until <= now.getTime())?.agent ?? wanted };
}

/** Each agent that has failed an attempt of this feature hands it on to the one that it escalates to. */
export function workerFor({ spec, soFar }: Feature, team: Team): string {
  const chain = withEscalations(team, spec.agent ?? team.roles.worker);
  const hasFailed = (name: string): boolean => withFallbacks(team, name).some((each) => soFar.failedBy.includes(each));
  return chain.find((name) => !hasFailed(name)) ?? (chain.at(-1) as string);
}

function roleAgent(task: Task, team: Team): string | null {
  if (task === 'review') return team.roles.critic;
  return ['specify', 'rule', 'decompose', 'find-gaps', 'order-skills'].includes(task) ? team.roles.planner : null;
}

function attemptNumber(feature: Feature, task: Task): number | null {
  if (task === 'specify' || task === 'prove' || isPinsOnly(feature.progress)) return null;
  return task === 'implement' ? feature.attempts + 1 : attemptsUsed(feature);
}

function jobStarted(state: State, step: Step): Event {
  return { type: 'job_started', jobId: `job-${state.seq + 1}`, ...step };
}
