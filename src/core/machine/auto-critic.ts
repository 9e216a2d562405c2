import type { SkipReason } from '../schema/events.ts';
import type { Team } from '../team.ts';

/** Returns the reason why an agent's job gets no review, or null if it gets one. */
export function autoCritic(agent: string, team: Team, before: string, after: string): SkipReason | null {
  if (!team.autoCritic.enabled) return 'disabled';
  if (agent === team.roles.critic) return 'critic_self';
  if (!team.codeChangingAgents.includes(agent)) return 'not_code_changing';
  return before === after ? 'no_commit' : null;
}

/**
 * A fallback agent gives a change several authors. One that changes code earns a review, unless the Critic is among
 * them.
 */
export function autoCriticForAll(authors: string[], team: Team, before: string, after: string): SkipReason | null {
  if (authors.length === 0) return team.autoCritic.enabled ? 'no_commit' : 'disabled';
  const reasons = authors.map((author) => autoCritic(author, team, before, after));
  if (reasons.includes('critic_self')) return 'critic_self';
  return reasons.includes(null) ? null : (reasons[0] ?? null);
}
