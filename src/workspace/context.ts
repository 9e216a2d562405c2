import type { Activity } from '../core/schema/job.ts';
import type { AgentRun } from '../core/schema/outcome.ts';
import type { Repository } from '../git/repository.ts';
import type { SandboxPolicy } from './spawn-options.ts';
import type { Workspace } from './workspace.ts';

/** What a role needs from the machine that it runs on. Everything about the work itself is in the job. */
export interface JobContext extends SandboxPolicy {
  repo: Repository;
  /** The clone for agents, and the one for checks. */
  work: Workspace;
  check: Workspace;
  log: { report(activity: Activity): void; raw(chunk: Buffer): void };
  /** Every agent run of the job so far, so that its cost is kept however the job ends. */
  runs: AgentRun[];
}
