import * as z from 'zod';
import { ExperimentJob, ExperimentResult } from './experiment.ts';
import { Job, ROLE_OF } from './job.ts';
import { AgentRun, Outcome } from './outcome.ts';

/** Only roles that read commits can be remote. The others would have to send commits back. */
export const REMOTE_ROLES = ['verifier', 'critic'] as const;
export type RemoteRole = (typeof REMOTE_ROLES)[number];

/** Whatever travels through a queue. */
export const Queued = z.union([Job, ExperimentJob]);

export const RemoteJob = z.object({
  job: Queued,
  /** These refs on the git remote hold the job's commits. No agent may see what the second holds. */
  refs: z.object({ open: z.string().nullable(), hidden: z.string().nullable() }),
  hiddenPaths: z.array(z.string()),
  targetBranch: z.string().optional(),
});
export type RemoteJob = z.infer<typeof RemoteJob>;

const ExperimentDone = z.object({ result: ExperimentResult, runs: z.array(AgentRun) });

export const ExperimentReport = z.union([
  ExperimentDone,
  /** After a rate limit, a lost login, a spent budget or a failed setup, there is no result. */
  z.object({ trouble: z.string(), runs: z.array(AgentRun) }),
]);
export type ExperimentReport = z.infer<typeof ExperimentReport>;

/** `objects` repeats what the worker worked on. */
export const RemoteReply = z.object({
  worker: z.string(),
  objects: z.array(z.string()),
  report: z.union([z.object({ outcome: Outcome, runs: z.array(AgentRun) }), ExperimentDone]),
});
export type RemoteReply = z.infer<typeof RemoteReply>;

export function isExperiment(job: Job | ExperimentJob): job is ExperimentJob {
  return job.task === 'trial' || job.task === 'measure';
}

/** Lists the commits and trees that a job reads. */
export function objectsOf(job: Job | ExperimentJob): string[] {
  if (isExperiment(job)) return job.commits;
  switch (job.task) {
    case 'prove':
      return [job.target, job.tree];
    case 'verify': {
      const { candidate, withoutWorkers, withOldTests, testsOnTarget, testsToCount } = job;
      return [
        candidate.base,
        candidate.commit,
        withoutWorkers.tree,
        withOldTests.tree,
        testsOnTarget,
        testsToCount ?? [],
      ].flat();
    }
    case 'recheck':
      return [job.target, ...job.features.map(({ tree }) => tree)];
    case 'review':
      return [job.head, job.tree, job.base ?? job.head];
    default:
      return 'base' in job && 'tree' in job ? [job.base, job.tree] : [];
  }
}

/** Tells whether an outcome is of the kind that the job asks for, and about its very commit. */
export function answers(job: Job, outcome: Outcome): boolean {
  switch (outcome.type) {
    case 'trouble':
      return true;
    case 'proved':
      return job.task === 'prove' && outcome.target === job.target;
    case 'rechecked':
      return job.task === 'recheck' && outcome.target === job.target;
    case 'reworded':
      return job.task === 'verify' && job.messages !== undefined;
    case 'verified': {
      if (job.task !== 'verify' || JSON.stringify(outcome.candidate) !== JSON.stringify(job.candidate)) return false;
      const { command, gatesOnly } = job.verifier;
      const isGreen = (gatesOnly ? Object.values(job.gates).flat() : [command]).every((wanted) =>
        outcome.checks.some((check) => check.command === wanted && check.on === 'candidate' && check.exitCode === 0),
      );
      return isGreen || outcome.failure !== null;
    }
    case 'reviewed':
      return job.task === 'review';
    case 'drift_judged':
      return job.task === 'judge-drift';
    default:
      return ROLE_OF[job.task] === 'critic' && ['unusable', 'unfinished'].includes(outcome.type);
  }
}
