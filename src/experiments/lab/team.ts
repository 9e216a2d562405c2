import type { ExperimentJob } from '../../core/schema/experiment.ts';
import { agentOf, type Team } from '../../core/team.ts';

/** The team with the job's model, and with no fallback: another agent's work would be counted as this one's. */
export function teamFor(job: Pick<ExperimentJob, 'agent' | 'model'>, team: Team): Team {
  const chosen = agentOf(team, job.agent);
  const changed = { ...chosen, model: job.model ?? chosen.model, fallback: null };
  return { ...team, agents: team.agents.map((agent) => (agent === chosen ? changed : agent)) };
}
