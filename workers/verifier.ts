import type { JobOf } from '../src/core/schema/job.ts';
import type { Outcome } from '../src/core/schema/outcome.ts';
import { removeHidden } from '../src/verify/checks/hidden.ts';
import { prove, recheck } from '../src/verify/prove.ts';
import { verify } from '../src/verify/verification.ts';
import type { JobContext } from '../src/workspace/context.ts';

/** The Verifier runs commands in the check clone. It uses no model, and it alone can make a feature pass. */
export function verifier(job: JobOf<'prove' | 'verify' | 'recheck'>, context: JobContext): Promise<Outcome> {
  return runChecks(job, context).finally(() => removeHidden(context));
}

function runChecks(job: JobOf<'prove' | 'verify' | 'recheck'>, context: JobContext): Promise<Outcome> {
  switch (job.task) {
    case 'prove':
      return prove(job, context);
    case 'verify':
      return verify(job, context);
    case 'recheck':
      return recheck(job, context);
  }
}
