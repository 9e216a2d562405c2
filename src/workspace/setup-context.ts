import { CtxdError } from '../core/errors.ts';
import type { Activity } from '../core/schema/job.ts';
import { oneLine } from '../core/text.ts';
import type { JobLog } from '../journal/job-log.ts';
import type { SandboxPolicy } from './spawn-options.ts';

/** Opening a clone needs only this part of a job's context. */
export interface SetupContext extends SandboxPolicy {
  log: { report(activity: Activity): void; raw(chunk: Buffer): void; keepArtifacts?: JobLog['keepArtifacts'] };
  /** The clone's git shows the target branch at this commit, wherever the user's has moved meanwhile. */
  target?: { branch: string; commit: string };
}

/** A clone could not be made ready for its job. `key` names the setting of the team file whose line failed. */
export class SetupFailed extends CtxdError {
  constructor(
    message: string,
    readonly output: string,
    readonly key = 'workspace.setup',
  ) {
    super(oneLine(message, 1000));
  }
}
