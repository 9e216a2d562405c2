import { isOnSubscription } from '../agents/adapters.ts';
import { remainingUsd } from '../core/machine/schedule.ts';
import type { Feature, RunningJob } from '../core/machine/state.ts';
import type { Redactor } from '../core/redact.ts';
import type { Job, JobOf } from '../core/schema/job.ts';
import type { Outcome } from '../core/schema/outcome.ts';
import { findAgent } from '../core/team.ts';
import { memoryText } from '../core/view/plans.ts';
import type { Materials } from './candidate.ts';

export interface Sources extends Materials {
  job: Pick<RunningJob, 'id' | 'agent' | 'attempt'>;
  /** Finding the known secrets walks the checkout, which goes on while the job is built. */
  redactor: Promise<Redactor>;
}

/** Building gives a job to run, or the step's outcome where that is plain without running anything. */
export type Built = { kind: 'job'; job: Job } | { kind: 'outcome'; outcome: Outcome };

export const toRun = (job: Job): Built => ({ kind: 'job', job });
export const settled = (outcome: Outcome): Built => ({ kind: 'outcome', outcome });

export function forAgent(
  { job, state, team }: Sources,
  feature?: Feature,
): Pick<JobOf<'review'>, 'id' | 'agent' | 'maxUsd' | 'memory'> {
  // A journey is written from the requirement alone, or it would only repeat what the features happened to cover.
  const withLanded = !(feature?.spec.journey && feature.progress.phase === 'specify');
  const memory = memoryText(state, feature?.spec.plan, { withLanded });
  const name = job.agent ?? '';
  const agent = findAgent(team, name);
  // The last run tells of what the login does not, such as paid extra usage.
  const isBilled = !agent || state.billed[name] === true || !isOnSubscription(agent, process.env);
  return { id: job.id, agent: name, maxUsd: remainingUsd(state, team, { feature, isBilled, now: new Date() }), memory };
}

export function forVerifier(
  { job, state, team }: Sources,
  trees?: string[],
): Pick<JobOf<'prove'>, 'id' | 'gates' | 'greens' | 'timeoutSeconds'> {
  const greens = state.greens.filter(({ tree }) => trees?.includes(tree) ?? true);
  return { id: job.id, gates: team.verify.gates, greens, timeoutSeconds: team.verify.timeoutSeconds };
}
