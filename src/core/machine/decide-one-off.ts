import { IllegalEvent } from '../errors.ts';
import { fixFor } from '../findings.ts';
import { MINUTE_MS } from '../limits.ts';
import type { Event } from '../schema/events.ts';
import type { Outcome, OutcomeOf } from '../schema/outcome.ts';
import { findAgent, type Team } from '../team.ts';
import { autoCritic } from './auto-critic.ts';
import { MAX_ASKS } from './decide-attempt.ts';
import { regressions } from './decide-change.ts';
import { isVerifiedByGates } from './progress.ts';
import type { QueuedOneOff, RunningJob, State } from './state.ts';
import { suggest, suggestPlan, withdrawUnusedPlans } from './suggestions.ts';
import { decideUndo } from './undo.ts';

export function decideOneOff(state: State, job: RunningJob, outcome: Outcome, team: Team): Event[] {
  const queued = state.oneOffs.find(({ id }) => id === job.errandId);
  if (!queued) throw new IllegalEvent(`${job.id} belongs to no errand`);
  const { id: errandId, errand } = queued;
  if (errand.task === 'undo') return decideUndo(state, errandId, errand, outcome);
  const ended: Event = { type: 'errand_ended', errandId };
  switch (outcome.type) {
    case 'unusable':
      // Drift is judged in one run, since its findings stand without a verdict.
      return errand.task !== 'judge-drift' && queued.unusable.length + 1 < MAX_ASKS ? [] : [ended];
    case 'trouble':
      return handOver(state, outcome, team) ?? [ended];
    case 'gaps_found': {
      const plan = errand.task === 'find-gaps' ? errand.planId : undefined;
      return [
        ...suggest(
          state,
          outcome.missing.map((behavior) => ({ behavior, plan })),
          plan ?? null,
        ),
        ended,
      ];
    }
    case 'decomposed': {
      const { drafts, brief = '', questions = [] } = outcome;
      const plan = {
        id: errandId,
        requirement: errand.task === 'decompose' ? errand.requirement : '',
        brief,
        questions,
      };
      // The plan is saved before anyone is asked, so that what was paid for is never lost.
      const replaced = withdrawUnusedPlans(state, plan.requirement);
      return [...replaced, { type: 'plan_saved', plan }, ...suggestPlan(state, errandId, drafts), ended];
    }
    case 'rechecked':
      return [...decideRecheck(state, outcome), ended];
    case 'dispatched': {
      const drafts = outcome.followUps.map((behavior) => ({ behavior }));
      return [...suggest(state, drafts, errandId), ...reviewOfDispatch(queued, job.agent ?? '', outcome, team)];
    }
    case 'reviewed': {
      const wanted = errand.task === 'review' && errand.suggest;
      return [...suggest(state, wanted ? outcome.findings.map(fixFor) : [], errandId), ended];
    }
    default:
      return [ended];
  }
}

/** A dispatch goes on as the review of its own change, or ends with the reason why there is none. */
function reviewOfDispatch(
  { id: errandId, errand }: QueuedOneOff,
  author: string,
  { base, commit }: OutcomeOf<'dispatched'>,
  team: Team,
): Event[] {
  const reason = autoCritic(author, team, base, commit);
  if (reason !== null) {
    return [
      { type: 'review_skipped', featureId: null, errandId, reason },
      { type: 'errand_ended', errandId },
    ];
  }
  const intent = errand.task === 'dispatch' ? errand.instruction : '';
  return [{ type: 'errand_queued', errandId, errand: { task: 'review', base, commit, intent, authors: [author] } }];
}

/** At a usage limit the job stays queued for the agent's fallback. `errorStreak` keeps that from going on forever. */
function handOver(state: State, { reason, agent, retryAt }: OutcomeOf<'trouble'>, team: Team): Event[] | null {
  const hasFallback = agent !== undefined && Boolean(findAgent(team, agent)?.fallback);
  if (reason !== 'rate_limit' || !hasFallback || state.errorStreak >= team.agents.length) return null;
  const aMinuteOn = Date.parse(state.job?.since ?? '') + MINUTE_MS;
  const until = new Date(Math.max(Date.parse(retryAt ?? '') || 0, aMinuteOn)).toISOString();
  return [{ type: 'agent_limited', agent, until }];
}

function decideRecheck(state: State, { target, results }: OutcomeOf<'rechecked'>): Event[] {
  // A feature may have been edited, started or removed while its verifier ran.
  const current = results.filter(({ check }) => {
    const feature = state.features.get(check.featureId);
    if (!feature || feature.status.state === 'active') return false;
    // The gates are green before a chore too, so they say something only of one that has landed.
    return isVerifiedByGates(feature.spec) ? feature.commit !== null : feature.spec.verification === check.command;
  });
  const passes = current.flatMap(({ check: { featureId, command, red }, pinsOnTarget, stillLanded }): Event[] => {
    const feature = state.features.get(featureId);
    if (!feature || red !== null || (feature.status.state === 'passing' && stillLanded)) return [];
    if (!pinsOnTarget) return [{ type: 'feature_confirmed', featureId }];
    const commit = (stillLanded && feature.commit) || target;
    return [{ type: 'feature_passed', featureId, verdict: { commit: target, command, exitCode: 0 }, commit }];
  });
  return [
    ...regressions(
      state,
      current.map(({ check }) => check),
    ),
    ...passes,
  ];
}
