import { CtxdError } from '../core/errors.ts';
import type { Job } from '../core/job.ts';
import type { Delivery } from '../core/judge.ts';
import type { Work } from '../core/outcome.ts';
import { Redactor } from '../core/redact.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import type { Repository } from '../git/repository.ts';
import { JobLog } from '../journal/job-log.ts';
import { whyNoSandbox } from '../process/sandbox.ts';
import type { JobContext } from '../workspace/context.ts';
import { salvage } from '../workspace/session.ts';
import { Workspace } from '../workspace/workspace.ts';
import { runRole } from './roles.ts';

/** This machine's means of running jobs: the two clones and the sandbox. */
export class Machine {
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

  async run(job: Job, team: Team, hiddenPaths: string[], signal: AbortSignal): Promise<Delivery> {
    const { repo, work, check } = this;
    const { project } = repo;
    const sandboxed = (await this.whyUnsandboxed(team)) === null;
    const redactor = new Redactor(process.env, team);
    const log = new JobLog(project, job.id, redactor);
    const context: JobContext = { project, repo, team, work, check, sandboxed, hiddenPaths, signal, log, runs: [] };
    const outcome = await runRole(job, context).finally(() => log.close());
    const salvaged = outcome.type === 'trouble' ? await this.salvage(job.id, team) : null;
    return { jobId: job.id, ...redactor.prose({ outcome, runs: context.runs }), salvaged };
  }

  salvage(jobId: string, team: Team): Promise<Work | null> {
    return salvage(jobId, { project: this.repo.project, repo: this.repo, team, work: this.work });
  }
}
