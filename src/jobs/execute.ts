import { CtxdError, withoutResume } from '../core/errors.ts';
import type { Delivery } from '../core/machine/decide.ts';
import { Redactor } from '../core/redact.ts';
import type { ExperimentJob } from '../core/schema/experiment.ts';
import type { Job } from '../core/schema/job.ts';
import type { Work } from '../core/schema/outcome.ts';
import type { ExperimentReport } from '../core/schema/remote.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { runExperiment } from '../experiments/run.ts';
import type { Repository } from '../git/repository.ts';
import { JobLog } from '../journal/job-log.ts';
import { whyNoSandbox } from '../process/sandbox.ts';
import type { JobContext } from '../workspace/context.ts';
import { JobAborted } from '../workspace/run-agent.ts';
import { salvage } from '../workspace/session.ts';
import { Workspace } from '../workspace/workspace.ts';
import { infrastructureOutcome, runRole } from './roles.ts';
import { playTrial } from './trial.ts';

/** What a job runs under. Without a `log`, it writes one here. */
export type JobOptions = Pick<JobContext, 'team' | 'hiddenPaths' | 'signal'> & Partial<Pick<JobContext, 'log'>>;

/** This machine's means of running jobs: the two clones and the sandbox. */
export class JobExecutor {
  private readonly work: Workspace;
  private readonly check: Workspace;
  private sandboxProblem: Promise<string | null> | null = null;

  constructor(private readonly repo: Repository) {
    this.work = new Workspace('work', repo, repo.objects);
    this.check = new Workspace('check', repo, repo.vault);
  }

  /** Why jobs run without a sandbox, or null if they have one. Throws if one is required and there is none. */
  async whyUnsandboxed(team: Team): Promise<string | null> {
    if (team.workspace.sandbox === 'off') return 'workspace.sandbox is "off"';
    this.sandboxProblem ??= whyNoSandbox();
    const problem = await this.sandboxProblem;
    if (problem === null || team.workspace.sandbox === 'auto') return problem;
    throw new CtxdError(
      `workspace.sandbox is "required", but ${problem}. Install bubblewrap, or choose "auto" in ${TEAM_FILE}.`,
    );
  }

  run(job: Job, options: JobOptions): Promise<Omit<Delivery, 'jobId'>> {
    return this.inContext(job.id, options, async (context) => {
      // The Worker will most likely start from the files that are being proved, so its clone gets them meanwhile.
      const warming =
        job.task === 'prove' && !job.pins.some(({ hidden }) => hidden) ? this.work.warm(job.tree, options.team) : null;
      const outcome = await runRole(job, context);
      await warming;
      // If saving fails too, as on a full disk, the loop tries again before it records the result.
      const salvaged =
        outcome.type === 'trouble' ? await this.salvage(job.id, options.team).catch(() => undefined) : null;
      return { outcome, salvaged };
    });
  }

  experiment(job: ExperimentJob, options: JobOptions): Promise<ExperimentReport> {
    return this.inContext(job.id, options, async (context) => {
      try {
        return { result: await runExperiment(job, context, playTrial) };
      } catch (error) {
        const outcome = error instanceof JobAborted ? error.outcome : infrastructureOutcome(error);
        const message = 'message' in outcome && !options.signal.aborted ? outcome.message : 'Interrupted.';
        return { trouble: withoutResume(message) };
      }
    });
  }

  salvage(jobId: string, team: Team): Promise<Work | null> {
    return salvage(jobId, { project: this.repo.project, repo: this.repo, team, work: this.work });
  }

  /** Adds the agents' runs to what the work returns, and takes the secrets out of all of it. */
  private async inContext<Result>(
    jobId: string,
    options: JobOptions,
    work: (context: JobContext) => Promise<Result>,
  ): Promise<Result & Pick<JobContext, 'runs'>> {
    const { repo, check } = this;
    const sandboxed = (await this.whyUnsandboxed(options.team)) === null;
    const redactor = new Redactor(process.env, options.team);
    const ownLog = new JobLog(repo.project, jobId, redactor);
    const context: JobContext = {
      log: ownLog,
      ...options,
      project: repo.project,
      repo,
      work: this.work,
      check,
      sandboxed,
      runs: [],
    };
    const result = await work(context).finally(() => ownLog.close());
    return redactor.prose({ ...result, runs: context.runs });
  }
}
