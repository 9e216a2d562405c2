import { CtxdError } from '../core/errors.ts';
import type { Delivery } from '../core/machine/decide.ts';
import type { Event } from '../core/schema/events.ts';
import type { ExperimentJob, ExperimentResult } from '../core/schema/experiment.ts';
import type { Job } from '../core/schema/job.ts';
import type { AgentRun, Work } from '../core/schema/outcome.ts';
import { isExperiment } from '../core/schema/remote.ts';
import { TEAM_FILE, type Team, whyUntrusted } from '../core/team.ts';
import { runExperiment } from '../experiments/run.ts';
import type { Repository } from '../git/repository.ts';
import { fileSink, JobLog, type LogSink } from '../journal/job-log.ts';
import { saveRunningUsage } from '../journal/running-usage.ts';
import { whyNoSandbox } from '../process/sandbox.ts';
import type { JobContext } from '../workspace/context.ts';
import { stopLeftServices } from '../workspace/services/cleanup.ts';
import { salvage, saveLeftFiles } from '../workspace/session.ts';
import { Workspace } from '../workspace/workspace.ts';
import { failureOutcome, runRole } from './roles.ts';
import { playTrial } from './trial.ts';

export interface JobOptions extends Pick<JobContext, 'team' | 'redactor' | 'hiddenPaths' | 'signal'> {
  /** Features land on this branch. */
  targetBranch?: string;
  /** Without one, the job's logs go to files in this repository. */
  sink?: LogSink;
}

export type JobReport = Omit<Delivery, 'jobId'>;
/** An experiment that runs to its end has a result in place of an outcome. */
export type Report = JobReport | { result: ExperimentResult; runs: AgentRun[] };

/** Runs jobs on this machine, in its two clones and its sandbox. */
export class JobExecutor {
  private readonly work: Workspace;
  private readonly check: Workspace;
  private sandboxProblem: Promise<string | null> | null = null;

  constructor(private readonly repo: Repository) {
    this.work = new Workspace('work', repo, repo.objects, { isLasting: true });
    this.check = new Workspace('check', repo, repo.vault, { isLasting: true });
  }

  /** Says why jobs run without a sandbox, or null if they have one. It throws if one is required and there is none. */
  async whyUnsandboxed(team: Team): Promise<string | null> {
    if (team.workspace.sandbox === 'off') return 'workspace.sandbox is "off"';
    this.sandboxProblem ??= whyNoSandbox();
    const problem = await this.sandboxProblem;
    if (problem === null || team.workspace.sandbox === 'auto') return problem;
    throw new CtxdError(`workspace.sandbox is "required", but ${problem}. Or choose "auto" in ${TEAM_FILE}.`);
  }

  /** Says why no job may run until a person has given their trust, or null. */
  async whyUntrusted(team: Team): Promise<string | null> {
    const why = whyUntrusted(team, team.workspace.sandbox === 'auto' ? await this.whyUnsandboxed(team) : null);
    // The remedy may be a sandbox that works, so it is tried again next time.
    if (why !== null) this.sandboxProblem = null;
    return why;
  }

  /** Runs any job to its end, and never rejects. The report lists the agents' runs, and holds no secret. */
  async execute(job: Job | ExperimentJob, { sink, targetBranch, ...options }: JobOptions): Promise<Report> {
    const { repo, work, check } = this;
    const { project } = repo;
    const { redactor } = options;
    const log = new JobLog(sink ?? fileSink(project, job.id), redactor);
    const runs: AgentRun[] = [];
    try {
      const message = await this.whyUntrusted(options.team);
      if (message !== null) return { outcome: { type: 'trouble', reason: 'untrusted', message }, runs };
      const sandboxed = (await this.whyUnsandboxed(options.team)) === null;
      const commit = isExperiment(job) ? null : findBase(job);
      const target = targetBranch && commit ? { branch: targetBranch, commit } : undefined;
      const context: JobContext = { ...options, target, project, repo, work, check, sandboxed, log, runs };
      if (!isExperiment(job)) context.onUsage = (soFar) => saveRunningUsage(project, job.id, redactor.prose(soFar));
      const ending = isExperiment(job)
        ? { result: await runExperiment(job, context, playTrial) }
        : await this.runInWorkspace(job, context);
      return redactor.prose({ ...ending, runs });
    } catch (error) {
      return redactor.prose({ outcome: failureOutcome(error), runs });
    } finally {
      await log.close();
    }
  }

  /** Ends the services that outlived the last process to use these clones. */
  async stopLeftServices(team: Team): Promise<void> {
    if ((await this.whyUntrusted(team)) !== null) return;
    const sandboxed = (await this.whyUnsandboxed(team)) === null;
    const { signal } = new AbortController();
    await stopLeftServices({ project: this.repo.project, team, sandboxed, hiddenPaths: [], signal });
  }

  salvage(jobId: string, team: Team): Promise<Work | null> {
    return salvage(jobId, { project: this.repo.project, repo: this.repo, team, work: this.work });
  }

  saveLeftFiles(team: Team, record: (event: Event) => void): Promise<void> {
    return saveLeftFiles({ project: this.repo.project, repo: this.repo, team, work: this.work }, record);
  }

  private async runInWorkspace(job: Job, context: JobContext): Promise<Omit<JobReport, 'runs'>> {
    const { team } = context;
    // The Worker will most likely start from the files that are being proved, so its clone gets them meanwhile.
    const warming =
      job.task === 'prove' && !job.pins.some(({ hidden }) => hidden) ? this.work.warm(job.tree, team) : null;
    const outcome = await runRole(job, context);
    await warming;
    // If saving fails too, as on a full disk, the loop tries again before it records the result.
    const salvaged = outcome.type === 'trouble' ? await this.salvage(job.id, team).catch(() => undefined) : null;
    return { outcome, salvaged };
  }
}

/** Finds the target's commit that a job builds on. A review that is not a feature's may be of any range. */
function findBase(job: Job): string | null {
  if (job.task === 'verify') return job.candidate.base;
  if (job.task === 'review' && job.featureId === null) return null;
  return 'target' in job ? job.target : job.base;
}
