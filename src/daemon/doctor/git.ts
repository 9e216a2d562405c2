import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { TEAM_FILE } from '../../core/team.ts';
import { listed, oneLine } from '../../core/text.ts';
import type { Repository } from '../../git/repository.ts';
import { commitsAhead, gitVersion } from '../../git/summaries.ts';
import type { Target } from '../target.ts';
import type { Diagnosis } from './diagnosis.ts';

/** `merge-tree --write-tree` came with git 2.38. */
const OLDEST_GIT_MINOR = 38;
const CHECKING_HOOKS = ['pre-commit', 'pre-push'];

export async function* diagnoseGit(repo: Repository, target: Target): AsyncGenerator<Diagnosis> {
  const { major, minor, text } = await gitVersion(repo.project.root);
  const isRecent = major > 2 || minor >= OLDEST_GIT_MINOR;
  const verdict = isRecent
    ? `; features land on ${target.branch}`
    : ` is too old. Install 2.${OLDEST_GIT_MINOR} or later.`;
  yield { name: 'git', level: isRecent ? 'ok' : 'fail', message: `${text}${verdict}` };
  const ahead = await commitsAhead(repo.project.root, target.commit);
  if (ahead.length > 0) {
    const message = `Agents start from ${target.branch}, which lacks your "${oneLine(ahead[0] ?? '', 50)}". Merge it, or set targetBranch in ${TEAM_FILE}.`;
    yield { name: 'git', level: 'warn', message };
  }
  if (!(await repo.hasIdentity())) {
    yield {
      name: 'git',
      level: 'warn',
      message:
        'No identity, so commits are by "ctxd". Run `git config user.name NAME` and `git config user.email EMAIL`.',
    };
  }
  const folder = resolve(
    repo.project.root,
    (await repo.config('core.hookspath')) ?? join(repo.project.commonDir, 'hooks'),
  );
  const hooks = existsSync(folder) ? readdirSync(folder).filter((name) => CHECKING_HOOKS.includes(name)) : [];
  if (hooks.length > 0) {
    const message = `ctxd runs no git hooks. To keep what ${listed(hooks)} checks, add its command to verify.gates.static in ${TEAM_FILE}.`;
    yield { name: 'hooks', level: 'warn', message };
  }
}
