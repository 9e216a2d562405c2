import type { Redactor } from '../core/redact.ts';
import type { AgentRun } from '../core/schema/outcome.ts';
import type { Repository } from '../git/repository.ts';
import type { SetupContext } from './setup-context.ts';
import type { Workspace } from './workspace.ts';

/** The context holds what a role needs from its machine. Everything about the work itself is in the job. */
export interface JobContext extends SetupContext {
  repo: Repository;
  redactor: Redactor;
  /** Agents run in one clone, and checks in the other. */
  work: Workspace;
  check: Workspace;
  /** Each agent run is added here, so that its cost is kept however the job ends. */
  runs: AgentRun[];
  /** This is told the runs so far whenever their usage grows. */
  onUsage?(runs: AgentRun[]): void;
}
