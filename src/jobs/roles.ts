import { critic } from '../../workers/critic.ts';
import { planner } from '../../workers/planner.ts';
import { verifier } from '../../workers/verifier.ts';
import { worker } from '../../workers/worker.ts';
import { isDiskFull, isOwnFault, messageOf } from '../core/errors.ts';
import type { Job } from '../core/schema/job.ts';
import type { Outcome } from '../core/schema/outcome.ts';
import { TEAM_FILE } from '../core/team.ts';
import { excerpt, plain } from '../core/text.ts';
import { judgeDrift } from '../drift/judge.ts';
import type { JobContext } from '../workspace/context.ts';
import { JobAborted } from '../workspace/run-agent.ts';
import { CopyRefused } from '../workspace/setup/copies.ts';
import { SetupFailed } from '../workspace/setup-context.ts';

/** Runs a job in its role, and turns any error into an outcome. No other file imports `workers/`. */
export async function runRole(job: Job, context: JobContext): Promise<Outcome> {
  try {
    return await callRole(job, context);
  } catch (error) {
    return failureOutcome(error);
  } finally {
    await Promise.all([context.work.stopServices(), context.check.stopServices()]);
  }
}

/** Unless a role ended its job on purpose, an error is never the feature's fault, so it pauses the daemon. */
export function failureOutcome(error: unknown): Outcome {
  if (error instanceof JobAborted) return error.outcome;
  if (error instanceof SetupFailed) {
    const next = `Repair it, or change ${error.key} in ${TEAM_FILE}, then run \`ctxd resume\`.`;
    return {
      type: 'trouble',
      reason: 'setup',
      message: `${error.message} ${next}\n${plain(excerpt(error.output, 1500))}`.trim(),
    };
  }
  if (isDiskFull(messageOf(error))) {
    // By the time that this is in the journal there may be room again. If not, the waits double.
    const message = `${excerpt(messageOf(error), 2000)} Free some space, as with \`ctxd clean\`.`;
    return { type: 'trouble', reason: 'infrastructure', message, retryAt: new Date().toISOString() };
  }
  const cause = isOwnFault(error) ? error.stack : messageOf(error);
  return {
    type: 'trouble',
    reason: error instanceof CopyRefused ? 'setup' : 'infrastructure',
    message: `${excerpt(cause ?? '', 2000)} Once that is put right, run \`ctxd resume\`.`,
  };
}

function callRole(job: Job, context: JobContext): Promise<Outcome> {
  switch (job.task) {
    case 'specify':
    case 'rule':
    case 'decompose':
    case 'find-gaps':
    case 'order-skills':
      return planner(job, context);
    case 'implement':
    case 'dispatch':
      return worker(job, context);
    case 'prove':
    case 'verify':
    case 'recheck':
      return verifier(job, context);
    case 'review':
      return critic(job, context);
    case 'judge-drift':
      return judgeDrift(job, context);
  }
}
