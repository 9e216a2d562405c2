import type { Redactor } from '../core/redact.ts';
import type { AgentRun } from '../core/schema/outcome.ts';
import type { Repository } from '../git/repository.ts';
import type { SetupContext } from './setup-context.ts';
import type { Workspace } from './workspace.ts';

/** A role gets from its context only what depends on the machine. Everything about the work itself is in the job. */
export interface JobContext extends SetupContext {
  repo: Repository;
  redactor: Redactor;
  /** Agents run in one clone, and checks in the other. */
  work: Workspace;
  check: Workspace;
  /** Each agent run is added here, so that its cost is kept however the job ends. */
  runs: AgentRun[];
  /** Usage is reported as it grows, so that a crash does not lose what the job has cost. */
  onUsage?(runs: AgentRun[]): void;
}
