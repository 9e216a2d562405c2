import { delimiter, sep } from 'node:path';
import { type Team, WEBHOOK_VARIABLE } from '../core/team.ts';
import { withoutGitLocation } from '../git/git.ts';
import type { Env } from '../process/run.ts';

/** An activated virtualenv or `npm run` sets these, and they lead back to the user's checkout. */
const LEADS_BACK = /^(VIRTUAL_ENV|INIT_CWD|OLDPWD|npm_(config_local_prefix|package_.*|lifecycle_.*|command))$/;

/** Whoever can write to the shared queue can run code on its workers. */
const QUEUE_SECRET = /^CTXD_QUEUE_(URL|PASSWORD)$/;

/** Returns the user's environment, less whatever would make a check load the user's checkout instead of the candidate. */
export function jobEnvironment(_folder: string, roots: string[], _team: Team): Env {
  const inherited = withoutGitLocation(process.env);
  const env = Object.fromEntries(
    Object.entries(inherited).filter(([name]) => !LEADS_BACK.test(name) && !QUEUE_SECRET.test(name)),
  );
  delete env[WEBHOOK_VARIABLE];
  const banned = [...roots, inherited.VIRTUAL_ENV ?? []].flat();
  const leadsBack = (entry: string): boolean => banned.some((root) => `${entry}${sep}`.startsWith(root + sep));
  for (const name of ['PATH', 'PYTHONPATH', 'NODE_PATH']) {
    env[name] =
      env[name]
        ?.split(delimiter)
        .filter((entry) => !leadsBack(entry))
        .join(delimiter) || undefined;
  }
  return env;
}
