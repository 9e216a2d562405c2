import { loadSkills } from '../context/skills.ts';
import { messageOf } from '../core/errors.ts';
import { TEAM_FILE, type Team, whyUntrusted } from '../core/team.ts';
import { listed, oneLine } from '../core/text.ts';
import type { Project } from '../files/project.ts';
import { findHook } from '../git/hooks.ts';
import { commitsAhead, gitVersion } from '../git/reads.ts';
import { Repository } from '../git/repository.ts';
import { findProgram } from '../process/run.ts';
import { SANDBOX_NAME, whyNoSandbox } from '../process/sandbox.ts';
import { probeQueue } from '../queue/open.ts';
import { queueUrl } from '../queue/server.ts';
import { teamAt } from '../team/absent.ts';
import { loadTeamInForce } from '../team/in-force.ts';
import { diagnoseClone } from './doctor/clone.ts';
import type { Diagnosis } from './doctor/diagnosis.ts';
import { sandboxNotice, spendingNotices } from './notices.ts';
import { observe } from './rpc/observe.ts';
import { findTarget, type Target } from './target.ts';

/** `merge-tree --write-tree` came with git 2.38. */
const OLDEST_GIT_MINOR = 38;
const CHECKING_HOOKS = ['pre-commit', 'pre-push'];

export async function* diagnose(project: Project, quick: boolean): AsyncGenerator<Diagnosis> {
  const { team, warnings } = await loadTeamInForce(project);
  const { state } = await observe(project);
  const repo = new Repository(project);
  try {
    const target = await findTarget(repo, state, team);
    yield* diagnoseGit(repo, target);
    const untrusted = whyUntrusted(team);
    for (const message of warnings) yield { name: 'team', level: 'warn', message };
    if (untrusted !== null) yield { name: 'team', level: 'fail', message: untrusted };
    yield* diagnoseSkills(project.root, team);
    const queue = await probeQueue(queueUrl(team));
    yield { name: 'queue', level: queue.ok ? 'ok' : 'fail', message: queue.description };
    for (const message of spendingNotices(team)) yield { name: 'spend', level: 'warn', message };
    if (team.autoCritic.enabled && !team.codeChangingAgents.includes(team.roles.worker)) {
      yield {
        name: 'review',
        level: 'warn',
        message: `${team.roles.worker} is not in dispatch.codeChangingAgents, so its work is not reviewed.`,
      };
    }

    const { sandbox } = team.workspace;
    const unsandboxed = sandbox === 'off' ? 'workspace.sandbox is "off"' : await whyNoSandbox();
    const mayRun = whyUntrusted(team, unsandboxed) === null;
    const severity = sandbox === 'required' || !mayRun ? 'fail' : 'warn';
    yield unsandboxed === null
      ? { name: 'sandbox', level: 'ok', message: SANDBOX_NAME }
      : { name: 'sandbox', level: severity, message: sandboxNotice(unsandboxed, team) };
    const tmux = findProgram('tmux');
    yield {
      name: 'tmux',
      level: tmux ? 'ok' : 'warn',
      message: tmux ?? 'Not installed. `ctxd attach` needs it; `ctxd watch` does not.',
    };
    if (untrusted !== null) return;
    const detected = await teamAt(team, repo.objects, target.commit);
    yield* diagnoseClone({ project, team: detected, target, sandboxed: unsandboxed === null }, quick || !mayRun);
  } finally {
    repo.close();
  }
}

function diagnoseSkills(root: string, team: Team): Diagnosis[] {
  try {
    loadSkills(root, team);
    return [];
  } catch (error) {
    return [{ name: 'skills', level: 'fail', message: messageOf(error) }];
  }
}

async function* diagnoseGit(repo: Repository, target: Target): AsyncGenerator<Diagnosis> {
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
  const hooks: string[] = [];
  for (const name of CHECKING_HOOKS) if (await findHook(repo, name)) hooks.push(name);
  if (hooks.length > 0) {
    const message = `ctxd runs no git hook but commit-msg. To keep what ${listed(hooks)} checks, add its command to verify.gates.static in ${TEAM_FILE}.`;
    yield { name: 'hooks', level: 'warn', message };
  }
}
